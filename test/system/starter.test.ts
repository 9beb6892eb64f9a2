/** The game of the tutorial, built and run as in production. */
import { copyFileSync, cpSync, renameSync, rmSync } from "node:fs";
import type { Client } from "netgen";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram, freePort } from "./programs.js";
import {
  PATIENCE,
  type Starter,
  createStarter,
  followTutorial,
  letServerCatchUp,
  myAvatar,
  openWindow,
} from "./starter.js";

declare const client: Client;
declare function pendingInput(): { moveY: number };

const START = ["--import", "tsx", "src/start.ts"];

let browser: Browser;
let page: Page;
let game: Starter;
let server: ReturnType<Starter["run"]>;
let url: string;
let PORT: number;
let loadCount = 0;

async function build() {
  expect(await game.vite("build").exited).toMatchObject({ code: 0 });
}

async function start() {
  server = game.run(START, { PORT });
  url = await server.url;
}

beforeAll(async () => {
  game = await createStarter();
  PORT = await freePort();
  followTutorial(game);
  game.write("public/coin.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>');
  game.write("public/gold coin.png", "not really a picture");
  await build();
  await start();
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  // So low that the page can scroll.
  page = await openWindow(browser, { viewport: { width: 400, height: 200 } });
  page.on("request", (request) => (loadCount += Number(request.isNavigationRequest())));
  await page.goto(url);
  await page.getByText("Players: 1").waitFor(PATIENCE);
});

afterAll(async () => {
  await browser?.close();
  await server?.stop();
});

const expectAvatar = (fields: object) => expect.poll(() => myAvatar(page), PATIENCE).toMatchObject(fields);

test("files in public/ load with their types", async () => {
  const typeOf = (name: string) => page.evaluate(async (path) => (await fetch(path)).headers.get("content-type"), name);
  expect([await typeOf("coin.svg"), await typeOf("gold coin.png")]).toEqual(["image/svg+xml", "image/png"]);
});

test("a malformed request does not end the game", async () => {
  await expect(fetch(`${url}coin.svg`, { headers: { range: "bytes=9-2" } })).rejects.toThrow();
  for (const path of ["%", "%00", "..%2Fpackage.json"]) expect((await fetch(url + path)).status).toBe(404);
});

test("an arrow key does not scroll the page, and a tab that is hidden lets go of it", async () => {
  await page.keyboard.down("ArrowDown");
  await expectAvatar({ y: 582 });
  await letServerCatchUp(page);
  expect(await page.evaluate(() => [scrollY, document.documentElement.scrollHeight > innerHeight])).toEqual([0, true]);

  // Headless Chromium never hides a tab, so this does what it would: it ends the frames, and then takes the focus.
  const input = await page.evaluate(async () => {
    await new Promise((resolve) => (window.requestAnimationFrame = () => (resolve(0), 0)));
    dispatchEvent(new Event("blur"));
    return pendingInput().moveY;
  });
  expect(input).toBe(0);
  await page.keyboard.up("ArrowDown");
  await page.reload();
  await expectAvatar({ y: 582 });
});

test("the score of an avatar in a corner is drawn whole", async () => {
  for (const key of ["ArrowUp", "ArrowRight"]) await page.keyboard.down(key);
  await expectAvatar({ x: 582, y: 18 });
  await letServerCatchUp(page);
  for (const key of ["ArrowUp", "ArrowRight"]) await page.keyboard.up(key);
  const box = await page.evaluate(
    () =>
      new Promise<number[]>((resolve) => {
        const context = document.querySelector("canvas")!.getContext("2d")!;
        context.fillText = (text, x, y, maxWidth = Infinity) => {
          const { width, actualBoundingBoxRight: right, actualBoundingBoxAscent: up } = context.measureText(text);
          // A text that is wider than `maxWidth` is squeezed.
          resolve([x + right * Math.min(1, maxWidth / width), y - up]);
        };
      }),
  );
  expect(box[0]).toBeLessThan(600);
  expect(box[1]).toBeGreaterThan(0);
});

test("a second server explains that the port is busy", async () => {
  const output = `Port ${PORT} is in use. Stop the program that has it, or set PORT.\n`;
  expect(await game.run(START, { PORT }).exited).toEqual({ code: 1, output });
});

test("PORT=abc is explained", async () => {
  const output = 'PORT is "abc", which is no port. Set it to a whole number up to 65535.\n';
  expect(await game.run(START, { PORT: "abc" }).exited).toEqual({ code: 1, output });
});

/** Stops the server, and starts what is on the disk once the page has noticed. */
async function restart(signal: NodeJS.Signals = "SIGTERM") {
  expect(await server.stop(signal)).toEqual({ code: 0, output: `Play at ${url}\nClosing…\n` });
  await page.getByText(/restarting/).waitFor(PATIENCE);
  await start();
}

/** What stays of an avatar that has left the world and come back. */
async function myCharacter() {
  const { x, y, hue, score } = await vi.waitUntil(() => myAvatar(page), PATIENCE);
  return { x, y, hue, score };
}

const setReleases = (release: number, oldest: number) =>
  game.write("src/release.ts", `export const RELEASE = ${release}, OLDEST_RELEASE = ${oldest};`);

test.each([
  ["Ctrl+C", "SIGINT"],
  ["a closed terminal", "SIGHUP"],
] as const)("after %s and a new start, the open page has the same avatar", async (_, signal) => {
  const before = (await myAvatar(page))!;
  await restart(signal);
  await expectAvatar(before);
});

test("SIGTERM to `npm start` saves the world and frees the port", async () => {
  const before = (await myAvatar(page))!;
  await server.stop();
  const npm = game.run(["start"], { PORT }, findProgram("npm"));
  await npm.url;
  await expectAvatar(before);
  await letServerCatchUp(page);
  const { revision } = JSON.parse(game.read("saves/world.json"));
  const seenTick = await page.evaluate(() => client.serverTick);

  expect(await npm.stop("SIGTERM")).toEqual({ code: 0, output: expect.stringContaining("Closing…") });

  const save = JSON.parse(game.read("saves/world.json"));
  expect(save.revision).toBeGreaterThan(revision);
  expect(save.tick).toBeGreaterThanOrEqual(seenTick);
  await start();
  await expectAvatar(before);
});

describe("through a deploy", { timeout: 300_000 }, () => {
  test("a page plays on with a new schema, and so does one that is loaded between the build and the restart", async () => {
    const before = (await myAvatar(page))!;
    const loads = loadCount;
    game.edit("schema/avatar.ts", "  move(", "  @sync() mark: u16 = 7;\n  move(");
    setReleases(2, 1);
    await build();
    const early = await openWindow(browser);
    await early.goto(url);
    await early.getByText("Players: 2").waitFor(PATIENCE);
    await early.reload();
    await early.getByText("Players: 2").waitFor(PATIENCE);
    const { id, hue, score } = (await myAvatar(early))!;

    await restart();

    await expectAvatar(before);
    await expect.poll(() => myAvatar(early), PATIENCE).toMatchObject({ id, hue, score, mark: 7 });
    expect([loadCount, await page.evaluate(() => client.serverRelease)]).toEqual([loads, 2]);
    await early.evaluate(() => client.close());
    await early.close();
  });

  test("a page that is frozen, or left, for longer than the grace period comes back to its score in a new schema", async () => {
    const away = await openWindow(browser);
    await away.goto(url);
    game.edit("schema/avatar.ts", "@sync() score: u16", "@sync() level = 1;\n  @sync({ max: 9999 }) score: u16");
    setReleases(3, 1);
    await build();
    const { id: awayId, hue, score } = await vi.waitUntil(() => myAvatar(away), PATIENCE);
    const { id } = (await myAvatar(page))!;
    const before = await myCharacter();
    const loads = loadCount;
    await away.goto(`${url}coin.svg`);
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Debugger.enable");
    await devTools.send("Debugger.pause");
    await server.stop();
    await start();
    const watcher = await openWindow(browser);
    await watcher.goto(url);
    await watcher.getByText("Players: 1").waitFor(PATIENCE);

    await devTools.detach();

    await watcher.getByText("Players: 2").waitFor(PATIENCE);
    await expectAvatar(before);
    expect(loadCount).toBe(loads);
    await away.goBack();
    await expect.poll(() => myAvatar(away), PATIENCE).toMatchObject({ hue, score });
    // New ids show that both had left the world.
    expect((await myAvatar(page))!.id).not.toBe(id);
    expect((await myAvatar(away))!.id).not.toBe(awayId);
    for (const each of [watcher, away]) {
      await each.evaluate(() => client.close());
      await each.close();
    }
  });

  test("a page that is too old reloads by itself, and only once if a cache still has the old one", async () => {
    await page.reload();
    const before = await myCharacter();
    const loads = loadCount;
    cpSync(game.path("dist"), game.path("cache"), { recursive: true });
    setReleases(4, 4);
    await build();
    await restart();
    await expect.poll(() => loadCount, PATIENCE).toBe(loads + 1);
    await expectAvatar(before);

    renameSync(game.path("dist"), game.path("fresh"));
    renameSync(game.path("cache"), game.path("dist"));
    await page.reload({ waitUntil: "commit" });
    await expect.poll(() => loadCount, PATIENCE).toBe(loads + 3);
    await page.getByText("The game has been updated.").waitFor(PATIENCE);
    // A second reload would have begun before this text was drawn.
    cpSync(game.path("fresh"), game.path("dist"), { recursive: true });
    await page.getByText("Play again").click();
    await expectAvatar(before);
    expect(loadCount).toBe(loads + 4);
  });
});

test("a damaged save is refused with its file and its backup, and the backup brings the game back", async () => {
  const before = await myCharacter();
  await server.stop();
  const file = game.path("saves/world.json");
  const damaged = game.read("saves/world.json").slice(0, 100);
  game.write("saves/world.json", damaged);

  const { code, output } = await game.run(START, { PORT }).exited;

  expect([code, game.read("saves/world.json")]).toEqual([1, damaged]);
  expect(output).toContain(`The file is ${file},`);
  expect(output).toContain(`copy the save before it, ${file}.previous, over it`);
  expect(output).not.toMatch(/^ +at /m);
  copyFileSync(`${file}.previous`, file);
  await start();
  await page.reload();
  await expectAvatar(before);
});

test("a server whose save another has taken over exits, so that its port is free again", async () => {
  const before = await myCharacter();
  const sleeper = server;
  void sleeper.stop("SIGSTOP");
  onTestFinished(() => void sleeper.stop("SIGKILL"));
  const successor = game.run(START, { PORT: await freePort() });
  onTestFinished(() => void successor.stop("SIGKILL"));
  await successor.url;

  const { code, output } = await sleeper.stop("SIGCONT");

  expect([code, output]).toEqual([1, expect.stringContaining("Another process has taken over the save")]);
  await successor.stop();
  await start();
  await page.reload();
  await expectAvatar(before);
});

test("a start with no build says to build", async () => {
  rmSync(game.path("dist"), { recursive: true });
  const output = "The page is not built. Run `npm run build` first.\n";
  expect(await game.run(START, { PORT }).exited).toEqual({ code: 1, output });
});
