import { DynamicDrawUsage, InstancedInterleavedBuffer, InterleavedBufferAttribute } from "three";
import type { InstancedBufferGeometry, Mesh } from "three";
import { INSTANCE } from "../output.js";

/** Each attribute's floats and offset. The first six floats are those of an instance record. */
const LAYOUT = { throngPlace: [4, 0], throngTurn: [3, 4], throngTint: [3, 7] };
const STRIDE = 10;

/** The characters that some meshes are drawn for, at one level of detail. */
export class Batch {
  readonly meshes: Mesh<InstancedBufferGeometry>[] = [];
  #floats = new Float32Array(STRIDE);
  #buffer: InstancedInterleavedBuffer | undefined;
  #length = 0;

  /** Adds the character whose instance record starts at `at`. Its colour is at `3 * row` of `tints`, or is white. */
  push(records: Float32Array, at: number, pose: number, row: number, tints: Float32Array): void {
    if (this.#length === this.#floats.length) {
      const grown = new Float32Array(2 * this.#length);
      grown.set(this.#floats);
      this.#floats = grown;
    }
    const floats = this.#floats;
    let end = this.#length;
    for (let field = 0; field < INSTANCE.pose; field++) floats[end++] = records[at + field];
    floats[end++] = pose;
    for (let channel = 3 * row; channel < 3 * row + 3; channel++) floats[end++] = tints[channel] ?? 1;
    this.#length = end;
  }

  /** Whether the next `flush` gives its meshes a new buffer. */
  get hasGrown(): boolean {
    return this.#buffer?.array !== this.#floats;
  }

  /** Has its meshes draw those that were pushed, and starts again. */
  flush(): void {
    if (!this.#buffer || this.hasGrown) {
      this.#buffer = new InstancedInterleavedBuffer(this.#floats, STRIDE).setUsage(DynamicDrawUsage);
      for (const [name, [width, offset]] of Object.entries(LAYOUT)) {
        const attribute = new InterleavedBufferAttribute(this.#buffer, width, offset);
        for (const { geometry } of this.meshes) geometry.setAttribute(name, attribute);
      }
    }
    this.#buffer.clearUpdateRanges();
    this.#buffer.addUpdateRange(0, this.#length);
    this.#buffer.needsUpdate = true;
    for (const mesh of this.meshes) {
      mesh.geometry.instanceCount = this.#length / STRIDE;
      mesh.visible = this.#length > 0;
    }
    this.#length = 0;
  }
}
