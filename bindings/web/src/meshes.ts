import type * as wasm from "./module/runtime.js";

/** Skinned triangles of one material. A point's colour is the product of `baseColor`, `colors` and `texture`. */
export interface Mesh {
  name: string;
  /** An index into an output's `skinPlaces`, which says where its joints are in a pose. */
  skin: number;
  /** Three for each vertex, in the bind pose. */
  positions: Float32Array;
  normals: Float32Array;
  /** Four for each vertex, counted through its skin. */
  joints: Uint16Array;
  weights: Float32Array;
  /** Three vertices for each, counter-clockwise. */
  triangles: Uint32Array;
  /** Two for each vertex, from the image's top left; or none. */
  uvs: Float32Array;
  /** Linear red, green, blue and alpha for each vertex; or none. */
  colors: Float32Array;
  baseColor: [number, number, number, number];
  texture: Texture | null;
  /** With `cutout`, the surface is not there where its alpha is below `cutoff`. */
  alpha: "opaque" | "cutout" | "blend";
  cutoff: number;
  doubleSided: boolean;
  morphs: Morph[];
}

/** A mesh's base-colour texture. */
export interface Texture {
  /** An index into the rig's images. */
  image: number;
  /** What lies outside 0 to 1, along u and along v. */
  wrap: ("repeat" | "clamp" | "mirror")[];
  /** Enlarged pixels stay square. */
  nearest: boolean;
}

/** A morph target: offsets in the bind pose for the vertices that it moves. */
export interface Morph {
  /** The index of the curve that weighs it. */
  curve: number;
  vertices: Uint32Array;
  /** Three for each of `vertices`. */
  positions: Float32Array;
  normals: Float32Array;
}

/** An image, as its file encodes it. */
export interface Image {
  name: string;
  mediaType: string;
  width: number;
  height: number;
  bytes: Uint8Array;
}

type Described = Pick<Mesh, "name" | "skin" | "baseColor" | "texture" | "alpha" | "cutoff" | "doubleSided"> & {
  morphs: { curve: number; count: number }[];
};

/** @internal */
export function readMeshes(rig: wasm.Rig): Mesh[] {
  return (JSON.parse(rig.describe_meshes()) as Described[]).map((described, index) => {
    const arrays = rig.mesh_arrays(index);
    const { positions, normals, joints, weights, triangles, uvs, colors } = arrays;
    const { morph_vertices: vertices, morph_positions: offsets, morph_normals: turns } = arrays;
    arrays.free();
    let end = 0;
    const morphs = described.morphs.map(({ curve, count }) => {
      const start = end;
      end += count;
      const [positions, normals] = [offsets, turns].map((all) => all.subarray(3 * start, 3 * end));
      return { curve, vertices: vertices.subarray(start, end), positions, normals };
    });
    return { ...described, positions, normals, joints, weights, triangles, uvs, colors, morphs };
  });
}

/** @internal */
export function readImages(rig: wasm.Rig): Image[] {
  const described = JSON.parse(rig.describe_images()) as Omit<Image, "bytes">[];
  return described.map((image, index) => ({ ...image, bytes: rig.image_bytes(index) }));
}
