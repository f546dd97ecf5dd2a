// Works out what the user's files are, and makes a project of them. It runs in the worker.

import { describeAsset } from "throng";
import { type Opening, type Project, type Written, besideFile, fileName } from "./project.js";
import { type Asset, builtInText, textForClips } from "./rig-text.js";

declare const FileReaderSync: new () => { readAsText(blob: Blob): string };

type Files = Project["files"];
export type Progress = (text: string, share?: number) => void;

/** A project, with what the user should know of how it was made. */
export interface Opened {
  project: Project;
  warnings?: string[];
}

const ASSET = /\.(glb|gltf|fbx|bvh|vrm|vrma)$/i;
const RIG_FILE = /\.(ron|json)$/i;
const NAMES_OTHERS = /\.(gltf|ron|json)$/i;
const BAKED = /\.throng$/i;
/** That of a rig file that the page wrote. */
const OWN_PATH = "rig.ron";
const BUILT_IN = "The built-in character";
/** The compiler has 4 GB, for the files and all that it makes of them. */
const MOST_BYTES = 2 ** 30;

const textOf = (bytes: Uint8Array): string => new FileReaderSync().readAsText(new Blob([bytes.slice()]));
const pathsLike = (files: Files, pattern: RegExp): string[] =>
  [...files.keys()].filter((path) => pattern.test(path)).sort();
const moves = ({ clips }: Asset): boolean => clips.some((clip) => clip.moves);

function textsLike(files: Files, pattern: RegExp): Map<string, string> {
  return new Map([...files].filter(([path]) => pattern.test(path)).map(([path, bytes]) => [path, textOf(bytes)]));
}

async function read(chosen: Opening["chosen"], progress: Progress): Promise<Files> {
  const total = [...chosen.values()].reduce((sum, file) => sum + file.size, 0);
  if (chosen.size === 0) throw new Error("there is no file in that folder");
  if (total > MOST_BYTES)
    throw new Error(`${[...chosen.keys()][0]}: a drop can have 1 GiB, and this has ${total} bytes`);
  const files: Files = new Map();
  let done = 0;
  for (const [path, file] of chosen) {
    progress(`Reading ${path}`, done / (total || 1));
    files.set(path, new Uint8Array(await file.arrayBuffer()));
    done += file.size;
  }
  return files;
}

/** A picker gives files without their folders. So a path in `text` that leads nowhere gets the file of its name. */
export function findByName(files: Files, path: string, text: string, depth = 0): void {
  const byName = new Map([...files].map(([own, bytes]) => [fileName(own), bytes]));
  for (const [, written] of text.matchAll(/"([^"\n]{1,400}\.\w{3,6})"/g)) {
    const named = written.replaceAll("\\\\", "/").replaceAll("%20", " ");
    const [wanted, bytes] = [besideFile(path, named), byName.get(fileName(named))];
    if (!bytes || files.has(wanted)) continue;
    files.set(wanted, bytes);
    // What that file names is now looked for in its new place. Files can name one another in a ring.
    if (NAMES_OTHERS.test(wanted) && depth < 3) findByName(files, wanted, textOf(bytes), depth + 1);
  }
}

/** Of some rig and marker files, one that no other names. A JSON file that sits beside an asset may be neither. */
function mainRigFile(texts: Map<string, string>, hasAssets: boolean): string | undefined {
  const isRig = (path: string, text: string): boolean =>
    !hasAssets || /\.ron$/i.test(path) || /"(asset|extends)"\s*:\s*"/.test(text);
  const rigs = [...texts].filter(([path, text]) => isRig(path, text)).map(([path]) => path);
  const isNamed = (path: string): boolean =>
    [...texts].some(([other, text]) => other !== path && text.includes(`${fileName(path)}"`));
  return rigs.find((path) => !isNamed(path)) ?? rigs[0];
}

async function describeAll(files: Files, paths: string[], progress: Progress): Promise<Asset[]> {
  const assets: Asset[] = [];
  for (const path of paths) {
    progress(`Reading ${path}`, paths.length > 1 ? assets.length / paths.length : undefined);
    assets.push({ path, ...(await describeAsset(path, files)) });
  }
  progress("Looking at the clips");
  return assets;
}

export function builtIn(): Project {
  return { files: new Map(), path: OWN_PATH, text: builtInText(), name: BUILT_IN, written: { clipFiles: [] } };
}

/** `last` with the clips of some assets among `added`. A rig of the user's own is extended, and so kept whole. */
async function withClips(last: Project, added: Files, assets: Asset[], progress: Progress): Promise<Project> {
  if (last.text === undefined) throw new Error(`${last.path}: a baked rig cannot be given clips; open its character`);
  // New files get a folder of their own if they could be taken for earlier ones, or take those for their buffers.
  const mayMix = [...added.keys()].some((path) => last.files.has(path) || /\.gltf$/i.test(path));
  const folder = mayMix ? `added-${last.files.size}/` : "";
  const files = new Map([...last.files, ...[...added].map(([path, bytes]) => [folder + path, bytes] as const)]);
  const { clipFiles, base }: Written = last.written ?? { clipFiles: [], base: last.path };
  if (!last.written) files.set(last.path, new TextEncoder().encode(last.text));
  const [body] = await describeAll(files, last.body === undefined ? [] : [last.body], progress);
  const others = assets.map((asset) => ({ ...asset, path: folder + asset.path }));
  others.push(...(await describeAll(files, clipFiles, progress)));
  return {
    files,
    path: base === undefined ? OWN_PATH : `${fileName(base)}+clips.ron`,
    text: await textForClips(files, body, others, base),
    name: last.name,
    written: { clipFiles: others.map(({ path }) => path), base },
  };
}

export async function open({ kind, chosen, last = builtIn(), draft }: Opening, progress: Progress): Promise<Opened> {
  const added = await read(chosen, progress);
  const [assetPaths, rigFiles] = [pathsLike(added, ASSET), textsLike(added, RIG_FILE)];
  const rig = mainRigFile(rigFiles, assetPaths.length > 0) ?? pathsLike(added, BAKED).at(0);
  const isAwaited = [...added.keys()].some((path) => draft?.text?.includes(`${fileName(path)}"`));
  for (const [path, text] of textsLike(added, NAMES_OTHERS)) findByName(added, path, text);

  if (kind === "open" && draft && isAwaited && rig !== draft.path) {
    return { project: { ...draft, files: new Map([...draft.files, ...added]) } };
  }
  if (kind === "open" && rig) {
    // A rig file that comes alone is for what was opened before it.
    const files = assetPaths.length > 0 ? added : new Map([...last.files, ...added]);
    return { project: { files, path: rig, text: rigFiles.get(rig), name: fileName(rig) } };
  }
  // With no name that says what it is, throng goes by the content, or says why it cannot.
  const assets = await describeAll(
    added,
    assetPaths.length > 0 ? assetPaths : [...chosen.keys()].slice(0, 1),
    progress,
  );
  const bodies = assets.filter(({ meshes }) => meshes.length > 0);
  // A skeleton alone is a body too, if its clips fit no humanoid.
  const found = bodies.find((asset) => !moves(asset)) ?? bodies.at(0) ?? assets.find(({ humanoid }) => !humanoid);
  const body = kind === "open" ? found : undefined;
  const others = assets.filter((asset) => asset !== body && moves(asset));
  const unused = assets.filter((asset) => asset !== body && !moves(asset));
  const warnings = unused.map(({ path }) => `${path} was left out: it has no clip that moves`);
  if (body) {
    const [text, clipFiles] = [await textForClips(added, body, others), others.map(({ path }) => path)];
    return {
      project: { files: added, path: OWN_PATH, text, name: fileName(body.path), written: { clipFiles } },
      warnings,
    };
  }
  if (others.length > 0) return { project: await withClips(last, added, others, progress), warnings };
  throw new Error([`${assets[0].path}: it has no clip that moves`, ...assets[0].warnings.slice(0, 1)].join("; "));
}
