// Starts `whilom serve` and a headless Chromium. WHILOM names the binary, and CHROMIUM the browser if it is not on the path.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const binary = process.env.WHILOM ?? fileURLToPath(new URL("../../../target/debug/whilom", import.meta.url));

/** Only to turn a hang into a failure. */
const PATIENCE = 120_000;

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? paths.find(existsSync);
  if (!executablePath) throw new Error("there is no Chromium on the path: install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export const whilom = (...args) => execFileSync(binary, args);

/** Gives the address that the server prints, and what ends it. */
export async function serve(...args) {
  const server = spawn(binary, ["serve", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit").then(([code]) => Promise.reject(new Error(`whilom ended with ${code}`)));
  const [address] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  return { address, stop: () => server.kill() };
}

/** A page, with a list of its errors and of any request that would leave the server. */
export async function visit(browser, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 }, ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  const settled = () => page.waitForSelector("body:not([data-busy])");
  const open = async (hash) => {
    await page.goto(address + hash);
    await settled();
  };
  return { page, faults, settled, open };
}
