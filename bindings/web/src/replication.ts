import type { Bytes, Character, Characters, Numbers } from "./arguments.js";
import { bytes, handle, handles, instance, json, number, numbers, text, whole } from "./arguments.js";
import { Crowd } from "./crowd.js";
import { type CrowdEvent, readEvents } from "./events.js";
import * as wasm from "./module/runtime.js";
import { Output } from "./output.js";
import { Rig } from "./rig.js";
import { Owned, View } from "./runtime.js";

/** What a sender sends. */
export interface SenderOptions {
  /** The most bytes in a packet; by default 1,200. */
  packetLimit?: number;
  /** Whether positions and headings go with the poses. */
  worldTransforms?: boolean;
  /** Whether a character that leaves the client's set is as if despawned there. */
  departures?: boolean;
  /** The events of these keys are sent until they are acknowledged, and arrive exactly once. */
  reliableEvents?: readonly string[];
  /** Its number, so that the same calls give the same packets. By default it comes from the clock. */
  session?: number;
}

/** The server's end of one connection. From now on its crowd rounds its recipes, so both ends pose the same bits. */
export class Sender extends Owned {
  constructor(
    readonly crowd: Crowd,
    options: SenderOptions = {},
  ) {
    super("Sender", new wasm.Sender(instance("crowd", crowd, Crowd).raw, json(options)));
  }

  get #raw(): wasm.Sender {
    return this.live();
  }

  /** Keeps the events of the crowd's last step for the next write. Call it after every step. */
  queueEvents(): void {
    this.#raw.queue_events(this.crowd.raw);
  }

  /** Packets for these characters as they stand, for despawns and for queued events. `tick` must not go down. */
  write(tick: number, characters?: Characters): Uint8Array[] {
    return this.#raw.write(this.crowd.raw, whole("tick", tick), handles(characters));
  }

  /** Limits the bytes of all the packets of a tick. With no number, there is no limit. */
  setBudget(limit?: number): void {
    this.#raw.set_budget(limit === undefined ? undefined : whole("a budget", limit));
  }

  /** Sets each row's share of the budget. Twice the priority is sent about twice as often. */
  setPriorities(priorities: Numbers): void {
    this.#raw.set_priorities(numbers("priorities", priorities, Float32Array));
  }

  /** Takes in what `Receiver.acknowledgement` gave at the other end. */
  receiveAcknowledgement(acknowledgement: Bytes): void {
    this.#raw.receive_acknowledgement(bytes("an acknowledgement", acknowledgement));
  }
}

/** What a receiver keeps. */
export interface ReceiverOptions {
  /** The keys of the events to keep. Others are dropped. */
  events?: readonly string[];
  /** How many ticks of each character; by default 4. It must be more than the delay that is shown. */
  depth?: number;
  /** A longer move between two ticks is never shown on the way. By default it is ten times the skeleton's size. */
  teleportDistance?: number;
}

/** An event, with the tick at which it was sent. */
export interface ReceivedEvent extends CrowdEvent {
  tick: number;
}

/**
 * The client's end of a connection, which runs no graph. Its packets can come from any binding.
 *
 * @example
 * const receiver = new Receiver(rig, poseHash, 10_000);
 * socket.onmessage = ({ data }) => receiver.receive(data);
 * receiver.pose((receiver.newestTick ?? 0) - 2.5, output);
 */
export class Receiver extends Owned {
  readonly #eventKeys: string[] = [];
  readonly #worlds = new View(Float32Array);
  readonly #shownMeshes = new View(Uint8Array);

  /** `poseHash` is that of the sender's rig. The sender's rows have to be below `capacity`. */
  constructor(
    readonly rig: Rig,
    poseHash: bigint,
    capacity: number,
    { events = [], ...options }: ReceiverOptions = {},
  ) {
    const [raw, hash] = [instance("rig", rig, Rig).raw, handle(poseHash, "poseHash")];
    super("Receiver", new wasm.Receiver(raw, hash, whole("capacity", capacity), json(options)));
    events.forEach((key) => (this.#eventKeys[this.#raw.event_key(text("an event's key", key))] = key));
  }

  get #raw(): wasm.Receiver {
    return this.live();
  }

  /** One more than the highest row heard of. */
  get rows(): number {
    return this.#raw.rows();
  }

  /** The highest tick so far. */
  get newestTick(): number | undefined {
    return this.#raw.newest_tick();
  }

  /** Takes in a packet, whole or not at all, in any order. */
  receive(packet: Bytes): void {
    this.#raw.receive(bytes("a packet", packet));
  }

  /** What to send back, about once a tick. */
  acknowledgement(): Uint8Array {
    return this.#raw.acknowledgement();
  }

  /** Forgets characters that nothing has been heard of since before `tick`. */
  forgetBefore(tick: number): void {
    this.#raw.forget_before(whole("tick", tick));
  }

  /** The sender's handle of the one in a row at a time in ticks, by default the latest. */
  character(row: number, tick = Infinity): Character | null {
    return this.#raw.character(whole("row", row), number("tick", tick)) ?? null;
  }

  /** Writes a pose for each row at a time in ticks. Between two ticks it blends their poses. */
  pose(tick: number, output: Output): void {
    this.#raw.pose(number("tick", tick), instance("output", output, Output).raw);
  }

  /** Each row's x, y, z and heading at a time in ticks, as a view. */
  worlds(tick: number): Float32Array {
    return this.#worlds.at(this.#raw.worlds(number("tick", tick)), 4 * this.rows);
  }

  /** For each of the rig's meshes in turn, 1 in each row that showed it at a time in ticks, as a view. */
  shownMeshes(tick: number): Uint8Array {
    return this.#shownMeshes.at(this.#raw.shown_meshes(number("tick", tick)), this.rows * this.#raw.mesh_count());
  }

  /** Takes the events that are due at a time in ticks, in order; by default all that have arrived. */
  drainDueEvents(tick = Infinity): ReceivedEvent[] {
    const count = this.#raw.drain_due_events(number("tick", tick));
    return readEvents(count, this.#raw.events_address(), this.#eventKeys, (event, tick) => ({ ...event, tick }));
  }
}
