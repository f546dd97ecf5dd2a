// A control for each of a rig's parameters.

import type { Characters, Crowd, Parameter } from "throng";
import { byId, element } from "./dom.js";

const AXES = ["x", "y", "z"];
/** Round a human who is measured in metres. */
const POINT = [-3, 3];

/** The slider's ends: what the graph tells apart, and any value that the rig starts with. */
function span(parameter: Parameter, axis: number): [number, number] {
  const known = parameter.type === "vec3" ? POINT : parameter.ranges[axis];
  const all = [...known, ...(parameter.random ?? []), parameter.default[axis]];
  const [least, most] = [Math.min(...all), Math.max(...all)];
  return [least, most > least ? most : least + 1];
}

/** It differs if an edit has changed what the parameter is or starts as. */
const identity = ({ key, type, default: start, random, choices }: Parameter): string =>
  JSON.stringify([key, type, start, random, choices]);

export class Controls {
  /** What the user has given everyone. It outlasts an edit of the rig, and newcomers get it too. */
  readonly #given = new Map<string, number[]>();

  /** `who` gives those that a control writes to, or nothing for everyone. */
  constructor(private readonly who: () => Characters | undefined) {}

  forget(): void {
    this.#given.clear();
  }

  /** Gives some characters the values that the others were given. */
  catchUp(crowd: Crowd, characters?: Characters): void {
    for (const parameter of crowd.rig.parameters) {
      const values = this.#given.get(identity(parameter));
      if (values) crowd.snap(parameter.key, values, characters);
    }
  }

  show(crowd: Crowd): void {
    // Keys that start with @ and have a / are the rig's own books, as is the seed.
    const shown = crowd.rig.parameters.filter(
      ({ key, type }) => type !== "custom" && !/^@(seed$|last\/|modifiers\/)/.test(key),
    );
    const fire = (key: string): void => crowd.set(key, true, this.who());
    const buttons = shown
      .filter(({ type }) => type === "trigger")
      .map(({ key }) => element("button", { type: "button", onclick: () => fire(key) }, key));
    const rows = shown.filter(({ type }) => type !== "trigger").flatMap((parameter) => this.#rows(crowd, parameter));
    byId("parameters").replaceChildren(...rows, element("div", { className: "buttons" }, ...buttons));
  }

  #rows(crowd: Crowd, parameter: Parameter): HTMLElement[] {
    const { key, type, choices, random } = parameter;
    const given = this.#given.get(identity(parameter));
    const values = [...(given ?? parameter.default)];
    const isVaried = random !== null && !given;
    const write = (axis: number, value: number): void => {
      values[axis] = value;
      const who = this.who();
      if (who === undefined) this.#given.set(identity(parameter), [...values]);
      crowd.set(key, values, who);
    };
    const row = (name: string, ...parts: HTMLElement[]): HTMLElement =>
      element("label", { className: "control" }, element("span", {}, name), ...parts);

    if (type === "bool") {
      const box = element("input", { type: "checkbox", checked: values[0] !== 0 });
      box.onchange = () => write(0, Number(box.checked));
      return [row(key, box)];
    }
    if (type === "int" && choices.length > 0) {
      const options = choices.map((name, value) => new Option(name || String(value), String(value)));
      const list = element("select", {}, ...options, element("option", { value: "", hidden: true }, "varies"));
      list.value = isVaried ? "" : String(values[0]);
      list.onchange = () => write(0, Number(list.value));
      return [row(key, list)];
    }
    return values.map((value, axis) => {
      const [least, most] = span(parameter, axis);
      const step = type === "int" ? 1 : 10 ** Math.floor(Math.log10((most - least) / 20));
      const [min, max] = [Math.floor(least / step + 1e-3), Math.ceil(most / step - 1e-3)].map((end) => `${end * step}`);
      const slider = element("input", { type: "range", min, max, step: String(step), valueAsNumber: value });
      const digits = Math.min(8, Math.max(0, Math.round(-Math.log10(step))));
      const shown = element(
        "span",
        { className: "value", ariaHidden: "true" },
        isVaried ? "varies" : value.toFixed(digits),
      );
      slider.oninput = () => {
        shown.textContent = slider.valueAsNumber.toFixed(digits);
        write(axis, slider.valueAsNumber);
      };
      return row(values.length > 1 ? `${key} ${AXES[axis]}` : key, slider, shown);
    });
  }
}
