import { byId, element } from "./dom.js";
import type { Fault } from "./project.js";

/** How long typing has to pause before the rig is compiled. */
const PAUSE_MS = 400;

/** The rig file's text, with its lines numbered and any fault at its line. */
export class Editor {
  readonly #text = byId<HTMLTextAreaElement>("text");
  #wrongLine: number | undefined;
  #waiting: number | undefined;
  #hasText = false;

  constructor(private readonly onEdit: (text: string) => void) {
    byId("edit").onclick = () => this.#reveal(Boolean(byId("editor").hidden));
    byId("close-editor").onclick = () => this.#reveal(false);
    byId("editor").onkeydown = ({ key }) => void (key === "Escape" && this.#reveal(false));
    this.#text.onscroll = () => this.#number();
    new ResizeObserver(() => this.#number()).observe(this.#text);
    this.#text.oninput = () => {
      this.#number();
      clearTimeout(this.#waiting);
      this.#waiting = window.setTimeout(() => this.flush(), PAUSE_MS);
    };
  }

  get text(): string {
    return this.#text.value;
  }

  /** Hands on any edit that is waiting for a pause. */
  flush(): void {
    if (this.#waiting === undefined) return;
    clearTimeout(this.#waiting);
    this.#waiting = undefined;
    this.onEdit(this.text);
  }

  /** It is locked while files are opened, as they will replace its text. */
  lock(isLocked: boolean): void {
    this.#text.readOnly = isLocked || !this.#hasText;
  }

  /** A baked rig has no text. */
  open(text: string | undefined): void {
    this.#hasText = text !== undefined;
    this.#text.value = text ?? "// A baked rig has no text to edit.";
    this.#text.setSelectionRange(0, 0);
    this.judge();
  }

  /** Says how the last edit went. */
  judge(fault?: Fault, isWrong = fault !== undefined): void {
    const line = (this.#wrongLine = fault?.line);
    const verdict = byId("verdict");
    verdict.classList.toggle("wrong", isWrong);
    verdict.replaceChildren(fault?.message ?? "The crowd plays this rig.");
    if (line) verdict.prepend(element("button", { type: "button", onclick: () => this.#goTo(line) }, `Line ${line}`));
    this.#text.ariaInvalid = String(isWrong);
    this.#number();
  }

  #reveal(isShown: boolean): void {
    byId("editor").hidden = !isShown;
    byId("edit").ariaExpanded = String(isShown);
    (isShown ? this.#text : byId("edit")).focus();
  }

  get #lineHeight(): number {
    return parseFloat(getComputedStyle(this.#text).lineHeight);
  }

  #goTo(line: number): void {
    const lines = this.#text.value.split("\n", line);
    const end = lines.join("\n").length;
    this.#text.focus();
    this.#text.setSelectionRange(end - lines[lines.length - 1].trimStart().length, end);
    this.#text.scrollTop = line * this.#lineHeight - this.#text.clientHeight / 2;
  }

  /** Numbers the lines that are in sight. */
  #number(): void {
    const { scrollTop, clientHeight, value } = this.#text;
    const height = this.#lineHeight;
    const first = Math.max(0, Math.floor(scrollTop / height) - 1);
    const end = Math.min(value.split("\n").length, first + Math.ceil(clientHeight / height) + 2);
    const lines = Array.from({ length: end - first }, (_, index) => first + index + 1);
    const gutter = byId("gutter");
    gutter.replaceChildren(
      ...lines.map((line) => element("div", { className: line === this.#wrongLine ? "wrong" : "" }, `${line}`)),
    );
    gutter.style.translate = `0 ${first * height - scrollTop}px`;
  }
}
