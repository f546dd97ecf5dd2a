// Parameters by key, with one value standing for all.

import { type Characters, handles, numbers, text } from "./arguments.js";
import type * as wasm from "./module/runtime.js";
import { View } from "./runtime.js";

/**
 * In the order of their numbers in the module.
 * @internal
 */
export const PARAMETER_TYPES: ParameterType[] = ["float", "vec2", "int", "bool", "trigger", "custom", "vec3"];

/** A `custom` one is of a Rust host's own type, and cannot be read or written here. */
export type ParameterType = "float" | "vec2" | "vec3" | "int" | "bool" | "trigger" | "custom";

/** One value for all, or a value for each character. A vector is two or three numbers in a row. */
export type Values = number | boolean | ArrayLike<number | boolean>;

/** A parameter of a rig. */
export interface Parameter {
  key: string;
  type: ParameterType;
  /** A number for each axis. */
  default: number[];
  /** For each axis, the least and the greatest value that the graph tells apart. */
  ranges: [number, number][];
  /** For an int, the clip or the meshes that each value picks, where it picks any. */
  choices: string[];
  /** The range that each character draws its own value from. */
  random: [number, number] | null;
}

interface Found {
  number: number;
  width: number;
  isFloats: boolean;
  view: View<Float32Array | Int32Array>;
}

/**
 * An item for each of `count`, where `items` may be just one of `width` numbers.
 * @internal
 */
export function spread<T extends Float32Array | Float64Array | Int32Array>(items: T, width: number, count: number): T {
  if (items.length !== width || count === 1) return items;
  const all = new (items.constructor as new (length: number) => T)(width * count);
  for (let index = 0; index < all.length; index++) all[index] = items[index % width];
  return all;
}

/** @internal */
export class Parameters {
  readonly #found = new Map<string, Found>();

  find(crowd: wasm.Crowd, key: string): Found {
    let found = this.#found.get(key);
    if (!found) {
      const [number, typeNumber] = crowd.find_parameter(text("a key", key));
      const type = PARAMETER_TYPES[typeNumber];
      const width = type === "vec3" ? 3 : type === "vec2" ? 2 : 1;
      const isFloats = type === "float" || width > 1;
      const view = new View<Float32Array | Int32Array>(isFloats ? Float32Array : Int32Array);
      this.#found.set(key, (found = { number, width, isFloats, view }));
    }
    return found;
  }

  set(crowd: wasm.Crowd, key: string, values: Values, characters: Characters | undefined, snaps: boolean): void {
    const { number, width, isFloats } = this.find(crowd, key);
    const who = handles(characters);
    const count = who?.length ?? crowd.rows();
    const list = typeof values === "object" ? values : [values];
    if (isFloats) crowd.set_floats(number, who, spread(numbers(key, list, Float32Array), width, count), snaps);
    else crowd.set_ints(number, who, spread(numbers(key, list, Int32Array), width, count));
  }

  get(crowd: wasm.Crowd, key: string): Float32Array | Int32Array {
    const { number, width, isFloats, view } = this.find(crowd, key);
    const length = width * crowd.rows();
    return view.at(crowd.get(number, length, isFloats), length);
  }
}
