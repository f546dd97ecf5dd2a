// Where the two WebAssembly modules come from. Each is loaded when it is first needed.

/** A module's address, its bytes, or the module itself. */
export type ModuleSource = URL | string | BufferSource | WebAssembly.Module;

/** Where a host keeps the modules, if not beside the package's JavaScript. */
export interface ModuleSources {
  /** `throng/runtime.wasm`, which loads baked rigs and makes frames. */
  runtime?: ModuleSource;
  /** `throng/compiler.wasm`, which reads assets and rig files. */
  compiler?: ModuleSource;
}

const sources: ModuleSources = {};

/** Says where the modules are, for a bundler that does not find them. Call it before any rig is loaded. */
export function locateModules(given: ModuleSources): void {
  Object.assign(sources, given);
}

async function read(source: ModuleSource): Promise<ModuleSource | Response> {
  if (!(source instanceof URL) || source.protocol !== "file:") return source;
  // Node cannot fetch a file. Unlike an import, this way to its modules does not trouble a bundler.
  return process.getBuiltinModule("node:fs").readFileSync(source);
}

/**
 * A function that instantiates a module once, or again after a failure.
 * @internal
 */
export function loader<T>(
  name: keyof ModuleSources,
  address: () => URL,
  instantiate: (options: { module_or_path: ModuleSource | Response }) => Promise<T>,
): () => Promise<T> {
  let loading: Promise<T> | undefined;
  const load = async (): Promise<T> => instantiate({ module_or_path: await read(sources[name] ?? address()) });
  return () =>
    (loading ??= load().catch((cause: unknown) => {
      loading = undefined;
      throw new Error(`throng's ${name} module cannot be loaded: ${String(cause)}`, { cause });
    }));
}
