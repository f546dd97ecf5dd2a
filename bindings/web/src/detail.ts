import { type Numbers, instance, json, number } from "./arguments.js";
import { ThrongError } from "./error.js";
import * as wasm from "./module/runtime.js";
import { Rig } from "./rig.js";
import { Owned } from "./runtime.js";

/** A level of detail. `{}` is full detail. Posing less never changes the simulation. */
export interface Detail {
  /** By default `own`. `shared` is an index into a palette of poses, and `unseen` is no pose at all. */
  posing?: "own" | "shared" | "unseen";
  /** Frames from one pose of its own to the next. */
  poseEvery?: number;
  /** Frames from one step to the next. No event or travel is lost. */
  stepEvery?: number;
  /** Its share of poses under a budget. */
  priority?: number;
  /** A mask's name. Only its joints and their ancestors move. */
  joints?: string;
  /** With `false`, modifiers fade out of a pose of its own. */
  modifiers?: boolean;
}

/** A level of detail from a distance on. The first starts at 0, and `Infinity` is for those out of view. */
export interface Level extends Detail {
  from?: number;
}

/** How bands choose. */
export interface BandsOptions {
  /** A character keeps its level until it is past a boundary by this share; by default 0.1. */
  hysteresis?: number;
  /** Those that you have given this level are left alone, as for a hero. */
  exception?: Detail;
}

/** Where a crowd is seen from. */
export interface Camera {
  /** x, y and z. */
  position: Numbers;
  /** A 4x4 matrix, by columns, from the world to clip space. A character out of its view is infinitely far. */
  worldToClip?: Numbers;
  /** How far outside the view a character's origin can be, and still count as seen. */
  radius?: number;
}

/**
 * Levels of detail by distance, from the nearest out.
 *
 * @example
 * new Bands(rig, [{}, { from: 20, poseEvery: 4 }, { from: 60, posing: "shared", stepEvery: 8 }]);
 */
export class Bands extends Owned {
  constructor(rig: Rig, levels: readonly Level[], options: BandsOptions = {}) {
    if (levels[0]?.from) throw new ThrongError("invalid", `the first level is from 0, not from ${levels[0].from}`);
    const boundaries = Float32Array.from(levels.slice(1), ({ from }) => number("a level's `from`", from));
    const details = json(levels.map((level) => ({ ...level, from: undefined })));
    super("Bands", new wasm.Bands(instance("rig", rig, Rig).raw, details, boundaries, json(options)));
  }

  /** @internal */
  get raw(): wasm.Bands {
    return this.live();
  }
}
