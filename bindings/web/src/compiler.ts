// The compiler module. Each call has a new instance of it, so its memory is given back, and no file can harm a crowd.

import { type Bytes, bytes, text, wrongType } from "./arguments.js";
import { ThrongError } from "./error.js";
import instantiate, * as wasm from "./module/compiler.js";
import { loader } from "./modules.js";

/** Files by path, with `/` between folders. A rig file or a glTF finds those that it names here, and nowhere else. */
export type Files = Readonly<Record<string, Bytes | string>> | ReadonlyMap<string, Bytes | string>;

/** What an asset has. */
export interface AssetInfo {
  /** Each with its name in a rig file. One that does not move is a still pose. */
  clips: { name: string; moves: boolean }[];
  /** Their names. */
  meshes: string[];
  /** The joint of each part of its body, such as `left_foot`; null if it is no humanoid. */
  humanoid: Record<string, number> | null;
  /** What the importer left out, mended or found odd. */
  warnings: string[];
}

/** A compiled rig, on its way to `Rig.fromBaked`. */
export interface Baked {
  bytes: Uint8Array;
  /** What the importer and the compiler left out, mended or found odd. */
  warnings: string[];
  /** The path of the asset that its rig file names. */
  asset?: string;
}

/** The paths that messages give for bytes that came with none, and for the text of a rig file. */
const [BYTES_PATH, TEXT_PATH] = ["<bytes>", "<text>.ron"];

const loadCompiler = loader("compiler", () => new URL("./module/compiler_bg.wasm", import.meta.url), instantiate);

function entries(files: Files | undefined): [string, Uint8Array][] {
  if (files === undefined) return [];
  if (typeof files !== "object" || !files || ArrayBuffer.isView(files) || files instanceof ArrayBuffer) {
    throw wrongType("files", "an object or a Map with the contents of each path", files);
  }
  const given: [string, Bytes | string][] = files instanceof Map ? [...files] : Object.entries(files);
  const contents = (path: string, file: Bytes | string): Uint8Array =>
    typeof file === "string" ? new TextEncoder().encode(file) : bytes(path, file);
  return given.map(([path, file]) => [text("a path", path), contents(path, file)]);
}

/** Calls `work` with the files, and the path of `source` among them. */
async function withFiles<T>(
  source: Bytes | string,
  files: [string, Uint8Array][],
  work: (files: wasm.Files, path: string) => T,
): Promise<T> {
  const path = typeof source === "string" ? source : BYTES_PATH;
  if (typeof source !== "string") files.push([path, bytes("a file that is given with no path", source)]);
  await loadCompiler();
  try {
    const store = new wasm.Files();
    for (const file of files) store.add(...file);
    return work(store, path);
  } catch (cause) {
    if (!(cause instanceof WebAssembly.RuntimeError)) throw cause;
    throw new ThrongError("limit", `${path}: the compiler ran out of memory, of which it can have 4 GB`, path);
  } finally {
    wasm.__wbg_reset_state();
  }
}

function unpacked({ baked, warnings, asset }: wasm.Compiled): Baked {
  return { bytes: baked, warnings, asset };
}

/**
 * Compiles what `Rig.load` can load, and makes no rig of it: for a worker, or a build step.
 *
 * @param source The bytes of an asset, or the path of any of `files`.
 */
export async function bake(source: Bytes | string, files?: Files): Promise<Baked> {
  return withFiles(source, entries(files), (store, path) => unpacked(wasm.compile(store, path)));
}

/** @internal */
export async function bakeText(rigFile: string, files?: Files): Promise<Baked> {
  return bake(TEXT_PATH, new Map<string, Bytes | string>(entries(files)).set(TEXT_PATH, text("a rig file", rigFile)));
}

/** @internal */
export async function bakeMannequin(body?: Bytes | string, files?: Files): Promise<Baked> {
  const isOwn = body === undefined;
  return withFiles(isOwn ? "@mannequin" : body, entries(files), (store, path) =>
    unpacked(wasm.compile_mannequin(store, isOwn ? undefined : path)),
  );
}

/** Reads a glTF, FBX or BVH file, and compiles none of it: for a tool that writes a rig file. */
export async function describeAsset(source: Bytes | string, files?: Files): Promise<AssetInfo> {
  return JSON.parse(await withFiles(source, entries(files), wasm.describe)) as AssetInfo;
}
