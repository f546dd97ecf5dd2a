// Builds the package into dist/: the two WebAssembly modules, the JavaScript that loads them, and the TypeScript.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const TARGET = "wasm32-unknown-unknown";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** What a program prints, or nothing if it is not there. */
const ask = (program, ...words) => spawnSync(program, words, { encoding: "utf8" }).stdout?.trim() ?? "";

async function run(program, ...words) {
  const [status] = await once(spawn(program, words, { stdio: "inherit" }), "close");
  if (status !== 0) throw new Error(`${program} ${words.join(" ")} failed`);
}

if (!existsSync(ask("rustc", "--print", "target-libdir", "--target", TARGET))) {
  console.error(`This needs Rust with its WebAssembly target: run \`rustup target add ${TARGET}\`.`);
  process.exit(1);
}
const hasClang = ask("clang", "--print-targets").includes("wasm32");
if (!hasClang) {
  console.warn("There is no clang for WebAssembly, so this build will read FBX and meshopt files only when baked.");
}

const modules = [
  { name: "runtime", profile: "release", feature: "runtime" },
  { name: "compiler", profile: "small", feature: hasClang ? "c-importers" : "compiler" },
];
const built = JSON.parse(ask("cargo", "metadata", "--no-deps", "--format-version", "1")).target_directory;
const cargo = (...words) => run("cargo", "build", "--package", ...words);
// Each takes just one core for most of its time.
const builds = modules.map(({ profile, feature }) =>
  cargo("throng-web", "--target", TARGET, "--profile", profile, "--features", feature),
);
await Promise.all([...builds, cargo("throng-web-glue")]);
for (const { name, profile } of modules) {
  const module = join(built, TARGET, profile, "throng_web.wasm");
  await run(join(built, "debug", "throng-web-glue"), module, "src/module", name);
}

rmSync("dist", { recursive: true, force: true });
await run(process.execPath, "node_modules/typescript/bin/tsc");
cpSync("src/module", "dist/module", { recursive: true });
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) cpSync(join("../..", licence), join("dist", licence));
