import type { Character, Crowd, EventKind } from "throng";
import { byId, element } from "./dom.js";

const EVENTS_KEPT = 6;
const VERBS: Record<EventKind, string> = {
  marker: "marker",
  regionEnter: "enters region",
  regionExit: "leaves region",
  stateEnter: "enters",
  stateExit: "leaves",
  changed: "changes",
  edge: "edge",
};

/** The picked character's states and events. */
export class Inspector {
  readonly #field = byId<HTMLInputElement>("row");
  row = 0;
  #size = 1;
  #seconds = 0;

  constructor() {
    this.#field.oninput = () =>
      this.#field.value !== "" && this.#field.validity.valid && this.#choose(this.#field.valueAsNumber);
    this.#field.onchange = () => this.pick(Math.round(this.#field.valueAsNumber || 0));
  }

  /** It is given a crowd that is new, or has a new size. */
  fit({ size }: Crowd): void {
    this.#size = size;
    this.#field.max = String(size - 1);
    this.pick(this.row);
  }

  pick(row: number): void {
    this.#choose(Math.max(0, Math.min(row, this.#size - 1)));
    this.#field.valueAsNumber = this.row;
  }

  character(crowd: Crowd): Character {
    return crowd.character(this.row) as Character;
  }

  /** Call it after each step of `dt` seconds. */
  show(crowd: Crowd, dt: number): void {
    const character = this.character(crowd);
    const states = crowd.rig.layers.flatMap(({ name }) =>
      crowd.slots(character, name).map(({ state, weight, time: { position, length } }) => {
        const time = length > 0 ? `${position.toFixed(2)} of ${length.toFixed(2)} s, ` : "";
        const item = element("li", {}, element("span", {}, `${name}: ${state}`));
        item.append(element("span", {}, `${time}${Math.round(100 * weight)}%`));
        item.style.setProperty("--phase", `${length > 0 ? (100 * position) / length : 0}%`);
        return item;
      }),
    );
    byId("states").replaceChildren(...states);
    byId("samples").textContent = `plays ${
      crowd
        .samples(character)
        .map(({ clip }) => clip)
        .join(", ") || "no clip"
    }`;

    const log = byId("events");
    this.#seconds += dt;
    for (const { kind, key } of crowd.events(character)) {
      log.prepend(element("li", {}, `${this.#seconds.toFixed(2)} s  ${VERBS[kind]} ${key}`));
    }
    while (log.children.length > EVENTS_KEPT) log.lastChild?.remove();
  }

  #choose(row: number): void {
    this.row = row;
    byId("events").replaceChildren();
  }
}
