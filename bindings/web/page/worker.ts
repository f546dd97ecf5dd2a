// Compiles a project, or the user's files, to a baked rig.

import { ThrongError, bake } from "throng";
import { type Opened, type Progress, builtIn, findByName, open } from "./opening.js";
import { type Compiled, type Project, type Reply, type Request, besideFile } from "./project.js";

const reply = (message: Reply): void => postMessage(message);
const progress: Progress = (text, share) => reply({ kind: "progress", text, share });

async function opened(request: Request): Promise<Opened> {
  if (request.kind === "builtIn") return { project: builtIn() };
  return request.kind === "compile" ? request : open(request, progress);
}

async function compile({ project, warnings: own = [] }: Opened): Promise<Compiled> {
  const { files, path, text } = project;
  if (text !== undefined) findByName(files, path, text);
  progress("Compiling the rig");
  const edited = new Map<string, Uint8Array | string>(files);
  const { bytes: baked, warnings, asset } = await bake(path, text === undefined ? files : edited.set(path, text));
  const named = asset && besideFile("", asset);
  const body = named !== undefined && files.has(named) ? named : undefined;
  return { project: { ...project, body }, baked, warnings: [...own, ...warnings] };
}

function refusal(cause: unknown, request: Request, project: Project | undefined): Reply {
  const line = cause instanceof ThrongError && cause.file === project?.path ? cause.line : undefined;
  const message = cause instanceof Error ? cause.message : String(cause);
  if (!project?.written)
    return { kind: "fault", message, line, draft: project?.text === undefined ? undefined : project };
  // The user has not seen a rig file that was written for their files, so the fault is told of those.
  const names = "chosen" in request ? [...request.chosen.keys()].slice(0, 3).join(", ") : project.name;
  return {
    kind: "fault",
    message: line
      ? `${names}: ${message
          .split(/:\d+:\d+: /)
          .slice(1)
          .join(": ")}`
      : message,
  };
}

onmessage = async ({ data: request }: MessageEvent<Request>) => {
  let found: Opened | undefined;
  try {
    found = await opened(request);
    reply({ kind: "compiled", compiled: await compile(found) });
  } catch (cause) {
    reply(refusal(cause, request, found?.project));
  }
};
