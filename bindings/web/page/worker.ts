// Reads the user's files, works out what they are, and compiles them to a baked rig.

import { ThrongError, bake, describeAsset } from "throng";
import { type Project, type Reply, type Request, besideFile, fileName } from "./project.js";
import { type Asset, builtInText, textForClips } from "./rig-text.js";

declare const FileReaderSync: new () => { readAsText(blob: Blob): string };

const ASSET = /\.(glb|gltf|fbx|bvh|vrm|vrma)$/i;
const RIG_FILE = /\.(ron|json)$/i;
const NAMES_OTHERS = /\.(gltf|ron|json)$/i;
const BAKED = /\.throng$/i;
/** That of a rig file that the page wrote. */
const OWN_PATH = "rig.ron";
const BUILT_IN = "The built-in character";
/** The module has 4 GB, for the files and all that it makes of them. */
const MOST_BYTES = 2 ** 30;

const reply = (message: Reply): void => postMessage(message);
const progress = (text: string, share?: number): void => reply({ kind: "progress", text, share });
const textOf = (bytes: Uint8Array): string => new FileReaderSync().readAsText(new Blob([bytes.slice()]));

async function read(chosen: Map<string, File>): Promise<Map<string, Uint8Array>> {
  const total = [...chosen.values()].reduce((sum, file) => sum + file.size, 0);
  if (total > MOST_BYTES)
    throw new Error(`${[...chosen.keys()][0]}: a drop can have 1 GiB, and this has ${total} bytes`);
  const files = new Map<string, Uint8Array>();
  let done = 0;
  for (const [path, file] of chosen) {
    progress(`Reading ${path}`, done / (total || 1));
    files.set(path, new Uint8Array(await file.arrayBuffer()));
    done += file.size;
  }
  return files;
}

/** A picker gives files without their folders. So a path in `text` that leads nowhere gets the file of its name. */
function findByName(files: Map<string, Uint8Array>, path: string, text: string, depth = 0): void {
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

/** What each of some assets has. */
async function describeAll(files: Project["files"], paths: string[]): Promise<Asset[]> {
  const assets: Asset[] = [];
  for (const path of paths) {
    progress(`Reading ${path}`, paths.length > 1 ? assets.length / paths.length : undefined);
    assets.push({ path, ...(await describeAsset(path, files)) });
  }
  return assets;
}

/** A body, and files of clips for it. With no body it is the built-in one. */
async function projectOf(files: Project["files"], body: Asset | undefined, others: Asset[]): Promise<Project> {
  progress("Looking at the clips");
  const [text, clipFiles] = [await textForClips(files, body, others), others.map(({ path }) => path)];
  return { files, path: OWN_PATH, text, name: body ? fileName(body.path) : BUILT_IN, clipFiles };
}

async function take(kind: "open" | "addClips", last: Project, chosen: Map<string, File>): Promise<Project> {
  const added = await read(chosen);
  // Other paths to a file that is replaced would still lead to the old one.
  const replaced = new Set([...added.keys()].map((path) => last.files.get(path)));
  const files = new Map([...[...last.files].filter(([, bytes]) => !replaced.has(bytes)), ...added]);
  const named = (pattern: RegExp): string[] => [...added.keys()].filter((path) => pattern.test(path)).sort();
  const texts = (pattern: RegExp): Map<string, string> =>
    new Map([...added].filter(([path]) => pattern.test(path)).map(([path, bytes]) => [path, textOf(bytes)]));
  for (const [path, text] of texts(NAMES_OTHERS)) findByName(files, path, text);

  const rigFiles = texts(RIG_FILE);
  const rig = mainRigFile(rigFiles, named(ASSET).length > 0) ?? named(BAKED).at(0);
  if (kind === "open" && rig) return { files, path: rig, text: rigFiles.get(rig), name: fileName(rig), clipFiles: [] };

  // With no name that says what it is, throng goes by the content, or says why it cannot.
  const assets = await describeAll(files, named(ASSET).length > 0 ? named(ASSET) : named(/./).slice(0, 1));
  if (assets.length === 0) throw new Error("there is no file in that folder");
  const moves = ({ clips }: Asset): boolean => clips.some((clip) => clip.moves);
  const bodies = assets.filter(({ meshes }) => meshes.length > 0);
  // A skeleton alone is a body too, if its clips fit no humanoid.
  const found = bodies.find((asset) => !moves(asset)) ?? bodies.at(0) ?? assets.find(({ humanoid }) => !humanoid);
  const body = kind === "open" ? found : undefined;
  const others = assets.filter((asset) => asset !== body && moves(asset));
  if (body) return projectOf(files, body, others);
  if (others.length === 0)
    throw new Error([`${assets[0].path}: it has no clip that moves`, ...assets[0].warnings.slice(0, 1)].join("; "));
  if (last.text === undefined) throw new Error(`${last.path}: a baked rig cannot be given clips; open its character`);
  const [lastBody] = await describeAll(files, last.body === undefined ? [] : [last.body]);
  const earlier = await describeAll(
    files,
    last.clipFiles.filter((path) => !added.has(path)),
  );
  return projectOf(files, lastBody, [...others, ...earlier]);
}

function builtIn(): Project {
  return { files: new Map(), path: OWN_PATH, text: builtInText(), name: BUILT_IN, clipFiles: [] };
}

onmessage = async ({ data: request }: MessageEvent<Request>) => {
  let project: Project | undefined;
  try {
    if (request.kind === "builtIn") project = builtIn();
    else if (request.kind === "edit") project = { ...request.project, text: request.text };
    else project = await take(request.kind, request.project, request.chosen);
    const { files, path, text } = project;
    if (text !== undefined) findByName(files, path, text);
    progress("Compiling the rig");
    const edited = new Map<string, Uint8Array | string>(files);
    const { bytes: baked, warnings, asset } = await bake(path, text === undefined ? files : edited.set(path, text));
    const body = asset && besideFile("", asset);
    project.body = body !== undefined && files.has(body) ? body : undefined;
    reply({ kind: "compiled", compiled: { project, baked, warnings } });
  } catch (cause) {
    const line = cause instanceof ThrongError && cause.file === project?.path ? cause.line : undefined;
    let message = cause instanceof Error ? cause.message : String(cause);
    // The user has not seen a rig file that was written for their files, so the fault is told of those.
    if (line && "chosen" in request && !request.chosen.has(OWN_PATH) && project?.path === OWN_PATH) {
      message = `${[...request.chosen.keys()].slice(0, 3).join(", ")}: ${message.replace(/^\S+ /, "")}`;
    }
    reply({ kind: "fault", message, line });
  }
};
