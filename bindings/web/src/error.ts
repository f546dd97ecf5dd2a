/** What kind of thing went wrong. `stale` is a character that was despawned, or an object that was freed. */
export type ErrorKind =
  "io" | "invalid" | "unsupported" | "limit" | "unknownName" | "wrongType" | "stale" | "mismatch" | "bufferSize";

/** A refusal, which has changed nothing. Its message names the file, the place and the cause. */
export class ThrongError extends Error {
  override readonly name = "ThrongError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** The file at fault. */
    readonly file?: string,
    /** The line at fault, counted from 1. */
    readonly line?: number,
  ) {
    super(message);
  }
}
