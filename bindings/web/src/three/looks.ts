// Each mesh's material, with the attributes that it reads.

import * as THREE from "three";
import { TGALoader } from "three/addons/loaders/TGALoader.js";
import type { Image, Mesh, Texture } from "../meshes.js";

const WRAPS = { repeat: THREE.RepeatWrapping, clamp: THREE.ClampToEdgeWrapping, mirror: THREE.MirroredRepeatWrapping };
/** Characters are not sorted, so what is blended writes its depth, unless it is fainter than this. */
const FAINTEST = 0.1;

export interface Look {
  material: THREE.Material;
  attributes: Record<string, THREE.BufferAttribute | THREE.InterleavedBufferAttribute>;
}

/** What tells meshes apart, however their triangles are wound. */
function signature(vertices: number, corners: ArrayLike<number> | undefined): string {
  let sum = corners ? 0 : (vertices * (vertices - 1)) / 2;
  for (let at = 0; corners && at < corners.length; at++) sum += corners[at];
  return `${vertices} ${sum}`;
}

async function decode({ bytes, mediaType }: Image): Promise<THREE.Texture> {
  const encoded = bytes.slice().buffer;
  if (mediaType.endsWith("tga")) {
    const { data, width, height } = new TGALoader().parse(encoded) as unknown as ImageData;
    return new THREE.DataTexture(new Uint8Array(data), width, height);
  }
  const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
  return new THREE.Texture(await createImageBitmap(new Blob([encoded], { type: mediaType }), options));
}

export class Looks {
  /** Each settles when a texture has been decoded, or has failed to be. */
  readonly decoding: Promise<void>[] = [];
  readonly #textures = new Map<string, Promise<THREE.Texture>>();
  /** The scene's meshes, by signature. */
  readonly #sources = new Map<string, THREE.Mesh[]>();

  constructor(
    private readonly images: Image[],
    scene: THREE.Object3D | undefined,
  ) {
    scene?.traverse((object) => {
      const mesh = object as THREE.Mesh;
      if (!mesh.isMesh || Array.isArray(mesh.material)) return;
      const key = signature(mesh.geometry.attributes.position?.count ?? 0, mesh.geometry.index?.array);
      this.#sources.set(key, [...(this.#sources.get(key) ?? []), mesh]);
    });
  }

  /** A material of its own: a copy of its twin's in the scene, or else one from what the rig knows. */
  of(mesh: Mesh): Look {
    const look = this.#borrowed(mesh) ?? this.#plain(mesh);
    const { material } = look;
    if (material.transparent) [material.depthWrite, material.alphaTest] = [true, material.alphaTest || FAINTEST];
    return look;
  }

  dispose(): void {
    for (const texture of this.#textures.values()) texture.then((decoded) => decoded.dispose()).catch(() => {});
  }

  #borrowed(mesh: Mesh): Look | undefined {
    const twins = this.#sources.get(signature(mesh.positions.length / 3, mesh.triangles));
    if (!twins) return undefined;
    // A glTF node with several materials is a group, which has the node's name.
    const isNamed = (twin: THREE.Mesh): boolean =>
      [twin, twin.parent].some((node) => node?.userData.name === mesh.name);
    // It goes to the back, so that meshes which are alike in all else take their twins in turn.
    const [twin] = twins.splice(Math.max(0, twins.findIndex(isNamed)), 1);
    twins.push(twin);
    const source = twin.material as THREE.Material;
    const material = source.clone();
    material.onBeforeCompile = source.onBeforeCompile;
    material.customProgramCacheKey = source.customProgramCacheKey;
    const attributes = Object.entries(twin.geometry.attributes).filter(([name]) =>
      /^(uv\d?|tangent|color)$/.test(name),
    );
    return { material, attributes: Object.fromEntries(attributes) };
  }

  #plain(mesh: Mesh): Look {
    const [red, green, blue, opacity] = mesh.baseColor;
    const material = new THREE.MeshStandardMaterial({
      name: mesh.name,
      color: new THREE.Color().setRGB(red, green, blue, THREE.LinearSRGBColorSpace),
      opacity,
      roughness: 0.8,
      vertexColors: mesh.colors.length > 0,
      transparent: mesh.alpha === "blend",
      alphaTest: mesh.alpha === "cutout" ? mesh.cutoff : 0,
      side: mesh.doubleSided ? THREE.DoubleSide : THREE.FrontSide,
    });
    if (mesh.texture) {
      const { name } = this.images[mesh.texture.image];
      const show = (map: THREE.Texture): void => void Object.assign(material, { map, needsUpdate: true });
      const warn = (cause: unknown): void => console.warn(`throng: the image ${name} is left out: ${String(cause)}`);
      this.decoding.push(this.#texture(mesh.texture).then(show, warn));
    }
    const attributes: Look["attributes"] = {};
    if (mesh.uvs.length > 0) attributes.uv = new THREE.BufferAttribute(mesh.uvs, 2);
    if (mesh.colors.length > 0) attributes.color = new THREE.BufferAttribute(mesh.colors, 4);
    return { material, attributes };
  }

  #texture(usage: Texture): Promise<THREE.Texture> {
    const configure = (texture: THREE.Texture): THREE.Texture => {
      [texture.wrapS, texture.wrapT] = usage.wrap.map((wrap) => WRAPS[wrap]);
      texture.magFilter = usage.nearest ? THREE.NearestFilter : THREE.LinearFilter;
      texture.minFilter = THREE.LinearMipmapLinearFilter;
      texture.colorSpace = THREE.SRGBColorSpace;
      [texture.flipY, texture.generateMipmaps, texture.needsUpdate] = [false, true, true];
      return texture;
    };
    const key = JSON.stringify(usage);
    const texture = this.#textures.get(key) ?? decode(this.images[usage.image]).then(configure);
    this.#textures.set(key, texture);
    return texture;
  }
}
