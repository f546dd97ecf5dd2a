// Times blend2 in Node, beside three.js's AnimationMixer and, if their programs are given, ozz-animation and native
// throng. They take turns, and each one's best median counts. It fails if native throng has another checksum.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { createXXHash3 } from "hash-wasm";
import { AnimationMixer } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { Crowd, Output, Rig } from "throng";

const [WARM_UP, FRAMES, SEED, DT] = [20, 60, 1, 1 / 60];
/** three.js is too slow for as many as the others have. */
const MIXERS = 1_000;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    characters: { type: "string", default: "10000" },
    rounds: { type: "string", default: "7" },
    throng: { type: "string" },
    ozz: { type: "string" },
    archives: { type: "string" },
    "no-three": { type: "boolean" },
  },
});
if (positionals.length !== 2)
  throw new Error("give FILE.gltf A,B,C [--throng PROGRAM] [--ozz PROGRAM --archives FOLDER]");
const [path, clips, count] = [positionals[0], positionals[1].split(","), Number(options.characters)];

const gltf = JSON.parse(readFileSync(path, "utf8"));
const buffers = gltf.buffers.map(({ uri }) => [uri, readFileSync(join(dirname(path), uri))]);
const seeded = await createXXHash3(SEED);

/** Each character's speed, change and phase, as `throng bench` draws them. */
function starts(count) {
  const draw = (index) =>
    parseInt(
      seeded
        .init()
        .update(new Uint32Array([index, 0]))
        .digest()
        .slice(0, 6),
      16,
    ) /
    2 ** 24;
  const column = (field, scale) => Float32Array.from({ length: count }, (_, row) => scale(draw(3 * row + field)));
  const { fround } = Math;
  return {
    speeds: column(0, (share) => fround(0.01) + fround(fround(1.98) * share)),
    changes: column(1, (share) => (share - 0.5) * fround(DT)),
    phases: column(2, (share) => share),
  };
}

/** One frame's change. A speed turns back at each end of the mixer. */
function changeSpeeds({ speeds, changes }) {
  for (let row = 0; row < speeds.length; row++) {
    const ahead = Math.fround(speeds[row] + changes[row]);
    if (ahead < Math.fround(0.01) || ahead > Math.fround(1.99)) changes[row] = -changes[row];
    speeds[row] += changes[row];
  }
}

/** The median nanoseconds for a character. */
function timed(count, frame) {
  const took = Array.from({ length: WARM_UP + FRAMES }, () => {
    const start = performance.now();
    frame();
    return performance.now() - start;
  });
  return (1e6 * took.slice(WARM_UP).sort((a, b) => a - b)[FRAMES / 2]) / count;
}

const mixer = { parameter: "speed", sync: "Phase", children: clips.map((clip, at) => [at, clip]) };
const rigFile = JSON.stringify({ version: 1, asset: "asset.gltf", graph: { Mixer1d: mixer } });
const rig = await Rig.fromText(rigFile, { "asset.gltf": JSON.stringify(gltf), ...Object.fromEntries(buffers) });
const [checksums, hasher] = [new Set(), await createXXHash3()];

function inNode() {
  const [crowd, output, characters] = [new Crowd(rig), new Output(rig), starts(count)];
  const { length } = crowd.timeInfo(crowd.spawn(count)[0]);
  crowd.seek(Float64Array.from(characters.phases, (phase) => phase * length));
  const took = timed(count, () => {
    changeSpeeds(characters);
    crowd.set("speed", characters.speeds);
    crowd.update(DT, output);
  });
  const { buffer, byteOffset, byteLength } = output.poses;
  checksums.add(
    hasher
      .init()
      .update(new Uint8Array(buffer, byteOffset, byteLength))
      .digest(),
  );
  const phases = Object.entries(crowd.stats().seconds).map(
    ([name, time]) => `${name} ${((1e9 * time) / count).toFixed()}`,
  );
  inNode.phases = phases.join(", ");
  for (const owned of [crowd, output]) owned.free();
  return took;
}

/** From the weights to the bones' matrices, with no renderer. */
async function mixers() {
  globalThis.ProgressEvent ??= class extends Event {};
  const inlined = buffers.map(([, bytes]) => ({ uri: `data:;base64,${bytes.toString("base64")}` }));
  const { scene, animations } = await new GLTFLoader().parseAsync(JSON.stringify({ ...gltf, buffers: inlined }), "");
  const played = clips.map((name) => animations.find((clip) => clip.name === name));
  const characters = starts(MIXERS);
  const all = Array.from({ length: MIXERS }, () => {
    const body = clone(scene);
    const mixer = new AnimationMixer(body);
    const { skeleton } = body.getObjectByProperty("isSkinnedMesh", true);
    return { body, mixer, skeleton, actions: played.map((clip) => mixer.clipAction(clip).play()) };
  });
  const frame = () => {
    changeSpeeds(characters);
    all.forEach(({ body, mixer, skeleton, actions }, row) => {
      let length = 0;
      actions.forEach((action, at) => {
        action.weight = Math.max(0, 1 - Math.abs(characters.speeds[row] - at));
        length += action.weight * played[at].duration;
      });
      characters.phases[row] = (characters.phases[row] + DT / length) % 1;
      actions.forEach((action, at) => (action.time = characters.phases[row] * played[at].duration));
      mixer.update(0);
      body.updateMatrixWorld();
      skeleton.update();
    });
  };
  return () => timed(MIXERS, frame);
}

const report = (program, ...words) => JSON.parse(execFileSync(program, words.map(String), { maxBuffer: 2 ** 26 }));

function native() {
  const flags = `--characters ${count} --threads 1 --warm-up ${WARM_UP} --frames ${FRAMES} --seed ${SEED} --json`;
  const { checksum, ns_per_character } = report(options.throng, "bench", path, "--clips", clips, ...flags.split(" "));
  checksums.add(checksum);
  return ns_per_character.median;
}

function ozz() {
  const archives = ["skeleton", ...clips].map((name) => join(options.archives, `${name}.ozz`));
  return report(options.ozz, ...archives, count, FRAMES).ns_per_character.median;
}

const programs = Object.entries({
  "throng in Node": inNode,
  "three.js": !options["no-three"] && (await mixers()),
  "throng, native": options.throng && native,
  "ozz-animation": options.ozz && ozz,
}).filter(([, run]) => run);
const rounds = Array.from({ length: Number(options.rounds) }, () => programs.map(([, run]) => run()));
const best = programs.map((_, at) => Math.min(...rounds.map((round) => round[at])));
programs.forEach(([name], at) => {
  console.log(
    `${name.padEnd(16)}${best[at].toFixed().padStart(8)} ns a character  ${(best[at] / best[0]).toFixed(2)}x`,
  );
});
console.log(`in Node's last frame: ${inNode.phases}\nchecksum ${[...checksums].join(" and ")}`);
if (checksums.size > 1) throw new Error("the checksums differ");
