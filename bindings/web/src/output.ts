import { instance, json, whole } from "./arguments.js";
import * as wasm from "./module/runtime.js";
import { Rig } from "./rig.js";
import { Owned, View } from "./runtime.js";

/** As a pose's index: there is nothing to draw. */
export const NO_POSE = 0xffff_ffff;

/**
 * Where each field is among the 32-bit words of an instance record. `pose` and `row` are integers, and the rest floats.
 * `sine` and `cosine` are of the heading about +Y.
 */
export const INSTANCE = { position: 0, scale: 3, sine: 4, cosine: 5, pose: 6, row: 7, length: 8 } as const;

/** A joint, with an offset in its own frame. */
export interface Socket {
  joint: string;
  translation?: readonly [number, number, number];
  /** x, y, z and w. */
  rotation?: readonly [number, number, number, number];
  scale?: readonly [number, number, number];
}

/** What an output holds. */
export interface OutputOptions {
  /** By default `skinning`. In `local`, a joint is a translation, a rotation and a scale, in 10 floats. */
  space?: "local" | "model" | "skinning" | "world" | "worldSkinning";
  /** By default `matrix3x4`, which is three rows. `matrix4x4` is four columns. */
  encoding?: "matrix3x4" | "matrix4x4" | "dualQuaternion" | "scaledDualQuaternion";
  /** With false, a skin that repeats an earlier one is left out: see `skinPlaces`. */
  repeatedSkins?: boolean;
  /** Whether it has instance records, for which a crowd has to keep world transforms. */
  instances?: boolean;
  /** Joints to write beside each pose, in model space or, if the poses are, in the world. */
  sockets?: readonly (string | Socket)[];
}

/** Where a skin's joints are in a pose. */
export interface SkinPlace {
  /** The index of its first joint. */
  start: number;
  /** Three rows of four, to apply once to its meshes' vertices. It does nothing unless the skin was left out. */
  vertexTransform: number[];
}

interface Description {
  poseLength: number;
  curvesLength: number;
  socketsLength: number;
  skinPlaces: SkinPlace[];
}

/**
 * The buffers that a frame writes. They grow as needed.
 *
 * Its arrays are views of the module's memory, and no copies. Read them from here each time: an array that was kept
 * becomes empty when that memory grows or a buffer moves or is freed, so it never shows or spoils anything else.
 *
 * @example
 * const output = new Output(rig);
 * crowd.update(1 / 60, output);
 * gl.bufferData(gl.ARRAY_BUFFER, output.poses, gl.STREAM_DRAW);
 */
export class Output extends Owned {
  readonly #description: Description;
  readonly #poses = new View(Float32Array);
  readonly #curves = new View(Float32Array);
  readonly #sockets = new View(Float32Array);
  readonly #floats = new View(Float32Array);
  readonly #integers = new View(Uint32Array);

  constructor(rig: Rig, options: OutputOptions = {}) {
    const { space = "skinning", encoding = "matrix3x4", repeatedSkins = true, instances = false } = options;
    const sockets = options.sockets?.map((socket) => (typeof socket === "string" ? { joint: socket } : socket)) ?? [];
    const settled = json({ ...options, space, encoding, repeatedSkins, instances, sockets });
    super("Output", new wasm.Output(instance("rig", rig, Rig).raw, settled));
    this.#description = JSON.parse(this.raw.describe()) as Description;
  }

  /** @internal */
  get raw(): wasm.Output {
    return this.live();
  }

  /**
   * Where its room for poses starts in the module's memory.
   * @internal
   */
  get posesAddress(): number {
    return this.raw.poses_address();
  }

  get #about(): Description {
    this.live();
    return this.#description;
  }

  /** The floats of one pose. */
  get poseLength(): number {
    return this.#about.poseLength;
  }

  /** For each skin. */
  get skinPlaces(): readonly SkinPlace[] {
    return this.#about.skinPlaces;
  }

  /** How many poses it holds. */
  get poseCount(): number {
    return this.raw.pose_count;
  }

  /** How many instance records it holds. Some stand for no one, and have `NO_POSE`. */
  get instanceCount(): number {
    return this.raw.instance_count;
  }

  /** Pose `i` starts at `i * poseLength`. It is that of row `i` until there is a despawn or a level of detail. */
  get poses(): Float32Array {
    return this.#poses.at(this.posesAddress, this.poseCount * this.poseLength);
  }

  /** Each pose's curves, in the order of the rig's. */
  get curves(): Float32Array {
    return this.#curves.at(this.raw.curves_address(), this.poseCount * this.#about.curvesLength);
  }

  /** Each pose's sockets, in the poses' encoding. */
  get sockets(): Float32Array {
    return this.#sockets.at(this.raw.sockets_address(), this.poseCount * this.#about.socketsLength);
  }

  /** The instance records: see `INSTANCE`. */
  get instances(): Float32Array {
    return this.#floats.at(this.raw.instances_address(), this.instanceCount * INSTANCE.length);
  }

  /** The same bytes, for a record's `pose` and `row`. */
  get instanceIntegers(): Uint32Array {
    return this.#integers.at(this.raw.instances_address(), this.instanceCount * INSTANCE.length);
  }

  /** Makes room for that many poses now. If it has to grow, it holds none until the next frame. */
  reserve(poses: number): void {
    this.raw.reserve(whole("poses", poses));
  }
}
