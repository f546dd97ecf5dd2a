// Writes a rig file for a character and its clips, as a start for the user's own edits.

import { type AssetInfo, type Files, Output, Rig } from "throng";
import { fileName } from "./project.js";

export interface Asset extends AssetInfo {
  path: string;
}

const GAIT = /walk|run|jog|sprint|march|sneak|strafe/i;
/** The most clips that the selector offers. */
const MOST_CLIPS = 1_000;
/** Hips that end further than this from their start have travelled. It is a share of the way from them to a foot. */
const TRAVEL = 0.25;
const HEIGHT = `(key: "height", value: Float(1), random: (0.9, 1.08))`;

/** As a string in RON, which has JSON's escapes but for those of control characters. */
function quoted(text: string): string {
  const escaped = (unseen: string): string => `\\u{${unseen.charCodeAt(0).toString(16)}}`;
  return `"${text.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, escaped)}"`;
}

/** The built-in character's clips, on it or on the humanoid in the file `body`. */
export function builtInText(body?: string): string {
  const asset = body === undefined ? "" : `\n  asset: ${quoted(body)}, // The built-in clips are retargeted to it.`;
  return `// Change anything, and the crowd follows.
(
  version: 1,
  extends: "@mannequin",${asset}
  parameters: [
    (key: "speed", value: Float(1.4), smoothing: 0.4),
    (key: "pace", value: Float(1), random: (0.94, 1.06)),
    ${HEIGHT},
  ],
  scale: "height",
  graph: Machine(
    states: [
      (name: "move", node: Mixer1d(parameter: "speed", speed: "pace", sync: Markers, enter: Random, children: [
        (0, "idle"),
        (1.4, Mixer2d(parameter: "direction", directional: true, children: [
          ((0, 0), "idle"), ((0, 1), "walk"), ((0, -1), "walk_back"), ((1, 0), "walk_left"), ((-1, 0), "walk_right"),
        ])),
        (4, "run"),
      ])),
      (name: "jump", node: "jump"),
      (name: "cheer", node: "cheer"),
      (name: "attack", node: "combo"),
    ],
    edges: [
      (from: "move", to: "jump", when: [Trigger("jump")], fade: 0.12),
      (from: "move", to: "cheer", when: [Trigger("cheer")], fade: 0.25),
      (from: "move", to: "attack", when: [Trigger("attack")], fade: 0.15),
      (from: ["jump", "cheer", "attack"], to: "move", at: BeforeEnd(0.25), fade: 0.25),
    ],
  ),
  layers: [
    (name: "gesture", mask: "upper_body", node: OneShot(trigger: "wave", fade_in: 0.2, fade_out: 0.3, node: "wave")),
  ],
)
`;
}

/** For each of a humanoid's clips, the settings that make its character travel. */
async function travelSettings(files: Files, { path, humanoid }: Asset, clips: string[]): Promise<Map<string, string>> {
  if (!humanoid || clips.length === 0) return new Map();
  const listed = clips.map((name) => ({ name, looping: "Once" }));
  const rig = await Rig.fromText(JSON.stringify({ version: 1, asset: path, clips: listed }), files);
  const output = new Output(rig, { space: "model" });
  const place = (pose: number, joint: number): number[] =>
    [3, 7, 11].map((at) => output.poses[pose * output.poseLength + 12 * joint + at]);
  const apart = (a: number[], b: number[]): number => Math.hypot(...a.map((part, axis) => part - b[axis]));
  const { hips, left_foot: leftFoot, right_foot: rightFoot, left_lower_leg: knee } = humanoid;
  const settings = new Map<string, string>();
  for (const { name, length } of rig.clips) {
    rig.evaluate({ clips: [name, name], times: [0, length] }, output);
    if (apart(place(0, hips), place(1, hips)) > TRAVEL * apart(place(0, hips), place(0, leftFoot ?? knee))) {
      settings.set(
        name,
        `root_motion: (joint: "hips", steady: true), close_loop: ${Math.min(0.2, length / 4).toFixed(2)}`,
      );
    } else if (leftFoot !== undefined && rightFoot !== undefined) {
      settings.set(name, `foot_plants: {"left": "left_foot", "right": "right_foot"}, velocity_from_feet: true`);
    }
  }
  for (const owned of [rig, output]) owned.free();
  return settings;
}

interface Clip {
  name: string;
  /** Its fields beside the name, if it needs any. */
  fields: string[];
  file: string;
}

async function clipsOf(files: Files, asset: Asset, body: Asset | undefined, taken: Set<string>): Promise<Clip[]> {
  const { path, clips, humanoid } = asset;
  const sources = clips.filter(({ moves }) => moves).map(({ name }) => name);
  const isAdded = asset !== body;
  if (humanoid && body && !body.humanoid) {
    throw new Error(`${path}: its clips are a humanoid's, and ${body.path} is no humanoid`);
  }
  const travels = await travelSettings(
    files,
    asset,
    sources.length === 1 ? sources : sources.filter((name) => GAIT.test(name)),
  );
  // Clips of anything but a humanoid can only play on the same bones.
  const retargets = !body || humanoid;
  return sources.map((source) => {
    const stem = fileName(path).replace(/\.\w+$/, "");
    let name = isAdded && sources.length === 1 ? stem : source;
    while (isAdded && taken.has(name)) name = `${stem}/${name}`;
    taken.add(name);
    const origin = [`file: ${quoted(path)}`, `source: ${quoted(source)}`, ...(retargets ? ["retarget: Humanoid"] : [])];
    const travel = travels.get(source);
    return { name, fields: [...(isAdded ? origin : []), ...(travel ? [travel] : [])], file: path };
  });
}

/**
 * A body's own clips and those of other files, with a parameter to pick one. With no body it is the built-in one. With
 * `base`, the others' clips play on a layer over the graph of that rig file.
 */
export async function textForClips(
  files: Files,
  body: Asset | undefined,
  others: Asset[],
  base?: string,
): Promise<string> {
  const taken = new Set(body?.clips.map(({ name }) => name));
  const clips: Clip[] = [];
  for (const asset of body && !base ? [...others, body] : others)
    clips.push(...(await clipsOf(files, asset, body, taken)));
  clips.splice(MOST_CLIPS);
  if (clips.length === 0) return builtInText(body?.path);
  const wanted = clips.filter(({ file }) => file === (others[0] ?? body).path);
  const walk = wanted.find(({ name }) => /walk(?!.*(back|left|right|jump|formal))/i.test(name));
  const first = clips.indexOf(walk ?? wanted.find(({ name }) => GAIT.test(name)) ?? clips[0]);
  const listed = clips.filter(({ fields }) => fields.length > 0);
  const entries = listed.map(({ name, fields }) => `    (name: ${quoted(name)}, ${fields.join(", ")}),\n`).join("");
  const children = clips.map(({ name }) => `    ${quoted(name)},\n`).join("");
  if (base) {
    return `// Your rig, with the new clips on a layer over it. Undo brings back its own text.
(
  version: 1,
  extends: ${quoted(base)},
  parameters: [(key: "added", value: Int(${first + 1}))],
  clips: [
${entries}  ],
  layers: [(name: "added", node: Selector(parameter: "added", fade: 0.3, enter: Random, children: [
    Empty,
${children}  ]))],
)
`;
  }
  return `// Change anything, and the crowd follows.
(
  version: 1,
  asset: ${quoted(body?.path ?? "@mannequin")},
  parameters: [
    (key: "clip", value: Int(${first})),
    ${HEIGHT},
  ],
  scale: "height",
  clips: [
${entries}  ],
  graph: Selector(parameter: "clip", fade: 0.3, enter: Random, children: [
${children}  ]),
)
`;
}
