import type { Bytes, Character, Characters, Numbers } from "./arguments.js";
import {
  bytes,
  callable,
  choice,
  handle,
  handles,
  instance,
  json,
  noOthers,
  number,
  numbers,
  text,
  whole,
} from "./arguments.js";
import { Bands, type Camera, type Detail } from "./detail.js";
import { ThrongError } from "./error.js";
import { type CrowdEvent, readEvents } from "./events.js";
import * as wasm from "./module/runtime.js";
import { Output } from "./output.js";
import { PARAMETER_TYPES, type ParameterType, Parameters, type Values, spread } from "./parameters.js";
import { Rig } from "./rig.js";
import { Owned, View } from "./runtime.js";

/** In the order of their numbers in the module. */
const FADE_CURVES = ["linear", "smooth", "easeIn", "easeOut"] as const;
const NO_VIEW = new Float32Array(0);

/** How a state or a clip comes in. */
export interface Fade {
  /** By default the bottom one. */
  layer?: string;
  /** In seconds; by default 0. */
  fade?: number;
  curve?: (typeof FADE_CURVES)[number];
}

/** Where a node stands in its own time, in seconds at normal speed. */
export interface TimeInfo {
  length: number;
  position: number;
  /** Against its parent's time. */
  speed: number;
  /** The parent's seconds until the end of this cycle. */
  remaining: number;
  /** Those that are complete. */
  cycles: number;
  looping: "once" | "loop" | "pingPong";
  ended: boolean;
}

/** A state that a layer is playing, or fading out. */
export interface Slot {
  /** The same as the `slot` of its events. */
  serial: number;
  state: string;
  /** A layer's weights sum to 1. */
  weight: number;
  time: TimeInfo;
}

/** A clip at a time in seconds, with its weight among those that it is blended with. */
export interface Sample {
  clip: string;
  time: number;
  weight: number;
}

/** What the last update, step or pose did. */
export interface Stats {
  stepped: number;
  posed: number;
  samples: number;
  /** A browser's clock is coarse, so take the mean of some frames. */
  seconds: Record<"parameters" | "time" | "sampling" | "blending" | "hierarchy", number>;
}

/** The ground's y at an x and a z, or `undefined` where there is none. The character's own `y` can choose a floor. */
export type Height = (x: number, z: number, y: number) => number | undefined;

/** A copy of a crowd's state in memory, which only that crowd can restore. */
export class Snapshot extends Owned {
  /** @internal */
  constructor() {
    super("Snapshot", new wasm.Snapshot());
  }

  /** @internal */
  get raw(): wasm.Snapshot {
    return this.live();
  }
}

/**
 * Characters that share a rig, each with its own parameters, states and clocks.
 *
 * An array by row is a view of the module's memory, as an `Output`'s are. The same call writes it again.
 *
 * @example
 * const crowd = new Crowd(await Rig.mannequin());
 * const characters = crowd.spawn(10_000);
 * crowd.set("speed", 1.4);
 * crowd.set("wave", true, characters[0]);
 * crowd.update(1 / 60, output);
 */
export class Crowd extends Owned {
  readonly #parameters = new Parameters();
  readonly #worlds = new View(Float32Array);
  readonly #rootMotions = new View(Float32Array);
  readonly #phases = new View(Float32Array);
  readonly #poseIndices = new View(Uint32Array);
  readonly #writtenPoses = new View(Uint32Array);
  readonly #shownMeshes = new View(Uint8Array);
  #eventKeys: string[] | undefined;
  #isAskingHeights = false;

  /** With `worldTransforms`, each character's root motion adds up to a position and a heading. */
  constructor(
    readonly rig: Rig,
    { worldTransforms = false, ...others }: { worldTransforms?: boolean } = {},
  ) {
    noOthers(others, "worldTransforms");
    super("Crowd", new wasm.Crowd(instance("rig", rig, Rig).raw));
    if (worldTransforms) this.raw.keep_world_transforms();
  }

  /** @internal */
  get raw(): wasm.Crowd {
    this.#checkIdle();
    return this.live();
  }

  override free(): void {
    this.#checkIdle();
    super.free();
  }

  /** How many characters it has. */
  get size(): number {
    return this.raw.size();
  }

  /** The length of every array by row: one more than the highest row ever used. */
  get rows(): number {
    return this.raw.rows();
  }

  /** How many poses the next frame's output will hold. */
  get poseCount(): number {
    return this.raw.pose_count();
  }

  /** Adds characters in the lowest free rows. */
  spawn(count = 1): BigUint64Array {
    return this.raw.spawn(whole("count", count));
  }

  /** Removes characters. Others may take over their pose indices. */
  despawn(characters: Characters): void {
    this.raw.despawn(handles(characters ?? handle(characters)));
  }

  /** Whether a character is alive here. */
  has(character: Character): boolean {
    return this.raw.has(handle(character));
  }

  /** The one in a row. For a vacant row it is null, as `undefined` would stand for everyone in another call. */
  character(row: number): Character | null {
    return this.raw.character(whole("row", row)) ?? null;
  }

  /** Everyone, in order of rows. */
  characters(): BigUint64Array {
    return this.raw.characters();
  }

  /** Makes sure of a parameter: a key that the rig lacks comes into being, unless the rig is frozen. */
  declare(key: string, type: ParameterType): void {
    this.raw.declare(text("a key", key), choice("type", type, PARAMETER_TYPES));
  }

  /** Writes a parameter. A trigger lasts one step. */
  set(key: string, values: Values, characters?: Characters): void {
    this.#parameters.set(this.raw, key, values, characters, false);
  }

  /** The same, but a smoothed parameter is there at once. */
  snap(key: string, values: Values, characters?: Characters): void {
    this.#parameters.set(this.raw, key, values, characters, true);
  }

  /** What was last written, by row. A bool or a trigger is 0 or 1. */
  get(key: string): Float32Array | Int32Array {
    return this.#parameters.get(this.raw, key);
  }

  /** From now on, a step that finds a character's value changed raises an event. */
  watch(key: string): void {
    this.raw.watch(this.#parameters.find(this.raw, key).number);
    this.#eventKeys = undefined;
  }

  /** Steps by `dt` seconds, and writes the poses. */
  update(dt: number, output: Output): void {
    this.raw.frame(number("dt", dt), instance("output", output, Output).raw);
  }

  /** Parameters, time, events and root motion alone, as on a server. */
  step(dt: number): void {
    this.raw.step(number("dt", dt));
  }

  /** Writes the poses as of the last step. */
  pose(output: Output): void {
    this.raw.frame(undefined, instance("output", output, Output).raw);
  }

  /** Where each row's pose is in the output, or `NO_POSE`. */
  poseIndices(): Uint32Array {
    return this.#poseIndices.at(this.raw.pose_indices(), this.rows);
  }

  /** The start and the end of each run of poses that the last frame wrote. Only those need uploading. */
  writtenPoses(): Uint32Array {
    return this.#writtenPoses.at(this.raw.written_poses(), 2 * this.raw.written_runs());
  }

  /** For each of the rig's meshes in turn, 1 in each row that shows it. */
  shownMeshes(): Uint8Array {
    return this.#shownMeshes.at(this.raw.shown_meshes(), this.rows * this.raw.mesh_count());
  }

  /** What the last update, step or pose did. */
  stats(): Stats {
    return JSON.parse(this.raw.stats()) as Stats;
  }

  /** Those of the last step: all, or only those of one character. */
  events(character?: Character): CrowdEvent[] {
    const count = this.raw.hold_events(character === undefined ? undefined : handle(character));
    this.#eventKeys ??= this.raw.event_names();
    return readEvents(count, this.raw.events_address(), this.#eventKeys, (event) => event);
  }

  /** From now on, each edge that fires raises an event, whose key is the edge's name. */
  watchEdges(): void {
    this.raw.watch_edges();
    this.#eventKeys = undefined;
  }

  /** What keeps each edge out of a character's current states from firing. Ask between your writes and the step. */
  explainEdges(character: Character): { edge: string; reason: string }[] {
    return JSON.parse(this.raw.explain_edges(handle(character))) as { edge: string; reason: string }[];
  }

  /** Fades to a state, at the start of the next step. */
  play(state: string, characters?: Characters, { layer, fade = 0, curve = "linear", ...others }: Fade = {}): void {
    noOthers(others, "layer, fade and curve");
    const found = this.raw.find_state(this.#layer(layer), text("a state", state));
    this.raw.play(handles(characters), found, number("fade", fade), choice("curve", curve, FADE_CURVES));
  }

  /** The same for a bare clip. */
  playClip(clip: string, characters?: Characters, { layer, fade = 0, curve = "linear", ...others }: Fade = {}): void {
    noOthers(others, "layer, fade and curve");
    const [found, shape] = [this.raw.find_clip(text("a clip", clip)), choice("curve", curve, FADE_CURVES)];
    this.raw.play_clip(handles(characters), this.#layer(layer), found, number("fade", fade), shape);
  }

  /** Puts a node, by default the bottom layer, at positions in seconds, in silence. */
  seek(positions: number | Numbers, characters?: Characters, node?: string): void {
    this.#move(positions, characters, node, false);
  }

  /** The same, but raises what it passes with the next step's events. */
  sweep(positions: number | Numbers, characters?: Characters, node?: string): void {
    this.#move(positions, characters, node, true);
  }

  /** Each row's position in a node, as a share of its length. It is NaN where the node is not playing. */
  phases(node?: string): Float32Array {
    return this.#phases.at(this.raw.phases(this.#node(node)), this.rows);
  }

  /** Puts a node of each row at a phase from 0 to 1, in silence. NaN leaves a row alone. */
  seekPhases(phases: Numbers, node?: string): void {
    this.raw.move_phases(this.#node(node), numbers("phases", phases, Float32Array), false);
  }

  /** The same, but raises what it passes; round a loop, by the nearer way. */
  sweepPhases(phases: Numbers, node?: string): void {
    this.raw.move_phases(this.#node(node), numbers("phases", phases, Float32Array), true);
  }

  /** Lets their clips go on past the next pause point or loop region. */
  release(characters?: Characters): void {
    this.raw.release(handles(characters));
  }

  /** A node's time, by default the bottom layer's, if it is playing. */
  timeInfo(character: Character, node?: string): TimeInfo | undefined {
    const time = this.raw.time_info(handle(character), this.#node(node));
    return time === undefined ? undefined : (JSON.parse(time) as TimeInfo);
  }

  /** A node's weight within its mixer, a layer's weight, or the weight of a state's slots. */
  weight(character: Character, node: string): number {
    return this.raw.weight(handle(character), this.#node(node));
  }

  /** A layer's slots, from the oldest to the current state's. */
  slots(character: Character, layer?: string): Slot[] {
    return JSON.parse(this.raw.slots(handle(character), this.#layer(layer))) as Slot[];
  }

  /** The clips in a character's pose, from the bottom layer up. */
  samples(character: Character): Sample[] {
    return JSON.parse(this.raw.samples(handle(character))) as Sample[];
  }

  /** Each row's travel in the last step, in its own frame: x, y, z, and a turn about +Y in radians. */
  rootMotions(): Float32Array {
    return this.#rootMotions.at(this.raw.root_motions(), 4 * this.rows);
  }

  /** Each row's position and heading, likewise. */
  worlds(): Float32Array {
    return this.#worlds.at(this.raw.worlds(), 4 * this.rows);
  }

  /** Sets positions and headings, with four numbers for each character. */
  setWorlds(worlds: Numbers, characters?: Characters): void {
    this.raw.place(handles(characters), numbers("worlds", worlds, Float32Array), false);
  }

  /** Sets them as jumps, which a receiver does not interpolate. */
  teleport(worlds: Numbers, characters?: Characters): void {
    this.raw.place(handles(characters), numbers("worlds", worlds, Float32Array), true);
  }

  /** Gives out positions on a grid of that step, so that they replicate in fewer bytes. */
  roundWorldTransforms(step: number): void {
    this.raw.round_world_transforms(number("step", step));
  }

  /** Stands everyone on the ground. If `height` throws, the rest have no ground, and the exception is passed on. */
  placeOnGround(height: Height): void {
    this.#askHeights((raw) => raw.place_on_ground(callable("height", height)));
  }

  /** Puts the feet of the rig's `Feet` modifier on the ground, likewise. Call it before each frame. */
  followGround(height: Height): void {
    this.#askHeights((raw) => raw.follow_ground(callable("height", height)));
  }

  /** Gives characters a level of detail. Pose indices change. */
  setDetail(detail: Detail, characters?: Characters): void {
    this.raw.set_detail(handles(characters), json(detail));
  }

  /** Chooses each row's level from its distance. */
  setDetailsByDistance(bands: Bands, distances: Numbers): void {
    this.raw.set_details_by_distance(
      instance("bands", bands, Bands).raw,
      numbers("distances", distances, Float32Array),
    );
  }

  /** The same by distance from a camera, for those that the next step will step. Call it before each frame. */
  setDetailsByCamera(bands: Bands, { position, worldToClip = NO_VIEW, radius = 0 }: Camera): void {
    this.raw.set_details_by_camera(
      instance("bands", bands, Bands).raw,
      numbers("position", position, Float32Array),
      numbers("worldToClip", worldToClip, Float32Array),
      number("radius", radius),
    );
  }

  /** Limits each frame's posing to about that many poses or seconds. With neither, there is no limit. */
  setBudget({ poses, seconds, ...others }: { poses?: number; seconds?: number } = {}): void {
    noOthers(others, "poses or seconds");
    this.raw.set_budget(poses === undefined ? undefined : whole("poses", poses), seconds);
  }

  /** Copies its state for a rollback. Give it an old snapshot, and that one's memory is used again. */
  snapshot(into: Snapshot = new Snapshot()): Snapshot {
    this.raw.snapshot(instance("snapshot", into, Snapshot).raw);
    return into;
  }

  /** Goes back to a snapshot. The same calls then give the same bits. */
  restore(snapshot: Snapshot): void {
    this.raw.restore(instance("snapshot", snapshot, Snapshot).raw);
    this.#eventKeys = undefined;
  }

  /** The bytes of a saved game, which any binding and any later release can load. */
  save(characters?: Characters): Uint8Array {
    return this.raw.save(handles(characters));
  }

  /** Replaces everyone with those of a save. */
  load(save: Bytes): void {
    this.raw.load(bytes("a save", save));
    this.#eventKeys = undefined;
  }

  /** Adds those of a save as new characters. */
  loadCharacters(save: Bytes): BigUint64Array {
    this.#eventKeys = undefined;
    return this.raw.load_characters(bytes("a save", save));
  }

  #checkIdle(): void {
    if (this.#isAskingHeights)
      throw new ThrongError("invalid", "a crowd cannot be used within its own height function");
  }

  #askHeights(ask: (raw: wasm.Crowd) => void): void {
    const { raw } = this;
    this.#isAskingHeights = true;
    try {
      ask(raw);
    } finally {
      this.#isAskingHeights = false;
    }
  }

  #layer(name: string | undefined): number {
    return name === undefined ? 0 : this.raw.find_layer(text("a layer", name));
  }

  #node(name: string | undefined): number {
    return name === undefined ? 0 : this.raw.find_node(text("a node", name));
  }

  #move(
    positions: number | Numbers,
    characters: Characters | undefined,
    node: string | undefined,
    sweeps: boolean,
  ): void {
    const who = handles(characters);
    const list = numbers("positions", typeof positions === "object" ? positions : [positions], Float64Array);
    this.raw.move_to(who, this.#node(node), spread(list, 1, who?.length ?? this.rows), sweeps);
  }
}
