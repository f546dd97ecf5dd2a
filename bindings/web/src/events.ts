import { type Character, handle } from "./arguments.js";
import { moduleMemory } from "./runtime.js";

/** In the order of their numbers in a record. */
const KINDS = ["marker", "regionEnter", "regionExit", "stateEnter", "stateExit", "changed", "edge"] as const;

/** `changed` is for a parameter that is watched, and `edge` for a crowd that watches edges. */
export type EventKind = (typeof KINDS)[number];

/** Something that happened to one character. */
export interface CrowdEvent {
  character: Character;
  row: number;
  kind: EventKind;
  /** That of the marker, region, state, parameter or edge. */
  key: string;
  /** Seconds from the start of the character's step. */
  time: number;
  /** The clip's weight, times its slot's and its layer's. */
  weight: number;
  /** How many times it happened; above 1 only in a step of many laps. */
  count: number;
  /** The serial of the slot that raised it. */
  slot: number;
  /** The index of that slot's layer. */
  layer: number;
  /** It is an exit that playing did not reach. */
  interrupted: boolean;
}

/** A character's row, which it keeps for life, and by which arrays are ordered. */
export function rowOf(character: Character): number {
  return Number(BigInt.asUintN(32, handle(character)));
}

/** The bytes of a record, which module/src/events.rs lays out. */
const RECORD = 40;

/**
 * Makes objects of records, with `finish` given each one's tick.
 * @internal
 */
export function readEvents<T>(
  count: number,
  address: number,
  keys: readonly string[],
  finish: (event: CrowdEvent, tick: number) => T,
): T[] {
  const records = new DataView(moduleMemory(), count && address, count * RECORD);
  return Array.from({ length: count }, (_, index) => {
    const at = index * RECORD;
    const event: CrowdEvent = {
      character: records.getBigUint64(at, true),
      row: records.getUint32(at, true),
      kind: KINDS[records.getUint32(at + 8, true)],
      key: keys[records.getUint32(at + 12, true)],
      time: records.getFloat32(at + 16, true),
      weight: records.getFloat32(at + 20, true),
      count: records.getUint32(at + 24, true),
      slot: records.getUint16(at + 28, true),
      layer: records.getUint8(at + 30),
      interrupted: records.getUint8(at + 31) !== 0,
    };
    return finish(event, records.getUint32(at + 32, true));
  });
}
