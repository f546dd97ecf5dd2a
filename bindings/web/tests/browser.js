// Chromium, and servers on loopback.

import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { inRepository } from "./common.js";

export const LOOPBACK = { host: "127.0.0.1", port: 0 };

export function launch() {
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on the PATH; install it, or set CHROMIUM to its path");
  // Software draws the same on every machine, with a GPU or without.
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  args.push("--disable-background-networking", "--disable-component-update", "--disable-sync");
  return chromium.launch({ executablePath, args });
}

/** A page, with what it has logged as errors and the requests that it has made. */
export async function open(browser, url, options = {}) {
  // Drawing in software takes its time, so there are few pixels.
  const page = await browser.newPage({ viewport: { width: 900, height: 600 }, deviceScaleFactor: 0.5, ...options });
  page.setDefaultTimeout(90_000);
  const [errors, requests] = [[], []];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" || /INVALID_|THREE\.(?!WebGLRenderer: Context|GLTFLoader)/.test(message.text()))
      errors.push(message.text());
  });
  page.context().on("request", (request) => requests.push(request));
  await page.goto(url);
  return { page, errors, requests };
}

/** Where to leave a picture for a person to look at. */
export function picturePath(name) {
  const folder = inRepository("target/tmp/web");
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name}.png`);
}
