// A rig at rest: its size, where its vertices are, and bones to draw if it has none.

import { Box3, Matrix4, Vector3 } from "three";
import type { Mesh } from "../meshes.js";
import { Output, type OutputOptions } from "../output.js";
import { REST, type Rig } from "../rig.js";

/** A bone's radius, as a share of the skeleton's size; and at most, of its own length. */
const BONE_RADIUS = { size: 0.02, length: 0.2 };
/** Round a bone's ring of four vertices to its two ends, which are vertices 4 and 5. */
const BONE_TRIANGLES = [0, 1, 2, 3].flatMap((side) => [side, (side + 1) % 4, 5, (side + 1) % 4, side, 4]);

export class RestPose {
  /** With every skin's matrices, repeated or not. */
  readonly #skinning: Matrix4[];
  readonly #skinStarts: number[];
  /** Round its meshes, or else its joints. */
  readonly box: Box3;
  /** The box's longest side. */
  readonly size: number;

  constructor(private readonly rig: Rig) {
    const output = this.#evaluate({});
    const corners = rig.bounds(output.poses);
    this.#skinStarts = output.skinPlaces.map(({ start }) => start);
    this.#skinning = this.#take(output);
    this.box = new Box3().setFromArray(corners);
    this.size = Math.max(...this.box.getSize(new Vector3())) || 1;
  }

  /** A mesh's vertices in model space, as each one's heaviest joint puts it. */
  positions({ positions, joints, skin }: Mesh): Float32Array {
    const [posed, point, start] = [new Float32Array(positions.length), new Vector3(), this.#skinStarts[skin] ?? 0];
    for (let at = 0; at < positions.length; at += 3) {
      const matrix = this.#skinning[start + joints[(at / 3) * 4]];
      point.fromArray(positions, at).applyMatrix4(matrix).toArray(posed, at);
    }
    return posed;
  }

  /** A spindle from each joint of the first skin to its parent. */
  bones(): Mesh {
    const { rig } = this;
    const all = rig.skinJoints.length > 0 ? rig.skinJoints : [...rig.joints.keys()];
    const jointOf = all.slice(0, this.#skinStarts[1]);
    const matrixOf = new Map(jointOf.map((joint, matrix) => [joint, matrix]));
    const places = this.#take(this.#evaluate({ space: "model" })).map((m) => new Vector3().setFromMatrixPosition(m));
    const [positions, normals, joints, triangles]: number[][] = [[], [], [], []];
    jointOf.forEach((joint, child) => {
      const parent = matrixOf.get(rig.parents[joint] ?? -1);
      if (parent === undefined) return;
      const [start, end] = [places[jointOf[parent]], places[joint]];
      const along = end.clone().sub(start);
      const radius = Math.min(BONE_RADIUS.size * this.size, BONE_RADIUS.length * along.length());
      const waist = start.clone().lerp(end, 0.2);
      const outward = new Vector3(0.3, 0.5, 0.8).cross(along.normalize()).normalize();
      const add = (matrix: number, point: Vector3, normal: Vector3): void => {
        const toMesh = this.#skinning[matrix].clone().invert();
        positions.push(...point.clone().applyMatrix4(toMesh));
        normals.push(...normal.clone().transformDirection(toMesh));
        joints.push(matrix, 0, 0, 0);
      };
      triangles.push(...BONE_TRIANGLES.map((corner) => corner + positions.length / 3));
      for (let side = 0; side < 4; side++) {
        add(parent, waist.clone().addScaledVector(outward, radius), outward);
        outward.crossVectors(along, outward);
      }
      add(parent, start, along.clone().negate());
      add(child, end, along);
    });
    return {
      name: "bones",
      skin: 0,
      positions: new Float32Array(positions),
      normals: new Float32Array(normals),
      joints: new Uint16Array(joints),
      weights: Float32Array.from(joints, (_, at) => (at % 4 === 0 ? 1 : 0)),
      triangles: new Uint32Array(triangles),
      uvs: new Float32Array(),
      colors: new Float32Array(),
      baseColor: [0.7, 0.7, 0.7, 1],
      texture: null,
      alpha: "opaque",
      cutoff: 0,
      doubleSided: false,
      morphs: [],
    };
  }

  #evaluate(options: OutputOptions): Output {
    const output = new Output(this.rig, options);
    this.rig.evaluate({ clips: [REST], times: [0] }, output);
    return output;
  }

  /** An output's matrices. It is freed. */
  #take(output: Output): Matrix4[] {
    const { poses } = output;
    const matrices = Array.from({ length: poses.length / 12 }, (_, at) =>
      fromRows(poses.subarray(12 * at, 12 * at + 12)),
    );
    output.free();
    return matrices;
  }
}

/** A matrix from its first three rows. */
export function fromRows(rows: Iterable<number>): Matrix4 {
  return new Matrix4().fromArray([...rows, 0, 0, 0, 1]).transpose();
}
