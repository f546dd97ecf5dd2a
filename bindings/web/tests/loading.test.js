import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { gzipSync } from "node:zlib";
import { Crowd, Output, Rig, bake, describeAsset } from "throng";
import { REAL, asset, assetPath, frozen, frozenFiles, inRepository, refusal } from "./common.js";

/** A build with no clang lacks the FBX and meshopt importers. CI's has them. */
const hasC = await describeAsset(Buffer.from("; FBX")).then(assert.fail, ({ message }) => !message.includes("bake"));
const WITH_C = { skip: REAL.skip || (!hasC && !process.env.CI && "this build has no FBX or meshopt importer") };

test("each module is at most 1 MB gzipped", () => {
  for (const name of ["runtime", "compiler"]) {
    const { length } = gzipSync(readFileSync(new URL(import.meta.resolve(`throng/${name}.wasm`))));
    assert.ok(length <= 1_000_000, `${name} takes ${length} bytes`);
  }
});

test("a rig is the same from a path, from text, from a Map, from UTF-16 and when baked", async () => {
  const files = frozenFiles();
  const [text, { poseHash }] = [files["rig.ron"].toString(), await Rig.load("rig.ron", files)];
  const wide = Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const inFolder = new Map([
    ["a/rig.ron", wide],
    ["a/figure.gltf", files["figure.gltf"].toString()],
  ]);
  const { bytes, asset } = await bake("a/rig.ron", inFolder);
  const rigs = await Promise.all([Rig.fromText(text, files), Rig.fromBaked(bytes), Rig.load(bytes.buffer)]);
  assert.deepEqual([asset, ...rigs.map((rig) => rig.poseHash)], ["a/figure.gltf", poseHash, poseHash, poseHash]);
});

test("bad input is refused with its file, line and cause, and the next load works", async () => {
  const misspelt = `(\n  version: 1,\n  asset: "@mannequin",\n  graph: "wlak",\n)`;
  const wrong = { file: "a.ron", line: 4, ...refusal("unknownName", /a.ron:4:.*"wlak".*did you mean "walk"/) };
  await assert.rejects(Rig.load("a.ron", { "a.ron": misspelt }), wrong);
  await assert.rejects(Rig.load("rig.ron", { "rig.ron": frozen("rig.ron") }), /figure.gltf.*not among the files given/);
  await assert.rejects(Rig.load("knight.glb"), refusal("io", /knight.glb.*not among the files given/));
  await assert.rejects(Rig.load(new Uint8Array()), /<bytes>: the file is empty/);
  await assert.rejects(Rig.load(Buffer.from("<!doctype html>")), refusal("unsupported", /not a glTF/));
  await assert.rejects(Rig.load(7), refusal("wrongType", /not 7/));
  await assert.rejects(Rig.fromText(`(version: 1, graph: ${"Machine(".repeat(100_000)}`), { kind: "limit" });
  await assert.rejects(Rig.fromBaked(frozen("version-1/rig.throng").subarray(0, 999)), { kind: "invalid" });
  await assert.rejects(Rig.mannequin("figure.gltf", frozenFiles()), /figure.gltf: .*humanoid/);
  assert.equal((await Rig.mannequin()).joints.length, 53);
});

test("a baked rig needs no compiler, and a module that is not there is named", () => {
  const script = `
    import { readFileSync } from "node:fs";
    import { Rig, locateModules } from "throng";
    locateModules({ compiler: new URL("file:///no/such.wasm") });
    console.log((await Rig.fromBaked(readFileSync(process.argv[1]))).layers.length);
    await Rig.mannequin().catch(({ message }) => console.log(message));`;
  const words = ["--input-type=module", "--eval", script, inRepository("tests/frozen/version-1/rig.throng")];
  assert.match(execFileSync(process.execPath, words).toString(), /^3\nthrong's compiler module cannot be loaded.*such/);
});

test("a worker makes the same poses", async () => {
  const frame = async ({ Crowd, Output, Rig }) => {
    const rig = await Rig.mannequin();
    const [crowd, output] = [new Crowd(rig), new Output(rig)];
    crowd.set("speed", 2, crowd.spawn(9));
    crowd.update(0.3, output);
    return output.poses.slice();
  };
  const reply = `(poses) => require("node:worker_threads").parentPort.postMessage(poses)`;
  const worker = new Worker(`import("${import.meta.resolve("throng")}").then(${frame}).then(${reply})`, { eval: true });
  assert.deepEqual((await once(worker, "message"))[0], await frame({ Crowd, Output, Rig }));
});

/** Holds a file to the joint positions that three.js gave. */
async function checkPoses(path, isHeld = () => true) {
  const folder = dirname(path);
  const buffers = readdirSync(assetPath(folder)).filter((name) => name.endsWith(".bin"));
  const files = new Map([path, ...buffers.map((name) => `${folder}/${name}`)].map((name) => [name, asset(name)]));
  const rig = await Rig.load(path, files);
  const output = new Output(rig, { space: "model", encoding: "matrix4x4" });
  const samples = JSON.parse(asset(`${path}.poses.json`)).samples.filter(isHeld);
  assert.ok(samples.length > 0);
  for (const { clip, clip_index: index, time, joints } of samples) {
    rig.evaluate({ clips: [rig.clips.some(({ name }) => name === clip) ? clip : index], times: [time] }, output);
    const size = Math.max(...joints.flatMap(({ model }) => model.slice(12, 15).map(Math.abs)));
    for (const { name, model } of joints) {
      const at = 16 * rig.joints.indexOf(name);
      const apart = Math.hypot(...[12, 13, 14].map((part) => output.poses[at + part] - model[part]));
      assert.ok(apart < 2e-3 * size, `${path}: ${name} is ${apart} away in ${clip} at ${time}`);
    }
  }
}

test("real glTF and BVH files give their expected poses", REAL, async () => {
  const gltf = ["Fox.glb", "Knight.glb", "AnimationLibrary_Godot_Standard.gltf"].map((name) => `gltf/${name}`);
  for (const path of [...gltf, "bvh/cmu_12_01_walk.bvh"]) await checkPoses(path);
});

test("real FBX and meshopt files give their expected poses", WITH_C, async () => {
  for (const path of ["gltf/UAL_Core_meshopt.glb", "gltf/Fox_gltfpack.glb"]) await checkPoses(path);
  // Between keys, three.js does not follow an FBX's curves.
  await checkPoses("fbx/maya_kenney_character_7700_binary.fbx", ({ time }) => time === 0);
  const text = await describeAsset(asset("fbx/maya_game_sausage_7500_ascii_combined.fbx"));
  assert.deepEqual(text.clips.map(({ name }) => name).sort(), ["deform", "spin", "wiggle"]);
  await assert.rejects(Rig.load(asset("fbx/pab_run.fbx").subarray(0, 300_000)), { kind: "invalid" });
});

test("a humanoid with no clips walks by the built-in graph, with its images", REAL, async () => {
  const rig = await Rig.mannequin(asset("characters/valid-avatar.glb"));
  const crowd = new Crowd(rig, { worldTransforms: true });
  crowd.snap("speed", 1.4, crowd.spawn());
  crowd.step(1);
  assert.ok(Math.abs(crowd.worlds()[2] - 1.4) < 0.3);
  assert.ok(rig.images().length > 0 && rig.meshes().some(({ texture, uvs }) => texture && uvs.length > 0));
});
