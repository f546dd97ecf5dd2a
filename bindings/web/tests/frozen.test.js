// The bits that native throng is pinned to, and the files that it froze.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createXXHash3 } from "hash-wasm";
import { Crowd, Output, Receiver, Rig, Sender, rowOf } from "throng";
import { bytesOf, frozen, frozenFiles } from "./common.js";

const KINDS = ["marker", "regionEnter", "regionExit", "stateEnter", "stateExit", "changed", "edge"];
const { fround } = Math;

/** A constant of the native test, so that the two cannot drift apart. */
function pinned(name) {
  const [, digits] = frozen("main.rs").toString().match(`const ${name}: u64 = (0x\\w+);`);
  return BigInt(digits.replaceAll("_", ""));
}

/** The native test's generator. */
function generator() {
  let state = 1n;
  return (bound) => {
    state = BigInt.asUintN(64, state * 6_364_136_223_846_793_005n + 1_442_695_040_888_963_407n);
    return Number(state >> 33n) % bound;
  };
}

/** The native test's script. */
function push(crowd, one, below) {
  const unit = () => below(1024) / 1024;
  const draw = below(120);
  if (draw <= 3) crowd.set("speed", unit(), one);
  else if (draw <= 7) crowd.set("move", [2 * unit() - 1, 2 * unit() - 1], one);
  else if (draw <= 9) crowd.set("mix", unit(), one);
  else if (draw <= 13) crowd.set("stance", below(3), one);
  else if (draw <= 17) crowd.set("free", below(3) > 0, one);
  else if (draw <= 23) crowd.set("fire", true, one);
  else if (draw <= 26) crowd.set("act", true, one);
  else if (draw === 27) crowd.seek(unit(), one);
  else if (draw === 28) crowd.setDetail([{}, { poseEvery: 3 }, { posing: "shared", stepEvery: 4 }][below(3)], one);
  else if (draw === 29) {
    crowd.despawn(one);
    crowd.spawn();
  }
}

test("the run has the checksum that native throng is pinned to", async () => {
  const rig = await Rig.load("rig.ron", frozenFiles());
  assert.equal(rig.poseHash, pinned("POSE_HASH"));
  const [crowd, output] = [new Crowd(rig, { worldTransforms: true }), new Output(rig)];
  const [below, hasher] = [generator(), await createXXHash3()];
  const hashItem = (array, index, length) =>
    hasher.update(bytesOf(array.subarray(index * length, (index + 1) * length)));
  let sender;
  crowd.spawn(150);
  for (let tick = 0; tick < 200; tick++) {
    for (const one of crowd.characters()) push(crowd, one, below);
    crowd.update([1 / 60, 1 / 29.97, 0.21, -0.05][below(4)], output);
    const [indices, worlds] = [crowd.poseIndices().slice(), crowd.worlds().slice()];
    for (const row of Array.from(crowd.characters(), rowOf)) {
      hashItem(output.poses, indices[row], output.poseLength);
      hashItem(output.curves, indices[row], rig.curves.length);
      hashItem(worlds, row, 4);
    }
    for (const { key, row, kind, time, weight } of crowd.events()) {
      hasher.update(key).update(new Uint32Array([row, KINDS.indexOf(kind)]));
      hasher.update(bytesOf(new Float32Array([time, weight])));
    }
    if (tick >= 100) (sender ??= new Sender(crowd, { session: 1 })).write(tick).forEach(hasher.update);
  }
  assert.equal(BigInt(`0x${hasher.update(crowd.save()).digest()}`), pinned("RUN_CHECKSUM"));
});

test("modifiers on a ground have the checksum that native throng is pinned to", async () => {
  const [, text] = frozen("main.rs")
    .toString()
    .match(/r#"(.*?)"#/s);
  const rig = await Rig.fromText(text);
  assert.equal(rig.poseHash, pinned("MODIFIED_HASH"));
  const [crowd, output] = [new Crowd(rig, { worldTransforms: true }), new Output(rig)];
  const [below, hasher] = [generator(), await createXXHash3()];
  const terraces = (x, z) => fround(fround(0.3) * x) + fround(fround(0.15) * Math.floor(2 * z));
  const characters = crowd.spawn(20);
  let sender;
  for (let tick = 0; tick < 60; tick++) {
    for (const one of characters) {
      crowd.set("speed", rowOf(one) / 5, one);
      const goal = [0, 1, 2].map(() => fround(below(200) / 100) - 0.5);
      crowd.set("goal", goal, one);
    }
    crowd.placeOnGround(terraces);
    crowd.followGround(terraces);
    crowd.update(1 / 30, output);
    hasher.update(bytesOf(output.poses));
    if (tick >= 40) (sender ??= new Sender(crowd, { session: 1 })).write(tick).forEach(hasher.update);
  }
  assert.equal(BigInt(`0x${hasher.digest()}`), pinned("MODIFIED_CHECKSUM"));
});

const stored = JSON.parse(frozen("version-1/poses.json"));

function assertNear(got, wanted, most) {
  assert.equal(got.length, wanted.length);
  got.forEach((number, at) =>
    assert.ok(Math.abs(number - wanted[at]) <= most, `[${at}] is ${number}, not ${wanted[at]}`),
  );
}

test("packets that native throng wrote give their stored poses", async () => {
  const rig = await Rig.fromBaked(frozen("version-1/rig.throng"));
  const output = new Output(rig, { space: "model" });
  const play = (packets, tick) => {
    const receiver = new Receiver(rig, pinned("POSE_HASH"), 12, { events: ["step"] });
    for (const name of packets) receiver.receive(frozen(`${name}.packet`));
    receiver.pose(tick, output);
    return [[...output.poses, ...output.curves, ...receiver.worlds(tick)], receiver.drainDueEvents(tick)];
  };
  const [first, events] = play(["version-1/poses"], 7);
  assertNear(first, stored.sent, 1e-5);
  assert.ok(events.length > 0 && events.every(({ key }) => key === "step"));
  const [second, later] = play(["version-2/poses", "version-2/differences"], 8);
  const steps = later.filter(({ tick }) => tick === 8).length;
  assertNear([...second, steps], JSON.parse(frozen("version-2/differences.json")), 1e-5);
});

test("a crowd that native throng saved plays on to its stored poses", async () => {
  const rig = await Rig.fromBaked(frozen("version-1/rig.throng"));
  const [crowd, output] = [new Crowd(rig), new Output(rig, { space: "model" })];
  crowd.load(frozen("version-1/crowd.save"));
  for (let step = 0; step < 8; step++) crowd.step(0.05);
  assertNear(crowd.worlds(), stored["played on"].slice(-4 * 12), 2e-3);
  crowd.setDetail({});
  crowd.pose(output);
  const { poseLength: length } = output;
  Array.from(crowd.characters(), rowOf).forEach((row, index) => {
    const pose = crowd.poseIndices()[row];
    const wanted = stored["played on"].slice(index * length, (index + 1) * length);
    assertNear(output.poses.subarray(pose * length, (pose + 1) * length), wanted, 2e-3);
  });
});
