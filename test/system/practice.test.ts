import { netgen } from "netgen/vite";
import { chromium } from "playwright-core";
import { build, preview } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { ALIASES, NETGEN, createGame } from "../strip/project.js";
import { LOOPBACK } from "../transports/helpers.js";
import { findProgram } from "./programs.js";

const FILES = {
  "schema/duel.ts": `${NETGEN}
@entity()
export class Duel extends Entity {
  @sync() ticks = 0;

  @request({ from: "anyone" }) async surrender(): Promise<string> {
    await new Promise((resolve) => setTimeout(resolve, 10));
    await this.world.server!.finish("You gave up.");
    return "SECRET_REPLY";
  }

  override update(): void {
    if (this.world.server) this.ticks++;
  }
}`,
  "src/game.ts": `import { createServer } from "../generated/server.js";
import { Duel } from "../schema/duel.js";
export function createGame() {
  const server = createServer();
  server.spawn(Duel);
  server.on("warning", (message) => reportError(new Error(message)));
  return server;
}`,
  "src/worker.ts": `import { serveInWorker } from "netgen";
import { createGame } from "./game.js";
setTimeout(() => serveInWorker(createGame()), 200);`,
  "src/page.ts": `import { localConnector } from "netgen";
import { createClient } from "../generated/client.js";
import { Duel } from "../schema/duel.js";
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
async function practise() {
  const client = createClient();
  setInterval(() => client.update(), 10);
  const practice = localConnector(TARGET);
  await client.connect(practice);
  const duel = client.entities(Duel)[0]!;
  while (duel.ticks < 10) await sleep(10);
  practice.pause();
  await sleep(200);
  const paused = duel.ticks;
  await sleep(500);
  const ticksInPause = duel.ticks - paused;
  practice.resume();
  const reply = await duel.surrender();
  while (client.status !== "closed") await sleep(10);
  return { ticksInPause, reply, reason: client.disconnectReason };
}
Object.assign(globalThis, { practise });`,
  "index.html": '<script type="module" src="/src/page.ts"></script>',
};

test.each([
  ["the page", '(await import("./game.js")).createGame()'],
  ["a worker", 'new Worker(new URL("./worker.ts", import.meta.url), { type: "module" })'],
])("a built page plays, pauses and finishes a match with its server in %s", async (_, target) => {
  const root = createGame({ ...FILES, "src/page.ts": FILES["src/page.ts"].replace("TARGET", target) });
  const config = { root, configFile: false, logLevel: "silent", resolve: { alias: ALIASES } } as const;
  await build({ ...config, plugins: [netgen()] });
  const site = await preview({ ...config, preview: { host: LOOPBACK, port: 0 } });
  onTestFinished(() => site.close());
  const args = ["--disable-gpu", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(site.resolvedUrls!.local[0]!);
  const reason = { code: "finished", message: "You gave up." };
  expect([await page.evaluate("practise()"), errors]).toEqual([{ ticksInPause: 0, reply: "SECRET_REPLY", reason }, []]);
});
