// What is being done, and what went wrong.

import { byId } from "./dom.js";

/** Work that is over sooner shows nothing, so that nothing flickers. */
const PATIENCE_MS = 200;
let waiting: number | undefined;

/** `share` is how much of it is done, if that is known. */
export function showBusy(text: string, share?: number): void {
  byId("busy-text").textContent = text;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId<HTMLProgressElement>("progress").value = share;
  waiting ??= window.setTimeout(() => (byId("busy").hidden = false), PATIENCE_MS);
  document.body.ariaBusy = "true";
}

export function hideBusy(): void {
  clearTimeout(waiting);
  waiting = undefined;
  byId("busy").hidden = true;
  document.body.ariaBusy = "false";
}

export function showFault(cause: unknown): void {
  byId("fault").hidden = false;
  byId("fault-text").textContent = cause instanceof Error ? cause.message : String(cause);
}

export function hideFault(): void {
  byId("fault").hidden = true;
}
