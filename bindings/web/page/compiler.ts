import { type Compiled, Fault, type Reply, type Request } from "./project.js";

/** Compiles rigs in a worker, so that the crowd walks on meanwhile, and whatever goes wrong leaves it as it was. */
export class Compiler {
  #worker: Worker | undefined;
  #abandon: (() => void) | undefined;

  constructor(private readonly onProgress: (text: string, share?: number) => void) {}

  /** It gives nothing if it is cancelled, or a later request takes its place. */
  compile(request: Request): Promise<Compiled | undefined> {
    this.cancel();
    const worker = (this.#worker ??= new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
    return new Promise((done, fail) => {
      this.#abandon = () => done(undefined);
      const refuse = (fault: Fault): void => {
        fail(fault);
        // It may have run out of memory, which a module never gives back.
        this.cancel();
      };
      worker.onerror = (event) => refuse(new Fault(event.message || "the compiler could not be started"));
      worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
        if (reply.kind === "progress") return this.onProgress(reply.text, reply.share);
        if (reply.kind === "fault") return refuse(new Fault(reply.message, reply.line, reply.draft));
        this.#abandon = undefined;
        done(reply.compiled);
      };
      worker.postMessage(request);
    });
  }

  cancel(): void {
    if (!this.#abandon || !this.#worker) return;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#abandon();
    this.#worker = this.#abandon = undefined;
  }
}
