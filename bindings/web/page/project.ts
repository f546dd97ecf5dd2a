// What the page and its worker say to each other.

/** All that a crowd is made from. */
export interface Project {
  /** Every file so far, by path. */
  files: Map<string, Uint8Array>;
  /** That of the rig file or the baked rig. */
  path: string;
  /** The rig file as it stands in the editor; a baked rig has none. */
  text?: string;
  /** What to call it. */
  name: string;
  /** The asset that has the character, unless that is the built-in one or is baked. */
  body?: string;
  /** The assets whose clips were added to it. */
  clipFiles: string[];
}

/** `open` makes a project of some files, `addClips` plays theirs on a project's body, and `edit` changes its text. */
export type Request =
  | { kind: "builtIn" }
  | { kind: "open" | "addClips"; project: Project; chosen: Map<string, File> }
  | { kind: "edit"; project: Project; text: string };

export interface Compiled {
  project: Project;
  baked: Uint8Array;
  warnings: readonly string[];
}

/** A refusal. `line` is in the project's rig file. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

export type Reply =
  | { kind: "progress"; text: string; share?: number }
  | { kind: "compiled"; compiled: Compiled }
  | { kind: "fault"; message: string; line?: number };

/** The last part of a path. */
export function fileName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/** The path that a file means by `named`. */
export function besideFile(file: string, named: string): string {
  const parts: string[] = file.split("/").slice(0, -1);
  for (const part of named.split(/[/\\]/)) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}
