import { App } from "./app.js";
import { hideBusy, showFault } from "./notices.js";

/** The address can ask for a count, as in `?characters=20000`. */
const asked = Number(new URLSearchParams(location.search).get("characters"));
const isPhone = matchMedia("(pointer: coarse)").matches;
const hasGpu = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true }) !== null;

try {
  new App(asked || (isPhone || !hasGpu ? 1_000 : 5_000));
} catch (cause) {
  hideBusy();
  showFault(`This page needs WebGL 2. ${String(cause)}`);
}
