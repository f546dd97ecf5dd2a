// Lists of floats as textures, which is how WebGL gives a vertex shader more than its attributes.

import { DataTexture, FloatType, RGBAFormat, type WebGLRenderer } from "three";
import type { Output } from "../output.js";

/** Texels of four floats in a row. The shader finds a texel by its index. */
export const WIDTH = 4096;
const ROW = 4 * WIDTH;

const rowsFor = (floats: number): number => Math.max(1, Math.ceil(floats / ROW));

/** A texture of at least that many zeros. */
export function floatTexture(floats: number): DataTexture {
  const rows = rowsFor(floats);
  const texture = new DataTexture(new Float32Array(rows * ROW), WIDTH, rows, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}

/** The uniform of an output's curves. They are few, so all are copied in each frame. */
export class CurveTexture {
  value = floatTexture(0);

  show(curves: Float32Array): void {
    if (curves.length === 0) return;
    if (rowsFor(curves.length) > this.value.image.height) {
      this.value.dispose();
      this.value = floatTexture(2 * curves.length);
    }
    this.value.image.data?.set(curves);
    this.value.needsUpdate = true;
  }
}

/** The uniform of an output's poses. Those that a frame wrote go to the GPU straight from the module's memory. */
export class PoseTexture {
  value = floatTexture(0);
  /** The poses that the output has room for, and that the texture holds. */
  #room = 0;
  /** The rows that have changed since the last upload. */
  #stale = new Uint8Array(0);

  constructor(private readonly output: Output) {}

  /** Call it before a frame of that many poses. */
  reserve(poses: number): void {
    if (poses <= this.#room) return;
    const { output } = this;
    const room = Math.max(poses, Math.ceil(1.5 * this.#room));
    const rows = rowsFor(room * output.poseLength);
    // WebGL reads whole rows, so the output has to reach the end of the last.
    output.reserve(Math.ceil((rows * ROW) / output.poseLength));
    this.value.dispose();
    this.value = new DataTexture(null, WIDTH, rows, RGBAFormat, FloatType);
    // The view is made at the upload, as the memory can grow between a frame and its drawing.
    const data = (): Float32Array => new Float32Array(output.poses.buffer, output.posesAddress, rows * ROW);
    Object.defineProperty(this.value.image, "data", { get: data });
    [this.#room, this.#stale] = [room, new Uint8Array(rows)];
    this.value.onUpdate = () => this.#stale.fill(0);
    this.value.needsUpdate = true;
  }

  /** Notes that a frame wrote the poses from `start` up to `end`. */
  touch(start: number, end: number): void {
    const { poseLength } = this.output;
    for (let row = Math.floor((start * poseLength) / ROW); row * ROW < end * poseLength; row++) {
      if (this.#stale[row]) continue;
      this.#stale[row] = 1;
      this.value.addUpdateRange(row * ROW, ROW);
      this.value.needsUpdate = true;
    }
  }

  /** Call it before each draw. A context that is new, or was lost, needs every row. */
  prepare(renderer: WebGLRenderer): void {
    if (!renderer.properties.has(this.value)) this.value.clearUpdateRanges();
  }
}
