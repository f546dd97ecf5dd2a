import { Compiler } from "./compiler.js";
import { byId } from "./dom.js";
import { type Chosen, onDrop, onPick } from "./drops.js";
import { Editor } from "./editor.js";
import { hideBusy, hideFault, showBusy, showFault } from "./notices.js";
import { type Compiled, Fault, type Opening, type Project, type Request } from "./project.js";

/** Puts a rig on the stage, or throws and leaves it as it was. `isEdit` says that it is the last one, changed. */
type Show = (compiled: Compiled, isEdit: boolean) => Promise<void>;

/** Takes the user's files and edits to the compiler, one after another, and sees that no text of theirs is lost. */
export class Workbench {
  readonly #compiler = new Compiler(showBusy);
  readonly #editor = new Editor((text) => this.#edit(text));
  /** What is on the stage. */
  #shown: Project | undefined;
  /** The user's rig file that is in the editor, if it has yet to compile. */
  #draft: Project | undefined;
  /** What was there before the last files were opened, with the editor's text, which may not have compiled. */
  #before: { project: Project; text: string } | undefined;
  /** The first is under way. */
  #jobs: { isEdit: boolean; run: () => Promise<void> }[] = [];

  constructor(private readonly show: Show) {
    const take = (kind: Opening["kind"]) => (chosen: Chosen) =>
      this.#open(() => ({ kind, chosen, last: this.#shown, draft: this.#draft }));
    onPick("open", "open-input", take("open"));
    onPick("add-clips", "clips-input", take("addClips"));
    onDrop((chosen) => chosen.then(take("open"), showFault));
    byId("reset").onclick = () => this.#open(() => ({ kind: "builtIn" }));
    byId("undo").onclick = () => this.#undo();
    byId("dismiss").onclick = hideFault;
    byId("cancel").hidden = false;
    byId("cancel").onclick = () => {
      this.#jobs.splice(1);
      this.#compiler.cancel();
    };
    this.#open(() => ({ kind: "builtIn" }));
  }

  /** `request` is asked when its turn comes, so that it is of what is on the stage by then. */
  #open(request: () => Request, typed?: string): void {
    this.#editor.flush();
    hideFault();
    this.#queue(false, async () => {
      try {
        const compiled = await this.#compiler.compile(request());
        if (!compiled) return;
        await this.show(compiled, false);
        this.#remember();
        [this.#shown, this.#draft] = [compiled.project, undefined];
        this.#editor.open(compiled.project.text === undefined ? undefined : (typed ?? compiled.project.text));
        if (typed !== undefined && compiled.project.text !== undefined && typed !== compiled.project.text)
          this.#edit(typed);
      } catch (cause) {
        showFault(cause);
        if (!(cause instanceof Fault) || !cause.draft) return;
        this.#remember();
        this.#draft = cause.draft;
        this.#editor.open(cause.draft.text);
        this.#editor.judge(cause);
      }
    });
  }

  #edit(text: string): void {
    // An earlier edit is of no more use.
    if (this.#jobs.every(({ isEdit }) => isEdit)) {
      this.#jobs.splice(1);
      this.#compiler.cancel();
    }
    this.#queue(true, async () => {
      const edited = this.#draft ?? this.#shown;
      if (!edited) return;
      if (this.#draft) this.#draft.text = text;
      try {
        const compiled = await this.#compiler.compile({
          kind: "compile",
          project: { ...edited, text, written: undefined },
        });
        if (!compiled) return this.#editor.judge(new Fault("This text has not been compiled."), false);
        await this.show(compiled, !this.#draft);
        [this.#shown, this.#draft] = [compiled.project, undefined];
        this.#editor.judge();
        hideFault();
      } catch (cause) {
        this.#editor.judge(cause instanceof Fault ? cause : new Fault(String(cause)));
      }
    });
  }

  #remember(): void {
    // With a draft in the editor, what was there before is already kept.
    if (!this.#shown || this.#draft) return;
    this.#before = { project: this.#shown, text: this.#editor.text };
    byId("undo").hidden = false;
  }

  #undo(): void {
    const before = this.#before;
    if (before) this.#open(() => ({ kind: "compile", project: before.project }), before.text);
  }

  #queue(isEdit: boolean, run: () => Promise<void>): void {
    this.#jobs.push({ isEdit, run });
    this.#editor.lock(this.#jobs.some((job) => !job.isEdit));
    if (this.#jobs.length === 1) void this.#work();
  }

  async #work(): Promise<void> {
    while (this.#jobs.length > 0) {
      showBusy("Starting the compiler");
      await this.#jobs[0].run();
      this.#jobs.shift();
      this.#editor.lock(this.#jobs.some((job) => !job.isEdit));
    }
    hideBusy();
  }
}
