/** The game of the tutorial, built and run as in production. */
import { copyFileSync, cpSync, renameSync, rmSync } from "node:fs";
import type { Client } from "netgen";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram, freePort } from "./programs.js";
import { PATIENCE, type Starter, createStarter, followTutorial, myAvatar } from "./starter.js";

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
  page = await browser.newPage({ viewport: { width: 400, height: 200 } });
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
  for (const key of ["ArrowUp", "ArrowRight"]) await page.keyboard.up(key);
  const box = await page.evaluate(
    () =>
      new Promise<number[]>((resolve) => {
        const context = document.querySelector("canvas")!.getContext("2d")!;
        context.fillText = (text, x, y) => {
          const { actualBoundingBoxRight: right, actualBoundingBoxAscent: up } = context.measureText(text);
          resolve([x + right, y - up]);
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

test("after Ctrl+C and a new start, the open page has the same avatar", async () => {
  const before = (await myAvatar(page))!;
  await restart("SIGINT");
  await expectAvatar(before);
});

test("SIGTERM to `npm start` saves the world and frees the port", async () => {
  const before = (await myAvatar(page))!;
  await server.stop();
  const npm = game.run(["start"], { PORT }, findProgram("npm"));
  await npm.url;
  await expectAvatar(before);
  const { revision } = JSON.parse(game.read("saves/world.json"));

  expect(await npm.stop("SIGTERM")).toEqual({ code: 0, output: expect.stringContaining("Closing…") });

  expect(JSON.parse(game.read("saves/world.json")).revision).toBeGreaterThan(revision);
  await start();
  await expectAvatar(before);
});

describe("through a deploy", () => {
  test("a page plays on with a new schema, and so does one that is loaded between the build and the restart", async () => {
    const before = (await myAvatar(page))!;
    const loads = loadCount;
    game.edit("schema/avatar.ts", "  move(", "  @sync() mark: u16 = 7;\n  move(");
    setReleases(2, 1);
    await build();
    const early = await browser.newPage();
    await early.goto(url);
    await early.getByText("Players: 2").waitFor(PATIENCE);
    await early.reload();
    await early.getByText("Players: 2").waitFor(PATIENCE);
    const { id, hue } = (await myAvatar(early))!;

    await restart();

    await expectAvatar(before);
    await expect.poll(() => myAvatar(early), PATIENCE).toMatchObject({ id, hue, mark: 7 });
    expect([loadCount, await page.evaluate(() => client.serverRelease)]).toEqual([loads, 2]);
    await early.evaluate(() => client.close());
    await early.close();
  });

  test("a page that is frozen for longer than the grace period comes back to its score", async () => {
    const before = await myCharacter();
    const loads = loadCount;
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Debugger.enable");
    await devTools.send("Debugger.pause");
    await server.stop();
    await start();
    const watcher = await browser.newPage();
    await watcher.goto(url);
    await watcher.getByText("Players: 1").waitFor(PATIENCE);

    await devTools.detach();

    await watcher.getByText("Players: 2").waitFor(PATIENCE);
    await expectAvatar(before);
    expect(loadCount).toBe(loads);
    await watcher.evaluate(() => client.close());
    await watcher.close();
  });

  test("a page that is too old reloads by itself, and only once if a cache still has the old one", async () => {
    await page.reload();
    const before = await myCharacter();
    const loads = loadCount;
    cpSync(game.path("dist"), game.path("cache"), { recursive: true });
    setReleases(3, 3);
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
