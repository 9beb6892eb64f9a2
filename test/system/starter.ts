import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { Client } from "netgen";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { inject } from "vitest";
import { START_SCRIPT } from "../../generator/init/index.js";
import { samplesOf } from "../../scripts/markdown.js";
import { ENV, REPOSITORY } from "../package/projects.js";

declare const client: Client;
declare const Avatar: never;

export const PATIENCE = { timeout: 60_000, interval: 200 };

/** Puts netgen where an install would. Its sources stand in for its declarations, which take long to build. */
async function installNetgen(folder: string) {
  const dist = join(folder, "dist");
  for (const name of ["runtime", "generator"]) cpSync(join(REPOSITORY, name), join(dist, name), { recursive: true });
  cpSync(join(REPOSITORY, "package.json"), join(folder, "package.json"));
  const entryPoints = ["runtime/**/*.ts", "generator/**/*.ts"];
  await build({ absWorkingDir: REPOSITORY, entryPoints, outdir: dist, target: "es2022" });
}

/** The game that `netgen init` writes, with this repository's packages linked in. Its page exposes its client. */
export async function createStarter() {
  const scratch = mkdtempSync(join(inject("scratch"), "starter-"));
  const root = join(scratch, "my game");
  const modules = join(scratch, "node_modules");
  mkdirSync(modules);
  for (const name of readdirSync(join(REPOSITORY, "node_modules")).filter((each) => !each.startsWith("."))) {
    symlinkSync(join(REPOSITORY, "node_modules", name), join(modules, name), "junction");
  }
  await installNetgen(join(modules, "netgen"));
  cpSync(join(REPOSITORY, "generator/init/template"), root, { recursive: true });
  writeFileSync(join(root, "package.json"), JSON.stringify({ type: "module", scripts: { start: START_SCRIPT } }));

  const path = (name: string) => join(root, name);
  const read = (name: string) => readFileSync(path(name), "utf8");
  function write(name: string, text: string) {
    mkdirSync(join(path(name), ".."), { recursive: true });
    if (name !== "vite.config.ts") return writeFileSync(path(name), text);
    // Vite can read its config while a plain write has left it empty, and then misses the rest of that write.
    writeFileSync(join(scratch, name), text);
    renameSync(join(scratch, name), path(name));
  }
  /** Returns a function that takes the edit back. */
  function edit(name: string, from: string, to: string) {
    const before = read(name);
    if (!before.includes(from)) throw new Error(`${name} has no ${from}`);
    write(name, before.replace(from, to));
    return () => write(name, before);
  }
  const exposed = "{ client, Avatar, pendingInput: () => client.controller(AvatarController)!.pendingInput }";
  write("src/page.ts", `${read("src/page.ts")}Object.assign(window, ${exposed});\n`);

  function run(args: readonly string[], env: object = {}, program = process.execPath) {
    const child = spawn(program, args, { cwd: root, env: { ...ENV, ...env } });
    let output = "";
    const exited = once(child, "close").then(([code]) => ({ code: code as number | null, output }));
    const url = new Promise<string>((resolve, reject) => {
      child.stderr.on("data", (chunk) => (output += chunk));
      child.stdout.on("data", (chunk) => {
        const found = /https?:\/\/127\.0\.0\.1:\d+\//.exec((output += chunk));
        if (found) resolve(found[0]);
      });
      void exited.then(() => reject(new Error(output)));
    });
    url.catch(() => {});
    const stop = (signal: NodeJS.Signals = "SIGTERM") => (child.kill(signal), exited);
    return { url, exited, stop, output: () => output };
  }
  const vite = (...args: string[]) => run([join(modules, "vite/bin/vite.js"), ...args]);
  return { path, read, write, edit, run, vite };
}

export type Starter = Awaited<ReturnType<typeof createStarter>>;

/** Adds the coins and the scores of the tutorial. Each new avatar starts with a score that no other has. */
export function followTutorial(game: Starter) {
  for (const { language, code } of samplesOf(join(REPOSITORY, "docs/tutorial.md"))) {
    if (language === "ts") game.write(/^\/\/ (\S+)/.exec(code)![1]!, code);
  }
  game.edit("src/rules.ts", "spawned.hue =", "spawned.score = 100 * player.id;\n        spawned.hue =");
  // Coins fall at random, and would change the scores that the tests compare. No avatar goes this far left.
  game.edit("schema/coin.ts", "this.x = this.world.random() * ARENA_SIZE", "this.x = this.world.random() * 100");
}

export async function openWindow(browser: Browser, options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE.timeout);
  return page;
}

/** Walking is predicted, and a reload drops the inputs that wait. So this lets the server play past what the page shows. */
export async function letServerCatchUp(page: Page) {
  const tick = await page.evaluate(() => client.tick);
  await page.waitForFunction((shown) => client.serverTick > shown + 15, tick);
}

/** The synced fields of the page's own avatar, or null while it is not playing. */
export function myAvatar(page: Page): Promise<Record<string, number> | null> {
  return page
    .evaluate(() => {
      if (client.status !== "connected" || document.querySelector("vite-error-overlay")) return null;
      const mine = client.entities(Avatar).find(({ isMine }) => isMine) as unknown as Record<string, number>;
      const { id, x, y, hue, mark, score, points } = mine;
      return { id, x, y, hue, mark, score: points ?? score } as Record<string, number>;
    })
    .catch(() => null);
}
