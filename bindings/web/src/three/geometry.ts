// A mesh's vertices as attributes, and its triangles at each level of detail.

import { BufferAttribute, type DataTexture } from "three";
import { MeshoptSimplifier } from "three/addons/libs/meshopt_simplifier.module.js";
import type { Mesh } from "../meshes.js";
import { floatTexture } from "./textures.js";

/** Those that shape a mesh. Its look brings the rest. */
export function shapeAttributes(mesh: Mesh): Record<string, BufferAttribute> {
  return {
    position: new BufferAttribute(mesh.positions, 3),
    normal: new BufferAttribute(mesh.normals, 3),
    throngJoints: new BufferAttribute(Float32Array.from(mesh.joints), 4),
    throngWeights: new BufferAttribute(mesh.weights, 4),
  };
}

/** The morph targets' offsets in order of vertices, and each vertex's run of them, as the shader reads them. */
export function morphTable({ positions, morphs }: Mesh): { texture: DataTexture; runs: BufferAttribute } {
  const runs = new Float32Array((positions.length / 3) * 2);
  for (const { vertices } of morphs) for (const vertex of vertices) runs[2 * vertex + 1]++;
  let total = 0;
  for (let at = 0; at < runs.length; at += 2) {
    [runs[at], total] = [total, total + runs[at + 1]];
    runs[at + 1] = 0;
  }
  const texture = floatTexture(8 * total);
  const table = texture.image.data as Float32Array;
  for (const morph of morphs) {
    morph.vertices.forEach((vertex, index) => {
      const at = 8 * (runs[2 * vertex] + runs[2 * vertex + 1]++);
      table.set(morph.positions.subarray(3 * index, 3 * index + 3), at);
      table[at + 3] = morph.curve;
      table.set(morph.normals.subarray(3 * index, 3 * index + 3), at + 4);
    });
  }
  return { texture, runs: new BufferAttribute(runs, 2) };
}

/** Fewer triangles on the same vertices, which stray by at most `error` from those at `restPositions`. */
export async function simplified(mesh: Mesh, restPositions: Float32Array, error: number): Promise<Uint32Array> {
  await MeshoptSimplifier.ready;
  // Texture coordinates count too, or a face could take the colour that lies beside its own in an atlas.
  const [attributes, width] = mesh.texture ? [mesh.uvs, 2] : [mesh.colors, mesh.colors.length > 0 ? 4 : 0];
  const weights = new Array<number>(width).fill(1);
  const flags = ["ErrorAbsolute", "Permissive", "Prune"];
  const { triangles } = mesh;
  const simplify = MeshoptSimplifier.simplifyWithAttributes;
  return simplify(triangles, restPositions, 3, attributes, width, weights, null, 0, error, flags)[0];
}
