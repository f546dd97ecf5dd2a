import * as THREE from "three";
import { choice } from "../arguments.js";
import type { Mesh } from "../meshes.js";
import type { Output } from "../output.js";
import type { Rig } from "../rig.js";
import { morphTable, shapeAttributes, simplified } from "./geometry.js";
import { type MeshLevel, meshErrorOf } from "./levels.js";
import { Looks } from "./looks.js";
import { type RestPose, fromRows } from "./rest-pose.js";
import { type Uniforms, skinned } from "./shader.js";
import { CurveTexture, PoseTexture } from "./textures.js";

type Drawn = THREE.Mesh<THREE.InstancedBufferGeometry>;

/** What the parts are made from. */
export interface Plan {
  rig: Rig;
  rest: RestPose;
  output: Output;
  levels: readonly MeshLevel[];
  materials?: THREE.Object3D;
  tinted?: readonly string[];
}

/** All that a crowd keeps on the GPU, but for its lists of characters. */
export class Parts {
  /** By mesh of the rig, and then by level. */
  readonly meshes: Drawn[][];
  /** Whether those are bones, as the rig has no meshes. */
  readonly areBones: boolean;
  readonly poses: PoseTexture;
  readonly curves = new CurveTexture();
  /** It settles when the images are decoded and the meshes are simplified. */
  readonly ready: Promise<void>;
  readonly #looks: Looks;
  readonly #owned: { dispose(): void }[] = [];
  readonly #simplifying: Promise<unknown>[] = [];

  constructor(plan: Plan) {
    const own = plan.rig.meshes();
    this.areBones = own.length === 0;
    const drawn = this.areBones ? [plan.rest.bones()] : own;
    const names = drawn.map(({ name }) => name);
    for (const name of plan.tinted ?? []) choice("a tinted mesh", name, names);
    this.poses = new PoseTexture(plan.output);
    this.#looks = new Looks(plan.rig.images(), plan.materials);
    this.meshes = drawn.map((mesh) => this.#levelsOf(mesh, plan));
    this.ready = Promise.all([...this.#looks.decoding, ...this.#simplifying]).then(() => {});
  }

  /** Frees every geometry's buffers, which three.js makes again when it draws. They share some, so all go at once. */
  releaseBuffers(): void {
    for (const levels of this.meshes) for (const { geometry } of levels) geometry.dispose();
  }

  dispose(): void {
    this.releaseBuffers();
    for (const owned of [...this.#owned, this.#looks, this.poses.value, this.curves.value]) owned.dispose();
  }

  #levelsOf(mesh: Mesh, { rig, rest, output, levels, tinted }: Plan): Drawn[] {
    const look = this.#looks.of(mesh);
    const morphs = mesh.morphs.length > 0 ? morphTable(mesh) : undefined;
    const attributes = { ...look.attributes, ...shapeAttributes(mesh), ...(morphs && { throngOffsets: morphs.runs }) };
    const place = output.skinPlaces.at(mesh.skin);
    const uniforms: Uniforms = {
      throngPoses: this.poses,
      throngPoseTexels: { value: output.poseLength / 4 },
      throngCurves: this.curves,
      throngCurveCount: { value: rig.curves.length },
      throngMorphs: { value: morphs?.texture ?? null },
      throngFirstJoint: { value: place?.start ?? 0 },
      throngVertexTransform: { value: place ? fromRows(place.vertexTransform) : new THREE.Matrix4() },
      throngTinted: { value: tinted?.includes(mesh.name) ?? true },
    };
    const materials = [look.material, new THREE.MeshDepthMaterial(), new THREE.MeshDistanceMaterial()];
    const [material, depth, distance] = materials.map((one) => skinned(one, uniforms));
    this.#owned.push(...materials, ...(morphs ? [morphs.texture] : []));

    const [whole, restPositions] = [new THREE.BufferAttribute(mesh.triangles, 1), rest.positions(mesh)];
    return levels.map((level) => {
      const geometry = new THREE.InstancedBufferGeometry().setIndex(whole);
      for (const [name, attribute] of Object.entries(attributes)) geometry.setAttribute(name, attribute);
      const error = meshErrorOf(level, rest.size);
      if (error > 0 && !this.areBones) {
        const use = (triangles: Uint32Array): unknown => geometry.setIndex(new THREE.BufferAttribute(triangles, 1));
        this.#simplifying.push(simplified(mesh, restPositions, error).then(use));
      }
      const drawn = new THREE.Mesh(geometry, material);
      [drawn.name, drawn.visible, drawn.frustumCulled] = [mesh.name, false, false];
      [drawn.customDepthMaterial, drawn.customDistanceMaterial] = [depth, distance];
      drawn.onBeforeRender = drawn.onBeforeShadow = (renderer: THREE.WebGLRenderer) => this.poses.prepare(renderer);
      // Its vertices are in the bind pose, at the origin. The crowd as a whole answers a ray.
      drawn.raycast = () => {};
      return drawn;
    });
  }
}
