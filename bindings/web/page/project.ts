// What the page and its worker say to each other.

/** All that a crowd is made from. */
export interface Project {
  /** By path. */
  files: Map<string, Uint8Array>;
  /** That of the rig file or the baked rig. */
  path: string;
  /** The rig file as it stands in the editor; a baked rig has none. */
  text?: string;
  /** What to call it. */
  name: string;
  /** The asset that has the character, unless that is the built-in one or is baked. */
  body?: string;
  /** What the page wrote the text from, for as long as the user has not changed it. */
  written?: Written;
}

export interface Written {
  /** The assets whose clips were added. */
  clipFiles: string[];
  /** The user's own rig file, if they were added to one. */
  base?: string;
}

/** The user's files. With `addClips`, none is taken for a character. */
export interface Opening {
  kind: "open" | "addClips";
  chosen: Map<string, File>;
  /** What is on the stage. */
  last?: Project;
  /** A rig file of the user's that did not compile, and may have been waiting for these. */
  draft?: Project;
}

export type Request = { kind: "builtIn" } | { kind: "compile"; project: Project } | Opening;

export interface Compiled {
  project: Project;
  baked: Uint8Array;
  warnings: readonly string[];
}

/** A refusal. `draft` is the project if the user can mend its text, and `line` is in that. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly line?: number,
    readonly draft?: Project,
  ) {
    super(message);
  }
}

export type Reply =
  | { kind: "progress"; text: string; share?: number }
  | { kind: "compiled"; compiled: Compiled }
  | { kind: "fault"; message: string; line?: number; draft?: Project };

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
