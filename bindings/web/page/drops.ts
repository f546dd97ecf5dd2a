// Files from the user: picked, or dropped with any folders.

import { byId } from "./dom.js";

/** The most files in one drop. A home folder that slips from the hand is refused at once. */
const MOST_FILES = 2_000;

/** By path. */
export type Chosen = Map<string, File>;

async function gather(entry: FileSystemEntry, into: Chosen): Promise<void> {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) {
    if (into.size === MOST_FILES) throw new Error(`${entry.fullPath.slice(1)}: a drop can have ${MOST_FILES} files`);
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    into.set(entry.fullPath.slice(1), file);
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (some.length === 0) return;
    for (const child of some) await gather(child, into);
  }
}

async function dropped({ items, files }: DataTransfer): Promise<Chosen> {
  // Both lists are emptied as soon as the event is over.
  const folders = [...items].map((item) => item.webkitGetAsEntry()).filter((entry) => entry?.isDirectory);
  const chosen = byName([...files].filter(({ name }) => !folders.some((folder) => folder?.name === name)));
  for (const folder of folders) if (folder) await gather(folder, chosen);
  return chosen;
}

function byName(files: File[]): Chosen {
  return new Map(files.map((file) => [file.name, file]));
}

export function onDrop(take: (chosen: Promise<Chosen>) => void): void {
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    byId("drop").hidden = false;
  });
  addEventListener("dragleave", (event) => (byId("drop").hidden ||= event.relatedTarget === null));
  addEventListener("drop", (event) => {
    byId("drop").hidden = true;
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    take(dropped(event.dataTransfer));
  });
}

/** Has a button open the picker of a file input. */
export function onPick(button: string, input: string, take: (chosen: Chosen) => void): void {
  const field = byId<HTMLInputElement>(input);
  byId(button).onclick = () => field.click();
  field.onchange = () => {
    const chosen = byName([...(field.files ?? [])]);
    // Or the same file, mended and picked again, would raise no event.
    field.value = "";
    if (chosen.size > 0) take(chosen);
  };
}
