import assert from "node:assert/strict";
import { test } from "node:test";
import { Bands, Crowd, INSTANCE, NO_POSE, Output, REST, Receiver, Rig, Sender, rowOf } from "throng";
import { CrowdMesh } from "throng/three";
import { refusal } from "./common.js";

const rig = await Rig.mannequin();

function spawned(count, of = rig) {
  const crowd = new Crowd(of, { worldTransforms: true });
  return [crowd, crowd.spawn(count)];
}

function posed(crowd, options) {
  const output = new Output(crowd.rig, options);
  crowd.pose(output);
  return output.poses.slice();
}

test("a parameter takes one value for all, one for each row, or one for each of some", () => {
  const [crowd, [, second, third]] = spawned(3);
  crowd.set("speed", 2);
  assert.deepEqual([...crowd.get("speed")], [2, 2, 2]);
  crowd.set("speed", [1, 2, 3]);
  crowd.set("speed", new Float64Array([5, 6]), [third, second]);
  assert.deepEqual([...crowd.get("speed")], [1, 6, 5]);
  crowd.set("direction", [1, 0]);
  crowd.set("direction", [0, -1], second);
  assert.deepEqual([...crowd.get("direction")], [1, 0, 0, -1, 1, 0]);
  crowd.declare("team", "int");
  crowd.watch("team");
  crowd.set("team", -7, third);
  crowd.step(0.1);
  assert.deepEqual([...crowd.get("team")], [0, 0, -7]);
  const changes = crowd.events().filter(({ kind }) => kind === "changed");
  assert.deepEqual(
    changes.map(({ key, character }) => [key, character]),
    [["team", third]],
  );
});

test("a rig says what its parameters are, and which values it tells apart", async () => {
  const speed = rig.parameters.find(({ key }) => key === "speed");
  assert.deepEqual(speed, { key: "speed", type: "float", default: [0], ranges: [[0, 4]], choices: [], random: null });
  const text = `(version: 1, asset: "@mannequin", graph: Selector(parameter: "act", children: ["idle", "wave"]))`;
  assert.deepEqual((await Rig.fromText(text)).parameters[0].choices, ["idle", "wave"]);
});

test("a walk travels at its speed, with footsteps, and the phases are timed", () => {
  const [crowd, [one]] = spawned(500);
  const output = new Output(rig);
  crowd.snap("speed", 1.4);
  crowd.setWorlds([10, 0, 0, Math.PI / 2], one);
  let footsteps = 0;
  for (let frame = 0; frame < 39; frame++) {
    crowd.update(0.05, output);
    footsteps += crowd.events(one).filter(({ key }) => key === "footstep").length;
  }
  assert.equal(footsteps, 4);
  assert.ok(Math.abs(crowd.worlds()[0] - (10 + 1.4 * 1.95)) < 1e-3);
  assert.ok(Math.abs(crowd.rootMotions()[2] - 0.07) < 1e-5);
  const { stepped, posed, seconds } = crowd.stats();
  assert.deepEqual([stepped, posed, seconds.hierarchy > 0, seconds.time > 0], [500, 500, true, true]);
});

test("states are played, sought and asked about", () => {
  const [crowd, [one, other]] = spawned(2);
  crowd.watchEdges();
  assert.ok(crowd.explainEdges(one).some(({ edge, reason }) => edge.includes("jump") && reason.includes("jump")));
  crowd.set("jump", true, one);
  crowd.playClip("cheer", other, { fade: 1 });
  crowd.step(0.06);
  assert.deepEqual(
    crowd.slots(one).map(({ state }) => state),
    ["locomotion", "jump"],
  );
  assert.ok(crowd.events(one).some(({ kind, key }) => kind === "edge" && key.includes("jump")));
  assert.ok(Math.abs(crowd.slots(other)[1].weight - 0.06) < 1e-5);
  assert.deepEqual(
    crowd.samples(one).map(({ clip }) => clip),
    ["idle", "jump"],
  );
  crowd.sweep(0.4, one);
  crowd.step(0);
  assert.ok(crowd.events(one).some(({ key }) => key === "take_off"));
  const { position, length, looping } = crowd.timeInfo(one);
  assert.deepEqual([position.toFixed(4), looping], ["0.4000", "once"]);
  assert.ok(Math.abs(crowd.phases()[0] - 0.4 / length) < 1e-6);
});

test("a pose with no graph is the crowd's pose of that clip, and a socket is its joint", () => {
  const [crowd, [one]] = spawned(1);
  crowd.playClip("wave", one);
  crowd.step(0.5);
  const output = new Output(rig, { space: "model", encoding: "matrix4x4", sockets: ["left_hand"] });
  rig.evaluate({ clips: ["wave", REST], times: [0.5, 0] }, output);
  const [waving, hand] = [output.poses.slice(0, output.poseLength), 16 * rig.joints.indexOf("hand_left")];
  assert.ok(output.sockets.slice(0, 16).every((number, at) => Math.abs(number - waving[hand + at]) < 1e-5));
  assert.deepEqual(posed(crowd, { space: "model", encoding: "matrix4x4" }), waving);
  assert.notDeepEqual(output.poses.slice(output.poseLength), waving);
});

test("a snapshot and a save each give the same bits again", () => {
  const [crowd, characters] = spawned(70);
  crowd.set(
    "speed",
    Array.from(characters, (one) => rowOf(one) / 20),
  );
  crowd.step(0.3);
  const [snapshot, save, loaded] = [crowd.snapshot(), crowd.save(), new Crowd(rig)];
  const playOn = (one) => {
    one.set("attack", true);
    one.step(0.2);
    return posed(one);
  };
  const first = playOn(crowd);
  crowd.restore(snapshot);
  loaded.load(save);
  assert.deepEqual([playOn(crowd), playOn(loaded)], [first, first]);
  assert.equal(loaded.loadCharacters(crowd.save(characters.subarray(0, 3))).length, 3);
});

test("a camera chooses levels of detail, and the records say where each pose is", () => {
  const [crowd] = spawned(3);
  const output = new Output(rig, { instances: true });
  const bands = new Bands(rig, [{}, { from: 10, posing: "shared" }, { from: 100, posing: "unseen" }]);
  crowd.setWorlds([5, 50, 500].flatMap((x) => [x, 0, 0, 0]));
  crowd.setDetailsByCamera(bands, { position: [0, 0, 0] });
  crowd.update(0.1, output);
  const [own, shared, unseen] = crowd.poseIndices();
  assert.ok(shared < own && own < output.poseCount && unseen === NO_POSE);
  const drawn = Array.from({ length: output.instanceCount }, (_, record) => record * INSTANCE.length)
    .filter((at) => output.instanceIntegers[at + INSTANCE.pose] !== NO_POSE)
    .map((at) => [output.instanceIntegers[at + INSTANCE.row], output.instances[at + INSTANCE.position]]);
  assert.deepEqual(drawn.sort(), [
    [0, 5],
    [1, 50],
  ]);
});

test("an output that something else has written gets every pose again", () => {
  const [[crowd], [other]] = [spawned(2), spawned(2)];
  const output = new Output(rig);
  crowd.setDetail({ poseEvery: 1_000 });
  crowd.update(0.1, output);
  const first = output.poses.slice();
  crowd.update(0, output);
  assert.equal(crowd.writtenPoses().length, 0);
  other.playClip("cheer");
  other.update(0.5, output);
  crowd.update(0, output);
  assert.deepEqual(output.poses, first);
});

test("a receiver poses its sender's bits over a link that loses packets, and hears each reliable event once", () => {
  const [crowd, characters] = spawned(130);
  const sender = new Sender(crowd, { worldTransforms: true, reliableEvents: ["take_off"], packetLimit: 300 });
  const receiver = new Receiver(rig, rig.poseHash, 130, { events: ["take_off"] });
  const [output, heard] = [new Output(rig), []];
  crowd.set(
    "speed",
    Array.from(characters, (one) => rowOf(one) / 40),
  );
  let sent = 0;
  for (let tick = 0; tick < 40; tick++) {
    crowd.set("jump", tick === 3);
    crowd.step(0.05);
    sender.queueEvents();
    for (const packet of sender.write(tick)) if (tick > 30 || sent++ % 3 !== 0) receiver.receive(packet.buffer);
    sender.receiveAcknowledgement(receiver.acknowledgement());
    heard.push(...receiver.drainDueEvents(tick).map(({ character }) => character));
  }
  receiver.pose(receiver.newestTick, output);
  assert.deepEqual(output.poses.slice(), posed(crowd));
  assert.deepEqual(receiver.worlds(39).slice(), crowd.worlds().slice());
  assert.deepEqual(BigUint64Array.from(heard).sort(), characters);
  assert.equal(receiver.character(5), characters[5]);
});

test("a wrong argument is refused by name, and changes nothing", async () => {
  const [crowd, [one, gone]] = spawned(3);
  crowd.despawn(gone);
  const other = await Rig.fromText(`(version: 1, asset: "@mannequin", graph: "idle")`);
  const before = crowd.save();
  const cases = [
    [() => crowd.set("sped", 1), "unknownName", /"sped".*"speed"/],
    [() => crowd.set("speed", [1, 2]), "bufferSize", /2.*3/],
    [() => crowd.set("speed", NaN), "invalid", /"speed".*not finite/],
    [() => crowd.set("speed", "1.4"), "wrongType", /speed\[0\] must be a number, not "1.4"/],
    [() => crowd.set("speed"), "wrongType", /not undefined/],
    [() => crowd.set("jump", 0.5), "wrongType", /whole number/],
    [() => crowd.set("speed", 1, 0), "wrongType", /a character must be a 64-bit bigint, not 0/],
    [() => crowd.set("speed", 1, [one, gone]), "stale", /./],
    [() => crowd.set("speed", 1, crowd.character(1)), "wrongType", /not null/],
    [() => new Crowd(rig, { worldTransform: true }), "invalid", /"worldTransform".*worldTransforms/],
    [() => new Crowd(rig).worlds(), "invalid", /worldTransforms: true/],
    [() => new Bands(rig, [{ from: 20 }]), "invalid", /first level/],
    [() => crowd.despawn(), "wrongType", /a character/],
    [() => crowd.spawn(-1), "wrongType", /count.*-1/],
    [() => crowd.spawn(1.5), "wrongType", /count/],
    [() => crowd.update(undefined, new Output(rig)), "wrongType", /dt must be a number/],
    [() => crowd.update(0.1), "wrongType", /output must be throng's Output/],
    [() => crowd.update(0.1, new Output(other)), "mismatch", /another rig/],
    [() => crowd.step(Infinity), "invalid", /./],
    [() => crowd.play("jupm"), "unknownName", /did you mean "jump"/],
    [() => crowd.play("jump", one, { curve: "bouncy" }), "wrongType", /linear, smooth/],
    [() => crowd.setDetail({ pose_every: 4 }), "invalid", /pose_every.*poseEvery/],
    [() => crowd.setDetail({ poseEvery: NaN }), "wrongType", /poseEvery/],
    [() => crowd.setWorlds([1, 2, 3], one), "bufferSize", /3.*4/],
    [() => crowd.load(before.subarray(0, 40)), "invalid", /./],
    [() => new Output(rig, { space: "screen" }), "invalid", /screen.*skinning/],
    [() => new Crowd(Rig.mannequin()), "wrongType", /rig must be throng's Rig, not a Promise/],
    [() => new Receiver(rig, other.poseHash, 3), "mismatch", /./],
    [() => new Receiver(rig, rig.poseHash, 3).receive(new Uint8Array(30)), "invalid", /./],
    [() => rig.bounds([1, 2, 3]), "bufferSize", /./],
  ];
  for (const [call, kind, message] of cases) assert.throws(call, refusal(kind, message), String(call));
  assert.deepEqual(crowd.save(), before);
});

test("an exception from the ground's function is passed on, and the crowd still works", () => {
  const [crowd] = spawned(2);
  const fail = () => assert.fail("no terrain yet");
  assert.throws(() => crowd.placeOnGround(fail), /no terrain yet/);
  for (const use of [() => crowd.spawn(), () => crowd.free()])
    assert.throws(() => crowd.placeOnGround(use), /its own height/);
  crowd.placeOnGround(() => 3);
  assert.deepEqual([crowd.size, crowd.worlds()[1]], [2, 3]);
});

test("modifiers fade out of a level that has none", async () => {
  const rig = await Rig.fromText(`(version: 1, extends: "@mannequin", modifiers: [Feet])`);
  const slope = (x) => 0.4 * x;
  const [bent, plain, flat] = [
    [true, slope],
    [false, slope],
    [false, () => 0],
  ].map(([modifiers, ground]) => {
    const [[crowd], output] = [spawned(1, rig), new Output(rig)];
    crowd.setDetail({ modifiers });
    for (let frame = 0; frame < 30; frame++) {
      crowd.followGround(ground);
      crowd.update(0.1, output);
    }
    return output.poses.slice();
  });
  assert.deepEqual(plain, flat);
  assert.notDeepEqual(bent, flat);
});

test("a tinted mesh that the rig lacks is refused", () => {
  assert.throws(() => new CrowdMesh(spawned(1)[0], { tinted: ["shrit"] }), /tinted mesh.*shirt/);
});
