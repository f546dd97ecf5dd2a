import * as THREE from "three";
import { instance, noOthers, whole, wrongType } from "../arguments.js";
import { Crowd } from "../crowd.js";
import { Bands, type Detail } from "../detail.js";
import { ThrongError } from "../error.js";
import { INSTANCE, NO_POSE, Output } from "../output.js";
import { Receiver } from "../replication.js";
import { Batch } from "./batch.js";
import { type MeshLevel, defaultLevels } from "./levels.js";
import { Parts } from "./parts.js";
import { RestPose } from "./rest-pose.js";

/** How far out of view a character is still drawn, in its own sizes. Its shadow may reach in, and the camera turn. */
const MARGIN = 2.5;

/** How a crowd is drawn. */
export interface CrowdMeshOptions {
  /**
   * The rig's asset as `GLTFLoader` reads it. Each mesh then has a copy of its material there, with every map. Without
   * it, a mesh has its base colour, texture and alpha.
   */
  materials?: THREE.Object3D;
  /** From the nearest out. By default they follow from the characters' size. `[{}]` is full detail for all. */
  levels?: readonly MeshLevel[];
  /** Those that you have given this level of detail keep it, as for a hero. */
  exception?: Detail;
  /** The names of the meshes that `setColorAt` colours; by default all. */
  tinted?: readonly string[];
}

/**
 * Draws a crowd, or a replicated one, with `WebGLRenderer`: one instanced draw for each mesh and level of detail.
 *
 * It casts and receives shadows unless you say otherwise. A `Raycaster` finds the box round a character, and gives its
 * row as the `instanceId`.
 *
 * @example
 * const mesh = new CrowdMesh(crowd);
 * scene.add(mesh);
 * mesh.update(1 / 60, camera); // in each frame, before rendering
 */
export class CrowdMesh extends THREE.Object3D {
  /** The poses and instance records of the last frame. */
  readonly output: Output;
  /** Round a character at rest. */
  readonly restBox: THREE.Box3;
  /** It settles when the textures and the simplified meshes are there. The crowd can be drawn before that. */
  readonly ready: Promise<void>;
  readonly #parts: Parts;
  readonly #bands: Bands;
  /** Those that are drawn, with the squares of the distances at which they start. */
  readonly #levels: readonly MeshLevel[];
  readonly #starts: number[];
  /** By level; and then by mesh if characters choose among them, or else just one. */
  readonly #batches: Batch[][];
  readonly #choosesMeshes: boolean;
  readonly #seen: { position: Float32Array; worldToClip: Float32Array; radius: number };
  readonly #matrix = new THREE.Matrix4();
  readonly #frustum = new THREE.Frustum();
  readonly #sphere = new THREE.Sphere();
  #tints = new Float32Array(0);

  /** From now on, a crowd keeps world transforms, and each `update` chooses its levels of detail. */
  constructor(
    readonly source: Crowd | Receiver,
    { materials, levels, exception, tinted, ...others }: CrowdMeshOptions = {},
  ) {
    super();
    noOthers(others, "materials, levels, exception and tinted");
    if (materials && !materials.isObject3D)
      throw wrongType("materials", "an Object3D, such as `gltf.scene`", materials);
    const { rig } = source instanceof Receiver ? source : instance("crowd", source, Crowd);
    const rest = new RestPose(rig);
    const all = levels ?? defaultLevels(rest.size);
    const details = all.map((level) => ({ ...level, meshError: undefined, castShadow: undefined }));
    this.#bands = new Bands(rig, details, { exception });
    this.#levels = all.filter(({ from }, index) => index === 0 || from !== Infinity);
    this.#starts = this.#levels.map(({ from = 0 }) => from * from);
    this.output = new Output(rig, { repeatedSkins: false, instances: true });
    this.#parts = new Parts({ rig, rest, output: this.output, levels: this.#levels, materials, tinted });
    [this.restBox, this.ready] = [rest.box, this.#parts.ready];
    this.#choosesMeshes = rig.choosesMeshes && !this.#parts.areBones;
    this.#batches = this.#levels.map((_, level) => {
      const batches: Batch[] = [];
      this.#parts.meshes.forEach((drawn, mesh) => {
        (batches[this.#choosesMeshes ? mesh : 0] ??= new Batch()).meshes.push(drawn[level]);
        this.add(drawn[level]);
      });
      return batches;
    });
    const reach = rest.box.getCenter(new THREE.Vector3()).length() + MARGIN * rest.size;
    this.#seen = { position: new Float32Array(3), worldToClip: new Float32Array(16), radius: reach };
    this.#sphere.radius = reach;
    this.castShadow = this.receiveShadow = true;
    if (source instanceof Crowd) source.raw.keep_world_transforms();
  }

  /**
   * Makes the next frame, with levels of detail as a camera sees them.
   *
   * @param time For a crowd, the seconds to step by, which may be 0. For a receiver, the time to show, in ticks.
   */
  update(time: number, camera: THREE.Camera): void {
    const { source, output } = this;
    const { poses, curves } = this.#parts;
    this.#look(camera);
    if (source instanceof Crowd) {
      source.setDetailsByCamera(this.#bands, this.#seen);
      poses.reserve(source.poseCount);
      source.update(time, output);
      const written = source.writtenPoses();
      for (let at = 0; at < written.length; at += 2) poses.touch(written[at], written[at + 1]);
    } else {
      poses.reserve(source.rows);
      source.pose(time, output);
      poses.touch(0, source.rows);
    }
    curves.show(output.curves);
    this.#gather(this.#choosesMeshes ? source.shownMeshes(time) : undefined);
    this.#flush();
  }

  /** Multiplies the colour of the character in a row, from the next `update` on. */
  setColorAt(row: number, color: THREE.Color): void {
    if (3 * whole("row", row) >= this.#tints.length) {
      if (row >= this.source.rows)
        throw new ThrongError("invalid", `there is no row ${row}; there are ${this.source.rows}`);
      const grown = new Float32Array(3 * Math.max(this.source.rows, 2 * row)).fill(1);
      grown.set(this.#tints);
      this.#tints = grown;
    }
    color.toArray(this.#tints, 3 * row);
  }

  override raycast(raycaster: THREE.Raycaster, hits: THREE.Intersection[]): void {
    const { instances, instanceIntegers: integers } = this.output;
    const [place, inverse, ray, point] = [
      new THREE.Matrix4(),
      new THREE.Matrix4(),
      new THREE.Ray(),
      new THREE.Vector3(),
    ];
    for (let at = 0; at < instances.length; at += INSTANCE.length) {
      if (integers[at + INSTANCE.pose] === NO_POSE) continue;
      const [x, y, z, scale, sine, cosine] = instances.subarray(at, at + INSTANCE.pose);
      place.set(scale * cosine, 0, scale * sine, x, 0, scale, 0, y, -scale * sine, 0, scale * cosine, z, 0, 0, 0, 1);
      place.premultiply(this.matrixWorld);
      if (!ray.copy(raycaster.ray).applyMatrix4(inverse.copy(place).invert()).intersectBox(this.restBox, point))
        continue;
      const distance = point.applyMatrix4(place).distanceTo(raycaster.ray.origin);
      if (distance < raycaster.near || distance > raycaster.far) continue;
      hits.push({ distance, point: point.clone(), object: this, instanceId: integers[at + INSTANCE.row] });
    }
  }

  /** Frees what it has on the GPU and in the module, and takes it out of its scene. Its crowd lives on. */
  override dispose(): void {
    super.dispose();
    this.removeFromParent();
    this.#parts.dispose();
    this.#bands.free();
    this.output.free();
  }

  /** Takes the camera into the crowd's own space. */
  #look(camera: THREE.Camera): void {
    this.updateWorldMatrix(true, false);
    camera.updateWorldMatrix(true, false);
    this.#matrix.copy(this.matrixWorld).invert();
    this.#sphere.center
      .setFromMatrixPosition(camera.matrixWorld)
      .applyMatrix4(this.#matrix)
      .toArray(this.#seen.position);
    this.#matrix.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse).multiply(this.matrixWorld);
    this.#matrix.toArray(this.#seen.worldToClip);
    this.#frustum.setFromProjectionMatrix(this.#matrix);
  }

  /** Sorts the characters that have poses into batches. */
  #gather(shown: Uint8Array | undefined): void {
    const { instances, instanceIntegers: integers } = this.output;
    const { position: eye } = this.#seen;
    const { rows } = this.source;
    // A crowd gives no pose to those out of view, but a receiver poses everyone.
    const culls = this.source instanceof Receiver;
    for (let at = 0; at < instances.length; at += INSTANCE.length) {
      const pose = integers[at + INSTANCE.pose];
      if (pose === NO_POSE) continue;
      const centre = this.#sphere.center.fromArray(instances, at);
      if (culls && !this.#frustum.intersectsSphere(this.#sphere)) continue;
      const squared = (centre.x - eye[0]) ** 2 + (centre.y - eye[1]) ** 2 + (centre.z - eye[2]) ** 2;
      let level = this.#starts.length - 1;
      while (level > 0 && squared < this.#starts[level]) level--;
      const batches = this.#batches[level];
      const row = integers[at + INSTANCE.row];
      for (let mesh = 0; mesh < batches.length; mesh++) {
        if (!shown || shown[mesh * rows + row]) batches[mesh].push(instances, at, pose, row, this.#tints);
      }
    }
  }

  #flush(): void {
    if (this.#batches.some((batches) => batches.some((batch) => batch.hasGrown))) this.#parts.releaseBuffers();
    this.#batches.forEach((batches, level) => {
      for (const batch of batches) {
        batch.flush();
        for (const mesh of batch.meshes) {
          mesh.castShadow = this.castShadow && this.#levels[level].castShadow !== false;
          mesh.receiveShadow = this.receiveShadow;
          mesh.layers.mask = this.layers.mask;
        }
      }
    });
  }
}
