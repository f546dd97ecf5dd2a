// Checks of arguments. WebAssembly would silently make a number of anything, and wrap it to 32 bits.

import { ThrongError } from "./error.js";
import { moduleMemory } from "./runtime.js";

/** A character's handle. It is refused once the character is despawned, even if another has its row. */
export type Character = bigint;

/** One character or several. Where it is left out, it is everyone, and values go by row. */
export type Characters = Character | BigUint64Array | readonly Character[];

/** The contents of a file or a packet. */
export type Bytes = ArrayBuffer | ArrayBufferView;

/** An array of numbers, typed or not. */
export type Numbers = ArrayLike<number>;

function described(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  return typeof value === "object" && value ? `a ${value.constructor?.name ?? "bare object"}` : String(value);
}

/** @internal */
export function wrongType(what: string, needs: string, value: unknown): ThrongError {
  return new ThrongError("wrongType", `${what} must be ${needs}, not ${described(value)}`);
}

/** @internal */
export function number(what: string, value: unknown): number {
  if (typeof value !== "number") throw wrongType(what, "a number", value);
  return value;
}

/** @internal */
export function whole(what: string, value: unknown): number {
  if (typeof value !== "number" || value >>> 0 !== value) throw wrongType(what, "a whole number below 2^32", value);
  return value;
}

/** @internal */
export function text(what: string, value: unknown): string {
  if (typeof value !== "string") throw wrongType(what, "a string", value);
  return value;
}

/** @internal */
export function callable<T>(what: string, value: T): T {
  if (typeof value !== "function") throw wrongType(what, "a function", value);
  return value;
}

/**
 * `what` is its class's name, in lower case.
 * @internal
 */
export function instance<T>(what: string, value: T, type: { prototype: T }): T {
  if (!Object.prototype.isPrototypeOf.call(type.prototype, value as object)) {
    throw wrongType(what, `throng's ${what.replace(/^./, (first) => first.toUpperCase())}`, value);
  }
  return value;
}

/**
 * Refuses the options that are left when the known ones have been taken out.
 * @internal
 */
export function noOthers(others: object, known: string): void {
  const [key] = Object.keys(others);
  if (key !== undefined) throw new ThrongError("invalid", `unknown option ${JSON.stringify(key)}; there is ${known}`);
}

/** @internal */
export function choice(what: string, value: unknown, names: readonly string[]): number {
  const index = names.indexOf(value as string);
  if (index < 0) throw wrongType(what, `one of ${names.join(", ")}`, value);
  return index;
}

/** @internal */
export function handle(value: unknown, what = "a character"): bigint {
  if (typeof value !== "bigint" || BigInt.asUintN(64, value) !== value) throw wrongType(what, "a 64-bit bigint", value);
  return value;
}

/** Passing an array in can grow the memory, which would empty it first if it is a view of that memory. */
function apart<T extends { buffer: ArrayBufferLike; slice(): T }>(array: T): T {
  return array.buffer === moduleMemory() ? array.slice() : array;
}

/** @internal */
export function handles(characters: Characters): BigUint64Array;
/** @internal */
export function handles(characters?: Characters): BigUint64Array | undefined;
export function handles(characters?: Characters): BigUint64Array | undefined {
  if (characters === undefined || characters instanceof BigUint64Array) return characters;
  return BigUint64Array.from(Array.isArray(characters) ? characters : [characters], (one) => handle(one));
}

/** @internal */
export function bytes(what: string, value: Bytes): Uint8Array {
  if (ArrayBuffer.isView(value)) return apart(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  throw wrongType(what, "an ArrayBuffer or a typed array", value);
}

type NumberArray = Float32Array | Float64Array | Int32Array | Uint32Array;

/**
 * An array of that type, which is the caller's own if it already is one.
 * @internal
 */
export function numbers<T extends NumberArray>(
  what: string,
  values: ArrayLike<number | boolean>,
  type: new (length: number) => T,
): T {
  if (values instanceof type) return apart(values as NumberArray) as T;
  if (!Array.isArray(values) && !ArrayBuffer.isView(values)) throw wrongType(what, "an array of numbers", values);
  const array = new type(values.length);
  const isWhole = array instanceof Int32Array || array instanceof Uint32Array;
  for (let index = 0; index < values.length; index++) {
    const given: unknown = values[index];
    const value = isWhole && typeof given === "boolean" ? Number(given) : given;
    if (typeof value === "number") array[index] = value;
    if (typeof value !== "number" || (isWhole && array[index] !== value)) {
      throw wrongType(`${what}[${index}]`, isWhole ? "a whole number of 32 bits" : "a number", given);
    }
  }
  return array;
}

/**
 * Options as JSON, which would otherwise turn what is not finite into `null`, and so into a default.
 * @internal
 */
export function json(value: unknown): string {
  return JSON.stringify(value ?? null, (key, item: unknown) => {
    const isLost = typeof item === "bigint" || (typeof item === "number" && !Number.isFinite(item));
    if (isLost) throw wrongType(key, "a finite number", item);
    return item;
  });
}
