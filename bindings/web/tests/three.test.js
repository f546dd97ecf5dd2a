import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createServer } from "vite";
import { LOOPBACK, launch, open, picturePath } from "./browser.js";
import { REAL, asset, inRepository } from "./common.js";

const root = inRepository("bindings/web");
const optimizeDeps = { noDiscovery: true };
const server = await createServer({ root, logLevel: "error", optimizeDeps, server: { ...LOOPBACK, watch: null } });
await server.listen();
const browser = await launch();
const { page, errors } = await open(browser, `${server.resolvedUrls.local[0]}tests/scenes.html`, {
  deviceScaleFactor: 1,
});
after(() => Promise.all([browser.close(), server.close()]));

async function scene(name, options, picture = name) {
  const result = await page.evaluate(([name, options]) => window.scenes[name](options), [name, options]);
  await page.locator("canvas").screenshot({ path: picturePath(picture) });
  assert.deepEqual(errors.splice(0), []);
  return result;
}

function assertAlike({ covered, wrong }, what = "") {
  assert.ok(covered > 1_000 && wrong <= 0.01 * covered, `${what}: ${wrong} of ${covered} pixels are wrong`);
}

test("a crowd draws what skinning by hand does, with shadows, sizes and chosen meshes, after any upset", async () => {
  const results = Object.entries(await scene("throughUpsets"));
  assert.equal(results.length, 6);
  for (const [upset, result] of results) assertAlike(result, upset);
});

test("a replicated crowd draws the same", async () => assertAlike(await scene("replicated")));

test("levels of detail draw far less and cover as much, a ray finds a row, and nothing is left behind", async () => {
  const { full, reduced } = await scene("withLevels");
  assert.ok(
    full.covered > 1_000 && Math.abs(reduced.covered / full.covered - 1) < 0.1,
    JSON.stringify({ full, reduced }),
  );
  assert.ok(
    reduced.triangles < full.triangles / 4 && reduced.posed < full.posed / 4,
    JSON.stringify({ full, reduced }),
  );
  assert.deepEqual([full.hit, reduced.hit, reduced.kept], [3, 3, full.kept]);
});

/** A real file's bytes, with any buffer beside it put within. */
function whole(path) {
  if (path.endsWith(".glb")) return asset(path);
  const gltf = JSON.parse(asset(path));
  for (const buffer of gltf.buffers) buffer.uri = `data:;base64,${asset(`gltf/${buffer.uri}`).toString("base64")}`;
  return JSON.stringify(gltf);
}

const files = [
  ["gltf/Knight.glb", "Walking_A", false],
  ["gltf/Fox.glb", "Run", false],
  ["gltf/AnimatedMorphCube.gltf", "#0", true],
  ["gltf/RobotExpressive_quantized.glb", "Dance", true],
  ["gltf/GodotRobot.glb", "#0", true],
];
for (const [path, clip, borrows] of files) {
  test(`${path} looks as three.js itself draws it`, REAL, async () => {
    await page.route("**/real.glb", (route) => route.fulfill({ body: whole(path) }), { times: 1 });
    assertAlike(await scene("besideThree", { url: "real.glb", clip, borrows }, path.split(/[/.]/)[1]), path);
  });
}
