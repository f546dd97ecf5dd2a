import type { Object3D } from "three";
import { Rig } from "throng";
import { Controls } from "./controls.js";
import { byId, counted, element } from "./dom.js";
import { Inspector } from "./inspector.js";
import { disposeMaterials, readMaterials } from "./materials.js";
import { showBusy, showFault } from "./notices.js";
import type { Compiled, Project } from "./project.js";
import { Stage } from "./stage.js";
import { Timings } from "./timings.js";
import { Troupe } from "./troupe.js";
import { Workbench } from "./workbench.js";

const COUNTS = [1, 10, 30, 100, 300, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000];
/** A longer frame, such as the first after a hidden tab, counts as this many seconds. */
const LONGEST_STEP = 0.1;

/** What is on the stage, with what it was made from. */
interface Shown {
  project: Project;
  troupe: Troupe;
  materials: Object3D | undefined;
}

const isChecked = (id: string): boolean => byId<HTMLInputElement>(id).checked;

/** The page: it keeps a crowd on the stage, with its controls and its figures. */
export class App {
  readonly #timings = new Timings();
  readonly #inspector = new Inspector();
  readonly #controls = new Controls(() =>
    this.#shown && isChecked("only-picked") ? this.#inspector.character(this.#shown.troupe.crowd) : undefined,
  );
  readonly #stage = new Stage(byId("view"), (ray) => {
    const row = this.#shown && ray.intersectObject(this.#shown.troupe.mesh)[0]?.instanceId;
    if (row !== undefined) this.#inspector.pick(row);
  });
  readonly #slider = byId<HTMLInputElement>("count");
  #shown: Shown | undefined;
  #lastFrame = performance.now();

  /** `count` is about how many characters to start with. */
  constructor(count: number) {
    this.#slider.max = String(COUNTS.length - 1);
    this.#slider.valueAsNumber = Math.max(
      0,
      COUNTS.findLastIndex((known) => known <= count),
    );
    this.#slider.oninput = () => this.#resize();
    byId("pause").onclick = () => (byId("pause").ariaPressed = String(!this.#isPaused));
    new Workbench(async (compiled, isEdit) => {
      showBusy("Making the crowd");
      this.#show(await this.#prepare(compiled, isEdit), compiled.warnings, isEdit);
    });
    requestAnimationFrame(this.#frame);
  }

  get #isPaused(): boolean {
    return byId("pause").ariaPressed === "true";
  }

  get #count(): number {
    return COUNTS[this.#slider.valueAsNumber];
  }

  async #prepare({ project, baked }: Compiled, isEdit: boolean): Promise<Shown> {
    const last = this.#shown;
    const materials =
      isEdit && last && last.project.body === project.body ? last.materials : await readMaterials(project);
    const troupe = new Troupe(await Rig.fromBaked(baked), materials, project.body === undefined);
    await troupe.mesh.ready;
    return { project, troupe, materials };
  }

  #show(next: Shown, warnings: readonly string[], isEdit: boolean): void {
    const [last, { project, troupe }] = [this.#shown, next];
    try {
      troupe.resize(this.#count);
      if (isEdit && last) troupe.rings.continueFrom(last.troupe.rings);
      if (isEdit) this.#controls.catchUp(troupe.crowd);
      // A crowd that is too large for the memory fails here, while the last one is still there.
      troupe.mesh.update(0, this.#stage.camera);
    } catch (cause) {
      this.#discard(next, last);
      throw cause;
    }
    this.#shown = next;
    if (last) this.#discard(last, next);
    this.#stage.scene.add(troupe.mesh);
    if (!isEdit) this.#controls.forget();
    this.#controls.show(troupe.crowd);
    this.#resize();

    const { joints, clips, layers } = troupe.rig;
    const states = layers.reduce((sum, layer) => sum + layer.states.length, 0);
    const facts = [counted(joints.length, "joint"), counted(clips.length, "clip"), counted(states, "state")];
    byId("source-name").textContent = project.name;
    byId("source-facts").textContent = facts.join(" · ");
    byId("warnings").hidden = warnings.length === 0;
    // A mesh or a file that is missing needs its reason in sight.
    byId<HTMLDetailsElement>("warnings").open = warnings.some((warning) => warning.includes("was left out"));
    byId("warnings-title").textContent = counted(warnings.length, "warning");
    byId("warnings-list").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
  }

  /** Frees one, but for what it shares with `kept`. */
  #discard({ troupe, materials }: Shown, kept: Shown | undefined): void {
    troupe.dispose();
    if (materials !== kept?.materials) disposeMaterials(materials);
  }

  #resize(): void {
    if (!this.#shown) return;
    const { troupe } = this.#shown;
    const had = troupe.crowd.size;
    try {
      troupe.resize(this.#count);
      this.#controls.catchUp(troupe.crowd, troupe.crowd.characters().subarray(had));
    } catch (cause) {
      showFault(cause);
    }
    this.#inspector.fit(troupe.crowd);
    byId("count-text").textContent = this.#slider.ariaValueText = troupe.crowd.size.toLocaleString("en");
  }

  readonly #frame = (now: number): void => {
    requestAnimationFrame(this.#frame);
    const dt = this.#isPaused ? 0 : Math.max(0, Math.min((now - this.#lastFrame) / 1e3, LONGEST_STEP));
    this.#lastFrame = now;
    this.#stage.aim();
    try {
      if (this.#shown) this.#animate(this.#shown.troupe, dt);
    } catch (cause) {
      showFault(cause);
    }
    this.#stage.render();
  };

  #animate(troupe: Troupe, dt: number): void {
    const { crowd, mesh, rings } = troupe;
    if (dt > 0) rings.steer();
    const start = performance.now();
    mesh.update(dt, this.#stage.camera);
    const took = performance.now() - start;
    this.#timings.add(crowd.stats(), took, crowd.size);
    this.#inspector.show(crowd, dt);
    this.#stage.mark(troupe.placeOf(this.#inspector.row), isChecked("follow"));
  }
}
