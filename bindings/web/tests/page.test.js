// The built page, in a real browser.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { bake } from "throng";
import { preview } from "vite";
import { LOOPBACK, launch, open, picturePath } from "./browser.js";
import { REAL, asset, frozen, frozenFiles, inRepository } from "./common.js";

// It is served from a folder, as static files often are.
const server = await preview({ root: inRepository("bindings/web/page"), base: "/some/folder/", preview: LOOPBACK });
const [url] = server.resolvedUrls.local;
const browser = await launch();
after(() => Promise.all([browser.close(), server.close()]));

const settled = (page) => page.waitForFunction(() => document.body.ariaBusy === "false");
const text = (page, selector) => page.locator(selector).innerText();
const says = (page, selector, hasText) => page.locator(selector).filter({ hasText }).first().waitFor();

/** A test of a page that has just opened. It may log no error, and ask for nothing but its own files. */
function pageTest(name, options, work) {
  test(name, { skip: options.skip }, async () => {
    const { page, errors, requests } = await open(browser, `${url}?characters=30`, options.context);
    try {
      await says(page, "#source-facts", "53 joints");
      await work(page);
      assert.deepEqual(errors, []);
      const isOwn = (request) =>
        request.method() === "GET" &&
        request
          .url()
          .replace(/^blob:.*|^data:.*/, url)
          .startsWith(url);
      assert.deepEqual(
        requests.filter((request) => !isOwn(request)).map((request) => request.url()),
        [],
      );
    } finally {
      await page.close();
    }
  });
}

async function pick(page, files, button = "Open a file") {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: button }).click(),
  ]);
  await chooser.setFiles(
    Object.entries(files).map(([name, file]) => ({ name, mimeType: "", buffer: Buffer.from(file) })),
  );
  await settled(page);
}

async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
      return transfer;
    },
    [name, bytes.toString("base64")],
  );
  await page.dispatchEvent("#view", "dragover", { dataTransfer });
  assert.ok(await page.isVisible("#drop"));
  await page.dispatchEvent("#view", "drop", { dataTransfer });
}

const picture = (page) => page.locator("#view").screenshot();

async function assertWalks(page, name) {
  await says(page, "#events", "footstep");
  const before = await picture(page);
  await page.screenshot({ path: picturePath(name) });
  assert.ok(!before.equals(await picture(page)));
}

pageTest(
  "it opens on the built-in crowd, walking, with a control for each parameter and each phase's time",
  {},
  async (page) => {
    await assertWalks(page, "built-in");
    assert.equal(await text(page, "#source-name"), "The built-in character");
    for (const name of ["characters", "speed", "direction x", "direction y", "pace", "height"]) {
      assert.equal(await page.getByRole("slider", { name }).count(), 1, name);
    }
    await says(page, "#frame-each", "30");
    assert.match(await text(page, "#phases"), /parameters\s+[\d.]+ ms\s+time.*sampling.*blending.*hierarchy/s);
    await page.getByRole("button", { name: "cheer" }).click();
    await says(page, "#states", "base: cheer");
    await page.getByRole("button", { name: "Pause" }).click();
    assert.ok((await picture(page)).equals(await picture(page)));
  },
);

pageTest("it works from the keyboard", {}, async (page) => {
  const tabTo = async (name) => {
    const target = page.getByRole(name[0], { name: name[1] });
    for (let presses = 0; !(await target.evaluate((node) => node === document.activeElement)); presses++) {
      assert.ok(presses < 40, `${name} cannot be reached`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(["button", "Pause"]);
  await page.keyboard.press("Space");
  await tabTo(["slider", "characters"]);
  await page.keyboard.press("ArrowRight");
  assert.equal(await text(page, "#count-text"), "100");
  await tabTo(["application", "The crowd"]);
  const before = await picture(page);
  await page.keyboard.press("ArrowLeft");
  assert.ok(!before.equals(await picture(page)));
  await tabTo(["button", "Pause"]);
  await page.keyboard.press("Enter");
  await tabTo(["spinbutton", "row"]);
  await page.keyboard.press("ArrowUp");
  await tabTo(["checkbox", "Control only this one"]);
  await page.keyboard.press("Space");
  await page.getByRole("slider", { name: "speed" }).press("End");
  await says(page, "#samples", /^plays run$/);
  await page.getByRole("spinbutton").press("ArrowUp");
  await says(page, "#samples", /^plays walk$/);
});

pageTest("an edit of the rig is played, and a wrong one is shown at its line", {}, async (page) => {
  await page.getByRole("button", { name: "Edit the rig" }).click();
  const editor = page.getByRole("textbox");
  const good = await editor.inputValue();
  const line = good.split("\n").findIndex((words) => words.includes('(4, "run")')) + 1;
  await editor.fill(good.replace('(4, "run")', '(4, "rnu")'));
  await says(page, "#verdict", new RegExp(`rig.ron:${line}:.*unknown clip "rnu"; did you mean "run"`));
  await page.getByRole("button", { name: `Line ${line}` }).click();
  await says(page, "#gutter .wrong", String(line));
  assert.equal(
    await editor.evaluate((node) => node.value.slice(node.selectionStart, node.selectionEnd)),
    '(4, "rnu"),',
  );
  await assertWalks(page, "wrong-edit");

  await editor.fill(good.replace('"cheer", when: [Trigger("cheer")]', '"cheer", when: [Trigger("hooray")]'));
  await page.getByRole("button", { name: "hooray" }).click();
  await says(page, "#states", "base: cheer");
  assert.equal(await page.locator("#gutter .wrong").count(), 0);
});

pageTest("bad input gets throng's message, and leaves the crowd as it was", {}, async (page) => {
  await page.getByRole("button", { name: "Pause" }).click();
  const before = await picture(page);
  const remote = JSON.parse(frozen("figure.gltf"));
  remote.buffers[0].uri = `${new URL(url).origin}/elsewhere.bin`;
  const cases = [
    [{ "notes.txt": "hello" }, /notes.txt: this is not a glTF/],
    [{ "empty.glb": "" }, /empty.glb: the file is empty/],
    [{ "cut.gltf": frozen("figure.gltf").subarray(0, 500) }, /cut.gltf:\d+/],
    [{ "remote.gltf": JSON.stringify(remote) }, /remote.gltf.*elsewhere.bin/],
    [{ "rig.ron": frozen("rig.ron") }, /figure.gltf.*not among the files given/],
    [{ "old.throng": frozen("version-1/rig.throng").subarray(0, 2_000) }, /old.throng: /],
  ];
  for (const [files, message] of cases) {
    await pick(page, files);
    assert.match(await page.getByRole("alert").innerText(), message);
  }
  await page.getByRole("button", { name: "Dismiss" }).click();
  assert.equal(await text(page, "#source-name"), "The built-in character");
  assert.ok(before.equals(await picture(page)));
});

pageTest(
  "a rig file, its baked form and a bare asset each become a crowd, and their names stay text",
  {},
  async (page) => {
    // A picker gives files without their folders.
    const inFolders = frozen("rig.ron").toString().replace("figure.gltf", "../art/figure.gltf");
    await pick(page, { ...frozenFiles(), "rig.ron": inFolders });
    assert.equal(await text(page, "#source-name"), "rig.ron");
    await page.getByRole("checkbox", { name: "free" }).check();
    await pick(page, { "figure.throng": (await bake("rig.ron", frozenFiles())).bytes });
    assert.equal(await text(page, "#source-name"), "figure.throng");
    await says(page, "#states", "base: move");

    const [markup, gltf] = [`<img src=x onerror="a\\b">`, JSON.parse(frozen("figure.gltf"))];
    gltf.animations[0].name = markup;
    await pick(page, { "<b>bold<b>.gltf": JSON.stringify(gltf) });
    assert.equal(await text(page, "#source-name"), "<b>bold<b>.gltf");
    await page.getByRole("combobox", { name: "clip" }).selectOption({ label: markup });
    await says(page, "#samples", markup);
    assert.equal(await page.locator("img, b").count(), 0);
  },
);

pageTest(
  "no text of the user's is lost, to clips, to other files or to a rig that does not compile",
  {},
  async (page) => {
    const { "rig.ron": rig, "figure.gltf": figure } = frozenFiles();
    await page.getByRole("button", { name: "Edit the rig" }).click();
    const editor = page.getByRole("textbox");
    // It waits in the editor for its asset, and is then mended there.
    await pick(page, { "mine.ron": rig.toString().replace('Clip(clip: "nod")', 'Clip(clip: "nod!")') });
    await pick(page, { "figure.gltf": figure });
    await says(page, "#verdict", /mine.ron:\d+.*"nod!"/);
    assert.equal(await text(page, "#source-name"), "The built-in character");
    const mine = `// Mine.\n${rig}`;
    await editor.fill(mine);
    await says(page, "#source-name", "mine.ron");

    // A file of the asset's own name adds its clips, and takes nothing's place.
    await pick(page, { "figure.gltf": figure }, "Add clips");
    await says(page, "#samples", "figure/walk");
    await page.getByRole("checkbox", { name: "free" }).check();
    await page.getByRole("button", { name: "Undo" }).click();
    await settled(page);
    assert.equal(await editor.inputValue(), mine);
  },
);

pageTest("files are opened in turn, and one character never gets another's buffer", {}, async (page) => {
  const gltf = JSON.parse(frozen("figure.gltf"));
  const buffer = Buffer.from(gltf.buffers[0].uri.split(",")[1], "base64");
  gltf.buffers[0].uri = "scene.bin";
  await pick(page, { "first.gltf": JSON.stringify(gltf), "scene.bin": buffer });
  await pick(page, { "second.gltf": JSON.stringify(gltf) });
  assert.match(await page.getByRole("alert").innerText(), /second.gltf.*scene.bin.*not among the files given/);

  await page.evaluate((figure) => {
    for (const [input, name] of [
      ["#open-input", "body.gltf"],
      ["#clips-input", "more.gltf"],
    ]) {
      const transfer = new DataTransfer();
      transfer.items.add(new File([figure], name));
      Object.assign(document.querySelector(input), { files: transfer.files }).dispatchEvent(new Event("change"));
    }
  }, frozen("figure.gltf").toString());
  await says(page, "#samples", "more/walk");
  assert.equal(await text(page, "#source-name"), "body.gltf");
});

const phone = { viewport: { width: 375, height: 667 }, deviceScaleFactor: 1, hasTouch: true, isMobile: true };
pageTest(
  "at a phone's size, the crowd stays in sight and nothing runs off the side",
  { context: phone },
  async (page) => {
    const overflow = () =>
      page.evaluate(() => Math.max(document.body.scrollWidth, document.querySelector("#panel").scrollWidth));
    await assertWalks(page, "phone");
    assert.equal(await overflow(), 375);
    await page.getByRole("button", { name: "Edit the rig" }).tap();
    await page.screenshot({ path: picturePath("phone-editor") });
    const [view, editor] = await Promise.all(["#view", "#editor"].map((part) => page.locator(part).boundingBox()));
    assert.ok(view.height > 250 && editor.y >= view.y + view.height && editor.y + editor.height <= 668);
    assert.equal(await overflow(), 375);
  },
);

pageTest(
  "an avatar with no clips is dropped and walks, and then takes a clip of another skeleton",
  REAL,
  async (page) => {
    await drop(page, "valid-avatar.glb", asset("characters/valid-avatar.glb"));
    await page.getByRole("progressbar").waitFor();
    await says(page, "#source-name", "valid-avatar.glb");
    await assertWalks(page, "avatar");
    await pick(page, { "stroll.bvh": asset("bvh/accad_Male1_B3_Walk.bvh") }, "Add clips");
    await says(page, "#samples", "stroll");
    assert.equal(await text(page, "#source-name"), "valid-avatar.glb");
    await pick(page, { "fox.glb": asset("gltf/Fox.glb") }, "Add clips");
    assert.match(await page.getByRole("alert").innerText(), /^fox.glb: .*none of its joints/);
  },
);
