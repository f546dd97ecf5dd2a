import type { Level } from "../detail.js";

/** A level of detail that is drawn. Its lengths are in the rig's units. */
export interface MeshLevel extends Level {
  /** How far a simplified mesh may stray from the whole one. By default it is about a pixel at the distance `from`. */
  meshError?: number;
  /** With false, these cast no shadows. */
  castShadow?: boolean;
}

/** The angle of a pixel, on a screen of 1,400 rows that spans 50 degrees. */
const ERROR_ANGLE = 0.0006;
/** As a share of a character's size. With more, a limb can vanish whole. */
const MOST_ERROR = 0.018;

/** @internal */
export function meshErrorOf({ from = 0, meshError }: MeshLevel, size: number): number {
  return meshError ?? Math.min(from * ERROR_ANGLE, MOST_ERROR * size);
}

/**
 * For characters whose longest side is `size`.
 * @internal
 */
export function defaultLevels(size: number): MeshLevel[] {
  return [
    {},
    { from: 4 * size },
    { from: 12 * size, poseEvery: 2 },
    { from: 30 * size, posing: "shared", stepEvery: 2 },
    { from: 70 * size, posing: "shared", stepEvery: 4, castShadow: false },
    { from: Infinity, posing: "unseen", stepEvery: 4 },
  ];
}
