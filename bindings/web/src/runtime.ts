// The one instance of the runtime module, views of its memory, and the objects that live there.

import { ThrongError } from "./error.js";
import instantiate, { make_room as makeRoom } from "./module/runtime.js";
import { loader } from "./modules.js";

let memory: WebAssembly.Memory | undefined;

/** @internal */
export const loadRuntime = loader(
  "runtime",
  () => new URL("./module/runtime_bg.wasm", import.meta.url),
  async (options) => void ({ memory } = await instantiate(options)),
);

/**
 * It is there once there is a rig.
 * @internal
 */
export function moduleMemory(): ArrayBuffer {
  return memory?.buffer as ArrayBuffer;
}

/** The last buffer that was known to have room to spare. */
let roomy: ArrayBuffer | undefined;

/** The memory, for a new view. It is given room first, so that the calls which follow seldom make it grow. */
function memoryToView(): ArrayBuffer {
  if (roomy !== moduleMemory()) makeRoom();
  return (roomy = moduleMemory());
}

type ArrayType<T> = new (buffer: ArrayBuffer, address: number, length: number) => T;

/**
 * A typed array over the module's memory, which is made again only when it has moved or been emptied.
 * @internal
 */
export class View<T extends ArrayBufferView & { length: number }> {
  #array: T | undefined;

  constructor(private readonly type: ArrayType<T>) {}

  at(address: number, length: number): T {
    const buffer = memoryToView();
    const start = length === 0 ? 0 : address;
    if (this.#array?.buffer !== buffer || this.#array.byteOffset !== start || this.#array.length !== length) {
      this.#array = new this.type(buffer, start, length);
    }
    return this.#array;
  }
}

/** An object in the module's memory. The garbage collector frees it in the end, and `free` at once. */
export abstract class Owned {
  #raw: { free(): void } | undefined;
  readonly #what: string;

  /** @internal */
  protected constructor(what: string, raw: { free(): void }) {
    this.#what = what;
    this.#raw = raw;
  }

  /** Gives its memory back. Any later use throws, but for another `free`. */
  free(): void {
    this.#raw?.free();
    this.#raw = undefined;
  }

  /** @internal */
  protected live<T>(): T {
    if (!this.#raw) throw new ThrongError("stale", `this ${this.#what} was freed`);
    return this.#raw as T;
  }
}
