import type { Stats } from "throng";
import { byId, counted, element } from "./dom.js";

/** `the rest` is choosing levels of detail, and listing what to draw. */
const COLOURS = {
  parameters: "#f3d27a",
  time: "#ffb45e",
  sampling: "#ef7a55",
  blending: "#c779c0",
  hierarchy: "#5fb8d0",
  "the rest": "#70737f",
};
const SHOWN_EVERY_MS = 500;

/** The mean time of each phase, as a browser's clock is too coarse for one frame's. */
export class Timings {
  #sums: Record<string, number> = {};
  #frames = 0;
  #since = performance.now();

  /** `total` is the milliseconds of the whole update, for `size` characters. */
  add({ seconds, posed }: Stats, total: number, size: number): void {
    let rest = total;
    for (const [phase, time] of Object.entries(seconds)) {
      this.#sums[phase] = (this.#sums[phase] ?? 0) + 1e3 * time;
      rest -= 1e3 * time;
    }
    this.#sums["the rest"] = (this.#sums["the rest"] ?? 0) + rest;
    this.#frames++;
    const elapsed = performance.now() - this.#since;
    if (elapsed < SHOWN_EVERY_MS) return;
    this.#show(elapsed, size, posed);
    [this.#sums, this.#frames, this.#since] = [{}, 0, performance.now()];
  }

  #show(elapsed: number, size: number, posed: number): void {
    const phases = Object.entries(COLOURS).map(([name, colour]) => {
      const time = Math.max(0, this.#sums[name] / this.#frames);
      const [bar, entry] = [element("span"), element("div", {}, element("dt", {}, name))];
      entry.append(element("dd", {}, `${time.toFixed(2)} ms`));
      bar.style.flexGrow = String(1_000 * time);
      for (const part of [bar, entry]) part.style.setProperty("--colour", colour);
      return { time, bar, entry };
    });
    const total = phases.reduce((sum, { time }) => sum + time, 0);
    byId("phase-bar").replaceChildren(...phases.map(({ bar }) => bar));
    byId("phases").replaceChildren(...phases.map(({ entry }) => entry));
    byId("frame-time").textContent = `${total.toFixed(1)} ms`;
    byId("frame-each").textContent = `for ${size.toLocaleString("en")} · ${counted(posed, "new pose")}`;
    byId("frame-rate").textContent = `${Number(((1e3 * this.#frames) / elapsed).toPrecision(2))} fps`;
  }
}
