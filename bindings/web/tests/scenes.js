// Runs in the browser: draws a crowd, and beside it what three.js alone makes of the same characters.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { Crowd, Output, Receiver, Rig, Sender } from "throng";
import { CrowdMesh } from "throng/three";

const [WIDTH, HEIGHT] = [400, 300];
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(WIDTH, HEIGHT);
renderer.shadowMap.enabled = true;
document.body.append(renderer.domElement);

/** A floor, a sun and a lamp that both cast shadows, and a camera, for characters of that size. */
function stage(size) {
  const [scene, camera] = [new THREE.Scene(), new THREE.PerspectiveCamera(35, WIDTH / HEIGHT, size / 10, 200 * size)];
  const [sun, lamp] = [new THREE.DirectionalLight(0xffffff, 2), new THREE.PointLight(0xffcc88, 12 * size * size)];
  const floor = new THREE.Mesh(
    new THREE.CircleGeometry(9 * size).rotateX(-Math.PI / 2),
    new THREE.MeshLambertMaterial(),
  );
  sun.position.set(-2, 3, 2).multiplyScalar(size);
  lamp.position.set(2, 2.5, 1).multiplyScalar(size);
  Object.assign(sun.shadow.camera, { left: -2 * size, right: 2 * size, bottom: -2 * size, top: 2 * size });
  for (const light of [sun, lamp]) {
    Object.assign(light.shadow.camera, { near: size / 2, far: 9 * size });
    [light.castShadow, light.shadow.bias] = [true, -0.004];
  }
  floor.receiveShadow = true;
  camera.position.set(0, 1.4, 3.4).multiplyScalar(size);
  camera.lookAt(0, 0.4 * size, 0);
  scene.add(floor, sun, lamp, new THREE.AmbientLight(0xffffff, 0.4));

  /** The pixels with these added. */
  const draw = (...objects) => {
    objects.forEach((object) => scene.add(object));
    renderer.render(scene, camera);
    objects.forEach((object) => scene.remove(object));
    const [gl, pixels] = [renderer.getContext(), new Uint8Array(4 * WIDTH * HEIGHT)];
    gl.readPixels(0, 0, WIDTH, HEIGHT, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return pixels;
  };
  const empty = draw();
  /** How many pixels of `wanted` are not the bare stage, and how many of `got` differ from it. */
  const compare = (got, wanted) => ({ covered: differing(wanted, empty), wrong: differing(wanted, got) });
  return { camera, draw, compare };
}

/** How many pixels differ by more than the eye would pass over. */
function differing(first, second) {
  const isApart = (at) => [0, 1, 2].some((part) => Math.abs(first[at + part] - second[at + part]) > 24);
  return Array.from({ length: WIDTH * HEIGHT }, (_, pixel) => isApart(4 * pixel)).filter(Boolean).length;
}

/** Three characters, each with a place and a heading of its own. */
function trio(rig, size) {
  const [crowd, worlds] = [
    new Crowd(rig, { worldTransforms: true }),
    [-1, 0, 1].map((x) => [0.85 * x * size, 0, -0.3 * x * size, 0.9 * x]),
  ];
  crowd.setWorlds(worlds.flat(), crowd.spawn(3));
  return { crowd, worlds };
}

/** A file's clip, drawn by a crowd and by three.js's own skinning. */
export async function besideThree({ url, clip, borrows }) {
  const bytes = await (await fetch(url)).arrayBuffer();
  const gltf = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).parseAsync(bytes, "");
  const rig = await Rig.fromText(`(version: 1, asset: "a.glb", graph: "${clip}")`, { "a.glb": bytes });
  const probe = new CrowdMesh(new Crowd(rig));
  const size = Math.max(...probe.restBox.getSize(new THREE.Vector3()));
  const [{ camera, draw, compare }, { crowd, worlds }] = [stage(size), trio(rig, size)];
  const mesh = new CrowdMesh(crowd, { materials: borrows ? gltf.scene : undefined, levels: [{}] });
  const times = [0.2, 0.5, 0.8].map((share) => share * rig.clips[0].length);
  crowd.seek(times);
  await mesh.ready;
  mesh.update(0, camera);

  const own = worlds.map(([x, y, z, heading], row) => {
    const body = clone(gltf.scene);
    const mixer = new THREE.AnimationMixer(body);
    mixer.clipAction(gltf.animations.find(({ name }) => name === clip) ?? gltf.animations[0]).play();
    mixer.setTime(times[row]);
    body.traverse((part) => {
      Object.assign(part, { castShadow: true, receiveShadow: true, frustumCulled: false });
      if (!part.material) return;
      // The crowd's two changes to a material: what a rig does not keep, and depth for what is blended.
      if (!borrows) part.material.setValues({ roughness: 0.8, metalness: 0, normalMap: null, roughnessMap: null });
      if (part.material.transparent) part.material.setValues({ depthWrite: true, alphaTest: 0.1 });
    });
    return new THREE.Group().add(body).translateX(x).translateY(y).translateZ(z).rotateY(heading);
  });
  const wanted = draw(...own);
  return compare(draw(mesh), wanted);
}

/** Ordinary meshes of a crowd's characters as they stand, skinned one vertex at a time. */
function skinnedByHand(saved, rig, colours) {
  const [crowd, output] = [new Crowd(rig), new Output(rig, { space: "worldSkinning" })];
  crowd.load(saved);
  crowd.setDetail({});
  crowd.pose(output);
  const [indices, shown] = [crowd.poseIndices().slice(), crowd.shownMeshes().slice()];
  const meshes = rig.meshes();
  const poses = output.poses.slice();
  return [...indices].flatMap((pose, row) =>
    meshes.flatMap(({ positions, normals, joints, weights, triangles, baseColor }, mesh) => {
      const moved = (from, w) =>
        from.map((_, at) => {
          const vertex = Math.floor(at / 3);
          const point = [...from.subarray(3 * vertex, 3 * vertex + 3), w];
          const rowOf = (joint) => pose * output.poseLength + 12 * joint + 4 * (at % 3);
          const along = (joint) => point.reduce((sum, part, column) => sum + part * poses[rowOf(joint) + column], 0);
          return [0, 1, 2, 3].reduce((sum, k) => sum + weights[4 * vertex + k] * along(joints[4 * vertex + k]), 0);
        });
      const geometry = new THREE.BufferGeometry().setIndex([...triangles]);
      geometry.setAttribute("position", new THREE.BufferAttribute(moved(positions, 1), 3));
      geometry.setAttribute("normal", new THREE.BufferAttribute(moved(normals, 0), 3));
      const color = new THREE.Color().fromArray(baseColor).multiply(colours[row] ?? new THREE.Color());
      const plain = new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color, roughness: 0.8 }));
      plain.castShadow = plain.receiveShadow = true;
      return shown[mesh * indices.length + row] ? [plain] : [];
    }),
  );
}

const VARIED = `(version: 1, extends: "@mannequin", scale: "height",
  parameters: [(key: "height", value: Float(1), random: (0.6, 1.1))],
  meshes: [Choice(parameter: "top", options: ["shirt", []])])`;

async function varied() {
  const rig = await Rig.fromText(VARIED);
  const { crowd } = trio(rig, 1.8);
  crowd.snap("speed", [0, 1.4, 4]);
  crowd.set("top", [0, 1, 0]);
  return { rig, crowd, ...stage(1.8) };
}

/** After each of some upsets, the crowd beside its characters skinned by hand. */
export async function throughUpsets() {
  const { rig, crowd, camera, draw, compare } = await varied();
  const [mesh, colours] = [new CrowdMesh(crowd, { levels: [{}, { from: 100, poseEvery: 9 }] }), []];
  const loss = renderer.getContext().getExtension("WEBGL_lose_context");
  const heard = (name) => new Promise((done) => renderer.domElement.addEventListener(name, () => setTimeout(done)));
  const results = {};
  const check = async (name, afterUpdate) => {
    mesh.update(0.05, camera);
    await afterUpdate?.();
    const got = draw(mesh);
    results[name] = compare(got, draw(...skinnedByHand(crowd.save(), rig, colours)));
  };
  await check("the first frame");
  mesh.setColorAt(2, (colours[2] = new THREE.Color(1, 0.1, 0.1)));
  await check("a colour");
  await check("growth of the memory before the drawing", () => new Output(rig).reserve(50_000));
  await check("a second update before the drawing", () => mesh.update(0.1, camera));
  const more = crowd.spawn(70);
  crowd.setWorlds(
    [...more].flatMap((_, index) => [(index % 10) - 4.5, 0, -2 - index / 10, index]),
    more,
  );
  await check("more characters");
  crowd.despawn(more);
  crowd.setWorlds([0, 0, 1, 2], crowd.spawn());
  mesh.update(0, camera);
  const before = draw(mesh);
  loss.loseContext();
  await heard("webglcontextlost");
  loss.restoreContext();
  await heard("webglcontextrestored");
  mesh.update(0, camera);
  results["a lost context"] = compare(draw(mesh), before);
  return results;
}

export async function replicated() {
  const { rig, crowd, camera, draw, compare } = await varied();
  const [sender, receiver] = [new Sender(crowd, { worldTransforms: true }), new Receiver(rig, rig.poseHash, 3)];
  const mesh = new CrowdMesh(receiver, { levels: [{}] });
  mesh.update(0, camera);
  draw(mesh);
  crowd.step(0.1);
  for (const packet of sender.write(0)) receiver.receive(packet);
  mesh.update(0, camera);
  const wanted = draw(...skinnedByHand(crowd.save(), rig, []));
  return compare(draw(mesh), wanted);
}

/** A line of characters that goes away from the camera, and as many behind it; with levels of detail and without. */
export async function withLevels() {
  const [rig, { camera, draw, compare }] = [await Rig.mannequin(), stage(1.8)];
  const look = async (levels) => {
    const crowd = new Crowd(rig, { worldTransforms: true });
    const worlds = Array.from({ length: 512 }, (_, row) => [
      ((row % 16) - 7.5) * 1.5,
      0,
      (row < 256 ? -1 : 1) * (15 + (row % 256) / 2),
      0,
    ]);
    crowd.setWorlds(worlds.flat(), crowd.spawn(512));
    const mesh = new CrowdMesh(crowd, { levels });
    await mesh.ready;
    for (let frame = 0; frame < 8; frame++) mesh.update(0, camera);
    const [pixels, { triangles }] = [draw(mesh), renderer.info.render];
    const ray = new THREE.Raycaster(new THREE.Vector3(worlds[3][0], 1, 0), new THREE.Vector3(0, 0, -1));
    const seen = {
      covered: compare(pixels, pixels).covered,
      triangles,
      posed: crowd.stats().posed,
      hit: ray.intersectObject(mesh)[0]?.instanceId,
    };
    mesh.dispose();
    return { ...seen, kept: { ...renderer.info.memory } };
  };
  return { full: await look([{}]), reduced: await look() };
}
