import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A path from the repository's root. */
export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const frozen = (name) => readFileSync(inRepository(`tests/frozen/${name}`));
export const frozenFiles = () => ({ "rig.ron": frozen("rig.ron"), "figure.gltf": frozen("figure.gltf") });

/** The options of a test that reads real files. */
export const REAL = { skip: !process.env.THRONG_ASSETS && "THRONG_ASSETS does not name the folder of real files" };
export const assetPath = (path) => join(process.env.THRONG_ASSETS, path);
export const asset = (path) => readFileSync(assetPath(path));

/** What `assert.throws` expects of a refusal. */
export const refusal = (kind, message) => ({ name: "ThrongError", kind, message });

export const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
