// The manual's examples, run on the packed package in a project outside the repository.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { build, createServer, preview } from "vite";
import { LOOPBACK, launch, open, picturePath } from "./browser.js";
import { inRepository } from "./common.js";

const examples = (page) =>
  [...readFileSync(inRepository(page), "utf8").matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
const [inThree, inNode] = examples("docs/web.md");

const root = mkdtempSync(join(tmpdir(), "throng-"));
after(() => rmSync(root, { recursive: true }));
const run = (program, words, cwd = root) =>
  execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
const packed = run("npm", ["pack", "--ignore-scripts", "--pack-destination", root], inRepository("bindings/web"));
run("tar", ["-xf", packed]);
mkdirSync(join(root, "node_modules/@types"), { recursive: true });
renameSync(join(root, "package"), join(root, "node_modules/throng"));
for (const name of ["three", "@types/three"]) {
  symlinkSync(inRepository(`bindings/web/node_modules/${name}`), join(root, "node_modules", name));
}
writeFileSync(join(root, "package.json"), `{ "type": "module" }`);
writeFileSync(
  join(root, "index.html"),
  `<link rel="icon" href="data:," /><script type="module" src="main.ts"></script>`,
);
writeFileSync(join(root, "main.ts"), inThree);
writeFileSync(join(root, "library.ts"), inNode);

test("the examples run in Node", () => {
  const printed = (code) => run(process.execPath, ["--input-type=module", "--eval", code]);
  assert.match(printed(inNode), /^\d{6,} \d+$/);
  assert.match(printed(examples("bindings/web/README.md")[0]), /^Float32Array\(6360000\)/);
});

test("its types are whole, and the examples fit them", () => {
  const flags =
    "--noEmit --strict --noImplicitAny false --target es2022 --module nodenext --lib es2022,dom --types three";
  const check = () =>
    run(process.execPath, [
      inRepository("bindings/web/node_modules/typescript/bin/tsc"),
      ...flags.split(" "),
      "main.ts",
      "library.ts",
    ]);
  assert.equal(check(), "");
});

test("the three.js example shows a crowd, in Vite's server and when built", async () => {
  const options = { root, logLevel: "error", server: LOOPBACK, preview: LOOPBACK };
  await build(options);
  const [browser, servers] = [await launch(), [await (await createServer(options)).listen(), await preview(options)]];
  try {
    for (const server of servers) {
      const { page, errors } = await open(browser, server.resolvedUrls.local[0]);
      await page.locator("canvas").waitFor();
      // The canvas holds its picture only until the end of the frame that drew it.
      const litPixels = () => {
        const copy = new OffscreenCanvas(200, 100).getContext("2d");
        copy.drawImage(document.querySelector("canvas"), 0, 0, 200, 100);
        return copy.getImageData(0, 0, 200, 100).data.filter((red, at) => at % 4 === 0 && red > 60).length > 500;
      };
      await page.waitForFunction(litPixels, undefined, { polling: "raf" });
      await page.screenshot({ path: picturePath("example") });
      assert.deepEqual(errors, []);
      await page.close();
    }
  } finally {
    await Promise.all([browser, ...servers].map((running) => running.close()));
  }
});
