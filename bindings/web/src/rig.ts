import { type Bytes, type Numbers, bytes, instance, numbers, whole } from "./arguments.js";
import { type Baked, type Files, bake, bakeMannequin, bakeText } from "./compiler.js";
import { type Image, type Mesh, readImages, readMeshes } from "./meshes.js";
import * as wasm from "./module/runtime.js";
import type { Output } from "./output.js";
import type { Parameter } from "./parameters.js";
import { Owned, loadRuntime } from "./runtime.js";

/** As a clip's number: the rest pose. */
export const REST = 0xffff_ffff;

/** A compiled clip. Times are in seconds. */
export interface Clip {
  name: string;
  length: number;
  additive: boolean;
  markers: { name: string; time: number }[];
  regions: { name: string; start: number; end: number }[];
}

/** A layer, with the names of its states. */
export interface Layer {
  name: string;
  states: string[];
}

interface Description {
  joints: string[];
  parents: (number | null)[];
  skinJoints: number[];
  clips: Clip[];
  masks: string[];
  layers: Layer[];
  curves: string[];
  parameters: Parameter[];
  feet: number;
  choosesMeshes: boolean;
  warnings: string[];
}

/** A skeleton with its compiled clips, masks, graph and meshes. It never changes. */
export class Rig extends Owned {
  #description: Description | undefined;

  readonly #warnings: string[] | undefined;

  private constructor(baked: Uint8Array, warnings?: string[]) {
    super("Rig", new wasm.Rig(baked));
    this.#warnings = warnings;
  }

  static async #of(baking: Promise<Baked>): Promise<Rig> {
    const [{ bytes, warnings }] = await Promise.all([baking, loadRuntime()]);
    return new Rig(bytes, warnings);
  }

  /**
   * Loads a rig file, an asset or a baked rig. An asset's rig has all its clips, and the int parameter `clip` picks the
   * one that loops. The work is done on the calling thread: to keep a page moving, `bake` in a worker.
   *
   * @example
   * await Rig.load(await (await fetch("knight.glb")).arrayBuffer());
   * await Rig.load("knight.ron", { "knight.ron": text, "Knight.glb": bytes });
   *
   * @param source The bytes of an asset or a baked rig, or the path of any of `files`.
   */
  static load(source: Bytes | string, files?: Files): Promise<Rig> {
    return Rig.#of(bake(source, files));
  }

  /** Compiles the text of a rig file, in RON or JSON. `files` has those that it names. */
  static fromText(rigFile: string, files?: Files): Promise<Rig> {
    return Rig.#of(bakeText(rigFile, files));
  }

  /**
   * The built-in character, whose parameters are `speed`, `direction`, `jump`, `attack` and `wave`.
   *
   * @param body Any humanoid to give its clips and graph to, as bytes or as the path of one of `files`.
   */
  static mannequin(body?: Bytes | string, files?: Files): Promise<Rig> {
    return Rig.#of(bakeMannequin(body, files));
  }

  /** Loads a baked rig. It alone does not need the compiler module, which is then never fetched. */
  static async fromBaked(baked: Bytes): Promise<Rig> {
    const given = bytes("a baked rig", baked);
    await loadRuntime();
    return new Rig(given);
  }

  /** @internal */
  get raw(): wasm.Rig {
    return this.live();
  }

  get #about(): Description {
    const raw = this.raw;
    return (this.#description ??= JSON.parse(raw.describe()) as Description);
  }

  /** The joints' names, in the order of local and model poses. */
  get joints(): readonly string[] {
    return this.#about.joints;
  }

  /** Each joint's parent. */
  get parents(): readonly (number | null)[] {
    return this.#about.parents;
  }

  /** The joint of each skinning matrix, skin after skin. With no skin it is empty, and each joint has a matrix. */
  get skinJoints(): readonly number[] {
    return this.#about.skinJoints;
  }

  /** A clip's number is its position here. */
  get clips(): readonly Clip[] {
    return this.#about.clips;
  }

  /** The masks' names. */
  get masks(): readonly string[] {
    return this.#about.masks;
  }

  /** From the bottom up. */
  get layers(): readonly Layer[] {
    return this.#about.layers;
  }

  /** The curves' names, in the order of output. */
  get curves(): readonly string[] {
    return this.#about.curves;
  }

  /** Those whose keys start with `@` are the rig's own, such as `@seed`. */
  get parameters(): readonly Parameter[] {
    return this.#about.parameters;
  }

  /** How many feet its `Feet` modifier has, or 0 if it has none. */
  get feet(): number {
    return this.#about.feet;
  }

  /** Whether its characters can differ in the meshes that they show. */
  get choosesMeshes(): boolean {
    return this.#about.choosesMeshes;
  }

  /** What the importer and the compiler left out, mended or found odd. */
  get warnings(): readonly string[] {
    const { warnings } = this.#about;
    return this.#warnings ?? warnings;
  }

  /** A hash of the compiled clips, masks and modifiers. A receiver needs that of its sender's rig. */
  get poseHash(): bigint {
    return this.raw.pose_hash();
  }

  /** Copies of the meshes. */
  meshes(): Mesh[] {
    return readMeshes(this.raw);
  }

  /** Copies of the textures' images. */
  images(): Image[] {
    return readImages(this.raw);
  }

  /** A box round the meshes in one pose of 3x4 skinning matrices: the least x, y and z, and then the greatest. */
  bounds(pose: Numbers): Float32Array {
    return this.raw.bounds(numbers("pose", pose, Float32Array));
  }

  /**
   * Writes poses with no graph. Each is a blend of `perPose` samples, whose weights are scaled to sum to 1.
   *
   * @example
   * rig.evaluate({ clips: ["walk", "run"], times: [0.1, 0.07], weights: [0.7, 0.3], perPose: 2 }, output);
   */
  evaluate(
    samples: { clips: ArrayLike<string | number>; times: Numbers; weights?: Numbers; perPose?: number },
    output: Output,
  ): void {
    const { clips, times, weights, perPose = 1 } = samples;
    const numbered = (clip: string | number): number => (typeof clip === "string" ? this.raw.find_clip(clip) : clip);
    this.raw.evaluate(
      numbers("clips", Array.isArray(clips) ? clips.map(numbered) : (clips as Numbers), Uint32Array),
      numbers("times", times, Float32Array),
      weights ? numbers("weights", weights, Float32Array) : new Float32Array(clips.length).fill(1),
      whole("perPose", perPose),
      instance("output", output?.raw ?? output, wasm.Output),
    );
  }
}
