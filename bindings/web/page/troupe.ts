import { Color, type Object3D, Vector3 } from "three";
import { Crowd, Output, type Rig } from "throng";
import { CrowdMesh } from "throng/three";
import { Rings, scattered } from "./rings.js";

/** Every character is shown at about this size in metres, whatever its file's units. */
const SHOWN_SIZE = 1.8;
const SHIRTS = [0xe4572e, 0xf3a712, 0xf4efe8, 0x29a7a0, 0x2e5eaa, 0x8e4585].map((hex) => new Color(hex));

/** The longest side of a character as it first stands, and the height of its feet. */
function measure(rig: Rig): { size: number; floor: number } {
  const [crowd, output] = [new Crowd(rig), new Output(rig)];
  crowd.spawn();
  crowd.update(0, output);
  const box = rig.bounds(output.poses);
  for (const owned of [crowd, output]) owned.free();
  const size = Math.max(box[3] - box[0], box[4] - box[1], box[5] - box[2]) || 1;
  // Most stand on 0, though a runner may be in the air, or a sword's tip in the ground.
  return { size, floor: Math.abs(box[1]) < 0.2 * size ? 0 : box[1] };
}

/** A rig's crowd, as it stands on the stage. */
export class Troupe {
  readonly crowd: Crowd;
  readonly mesh: CrowdMesh;
  readonly rings: Rings;
  readonly #place = new Vector3();

  /** `isBuiltIn` gives each its own colour of shirt. */
  constructor(
    readonly rig: Rig,
    materials: Object3D | undefined,
    isBuiltIn: boolean,
  ) {
    const { size, floor } = measure(rig);
    this.crowd = new Crowd(rig, { worldTransforms: true });
    const names = rig.meshes().map(({ name }) => name);
    // Bones have no colours of their own, so they are all tinted.
    const tinted = names.length > 0 ? names.filter((name) => isBuiltIn && name === "shirt") : undefined;
    this.mesh = new CrowdMesh(this.crowd, { materials, tinted });
    this.mesh.scale.setScalar(SHOWN_SIZE / size);
    this.mesh.position.y = (-floor * SHOWN_SIZE) / size;
    this.rings = new Rings(this.crowd, size);
  }

  resize(count: number): void {
    const [had, color] = [this.crowd.size, new Color()];
    this.rings.resize(count);
    for (let row = had; row < count; row++) {
      // The colour drifts from ring to ring, and each character strays a little from its own.
      const shirt = Math.floor(this.rings.ringOf[row] / 3 + 1.25 * scattered(3 * row) ** 3);
      color
        .copy(SHIRTS[shirt % SHIRTS.length])
        .offsetHSL(0.03 * (scattered(5 * row) - 0.5), 0, 0.08 * (scattered(7 * row) - 0.5));
      this.mesh.setColorAt(row, color);
    }
  }

  /** Where a row's character is on the stage. The vector is used again. */
  placeOf(row: number): Vector3 {
    return this.mesh.localToWorld(this.#place.fromArray(this.crowd.worlds(), 4 * row));
  }

  dispose(): void {
    this.mesh.dispose();
    this.crowd.free();
    this.rig.free();
  }
}
