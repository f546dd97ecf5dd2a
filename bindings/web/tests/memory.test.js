import assert from "node:assert/strict";
import { test } from "node:test";
import { Bands, Crowd, Output, Receiver, Rig, Sender } from "throng";
import { refusal } from "./common.js";

const rig = await Rig.mannequin();

function walking(count) {
  const [crowd, output] = [new Crowd(rig, { worldTransforms: true }), new Output(rig, { instances: true })];
  crowd.spawn(count);
  crowd.snap("speed", 1.4);
  crowd.update(0.25, output);
  return { crowd, output };
}

/** Makes the memory grow, by more than it has. */
function grow(view) {
  const [big, before] = [new Output(rig), view.buffer.byteLength];
  big.reserve(Math.ceil(before / (4 * big.poseLength)) + 1);
  assert.ok(big.poses.buffer.byteLength > before);
  return big;
}

test("an output is a view that the next frame writes, and no copy", () => {
  const { crowd, output } = walking(3);
  const [kept, before] = [output.poses, output.poses.slice()];
  crowd.update(0.25, output);
  assert.equal(output.poses, kept);
  assert.notDeepEqual(kept, before);
  assert.equal(kept.buffer, crowd.worlds().buffer);
});

test("a view can be an argument, even of a call that makes the memory grow", () => {
  const [lead, follower] = [walking(50_000).crowd, new Crowd(rig, { worldTransforms: true })];
  const filler = walking(2_000).crowd;
  follower.spawn(50_000);
  // The memory fills up, until at last it is the copy of the argument that does not fit.
  const fillers = [];
  for (let hasGrown = false; !hasGrown;) {
    assert.ok(fillers.length < 20_000);
    fillers.push(filler.snapshot());
    const worlds = lead.worlds();
    follower.setWorlds(worlds);
    hasGrown = worlds.length === 0;
  }
  assert.deepEqual(follower.worlds().slice(), lead.worlds().slice());
});

test("when the memory grows, a view that was kept is empty, and a new one is right", () => {
  const { crowd, output } = walking(70);
  const read = () => [output.poses, output.instances, crowd.worlds(), crowd.get("speed"), crowd.poseIndices()];
  read();
  const kept = read();
  const copies = kept.map((view) => view.slice());
  grow(output.poses);
  kept.forEach((view) => assert.equal(view.length, 0));
  assert.deepEqual(read(), copies);
});

test("small calls leave a view as it is", () => {
  const { crowd, output } = walking(500);
  const kept = output.poses;
  const snapshots = Array.from({ length: 50 }, () => crowd.snapshot());
  crowd.update(1 / 60, output);
  assert.deepEqual([crowd.worlds().length, rig.joints.length, snapshots.length], [2_000, 53, 50]);
  assert.equal(output.poses, kept);
});

test("asking for one view does not empty another, as a crowd grows", () => {
  const { crowd, output } = walking(1);
  while (crowd.size < 300) {
    crowd.spawn();
    crowd.update(0, output);
    const views = [output.poses, crowd.poseIndices(), crowd.worlds(), crowd.get("speed"), crowd.writtenPoses()];
    assert.ok(views.every(({ length }) => length > 0));
  }
});

test("a view of a buffer that has moved or been freed is empty, though the memory is as large as it was", () => {
  grow(walking(1).output.poses).free();
  const { crowd, output } = walking(70);
  const size = output.poses.buffer.byteLength;
  const moves = [
    [() => output.poses, () => crowd.update(0, output)],
    [() => output.instances, () => crowd.update(0, output)],
    [() => output.instances, () => output.free()],
    [() => crowd.worlds(), () => crowd.free()],
  ];
  for (const [read, move] of moves) {
    const kept = read();
    assert.ok(kept.length > 0);
    crowd.spawn(2 * crowd.size);
    move();
    assert.equal(kept.length, 0, String(move));
  }
  assert.equal(new Output(rig).poses.buffer.byteLength, size);
});

test("a freed object throws at any use, and a crowd outlives its rig", async () => {
  const own = await Rig.mannequin();
  const [crowd, output, bands] = [new Crowd(own), new Output(own), new Bands(own, [{}])];
  const [sender, receiver, snapshot] = [new Sender(crowd), new Receiver(own, own.poseHash, 4), crowd.snapshot()];
  const uses = [
    [own, () => own.clips, () => new Crowd(own), () => own.meshes()],
    [snapshot, () => crowd.restore(snapshot)],
    [bands, () => crowd.setDetailsByDistance(bands, [])],
    [receiver, () => receiver.rows, () => receiver.pose(0, output)],
    [sender, () => sender.write(0)],
    [output, () => output.poses, () => output.poseLength, () => crowd.update(0, output)],
    [crowd, () => crowd.size, () => crowd.step(0), () => crowd.set("speed", 1)],
  ];
  for (const [object, ...calls] of uses) {
    crowd.play("jump", crowd.spawn());
    crowd.step(0.1);
    object.free();
    object.free();
    for (const call of calls) assert.throws(call, refusal("stale", `this ${object.constructor.name} was freed`));
  }
});

test("steady frames, and crowds that come and go, take no more memory", () => {
  const round = () => {
    const { crowd, output } = walking(2_000);
    for (let frame = 0; frame < 10; frame++) {
      crowd.set("speed", frame / 3);
      crowd.update(1 / 60, output);
      crowd.events();
    }
    const size = output.poses.buffer.byteLength;
    for (const owned of [crowd, output]) owned.free();
    return size;
  };
  const settled = [round(), round()][1];
  for (let again = 0; again < 40; again++) assert.equal(round(), settled);
});

test("more than the memory can hold is refused, and changes nothing", () => {
  const { crowd, output } = walking(2);
  const before = output.poses.slice();
  assert.throws(() => output.reserve(2 ** 31), refusal("limit", /no memory/));
  assert.throws(() => crowd.spawn(2 ** 31), { kind: "limit" });
  assert.deepEqual([crowd.size, output.poses], [2, before]);
});
