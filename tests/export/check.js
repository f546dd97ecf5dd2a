// node check.js FOLDER...
//
// Every GLB in the folders must pass Khronos's validator with no error or warning, and load in three.js. One that has a
// JSON file beside it, as `cargo test --test engine export::` leaves, must also play as that says.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** As a share of the character's size. */
const TOLERANCE = 1e-3;

async function validate(bytes) {
  const { issues } = await validator.validateBytes(bytes, { maxIssues: 0 });
  const faults = issues.messages.filter(({ severity }) => severity < 2);
  assert.deepEqual(faults.slice(0, 3), []);
}

function load(bytes) {
  // Node cannot decode an image.
  const blankImages = () => ({ name: "blank images", loadTexture: async () => new Texture() });
  return new GLTFLoader().register(blankImages).parseAsync(bytes.buffer, "");
}

/** Returns the largest distance of a joint or a vertex from where it should be. */
async function play({ scene, animations, parser }, { rate, size, nodes, frames }) {
  const joints = await Promise.all(nodes.map((node) => parser.getDependency("node", node)));
  const meshes = scene.getObjectsByProperty("isSkinnedMesh", true);
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(animations[0]).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  action.play();

  const lastVertex = (mesh) =>
    mesh.getVertexPosition(mesh.geometry.attributes.position.count - 1, new Vector3()).applyMatrix4(mesh.matrixWorld);
  let worst = 0;
  for (const [frame, wanted] of frames.entries()) {
    mixer.setTime(frame / rate);
    scene.updateMatrixWorld(true);
    const got = [...joints.map((joint) => joint.getWorldPosition(new Vector3())), ...meshes.map(lastVertex)];
    const points = [...wanted.joints, ...wanted.vertices];
    assert.equal(got.length, points.length);
    worst = Math.max(worst, ...got.map((point, index) => point.distanceTo(new Vector3(...points[index])) / size));
  }
  return worst;
}

let played = 0;
for (const folder of process.argv.slice(2)) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".glb"));
  assert(names.length > 0, `${folder} has no GLB`);
  for (const path of names.map((name) => join(folder, name))) {
    console.log(path);
    const bytes = new Uint8Array(readFileSync(path));
    await validate(bytes);
    const [gltf, expected] = [await load(bytes), path.replace(/glb$/, "json")];
    assert.equal(gltf.animations.length, 1);
    if (existsSync(expected)) {
      const worst = await play(gltf, JSON.parse(readFileSync(expected, "utf8")));
      console.log(`  plays within ${worst.toExponential(1)} of its size`);
      assert(worst < TOLERANCE);
      played += 1;
    }
  }
}
assert(played > 0, "no file was played");
