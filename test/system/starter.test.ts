/** The game of the tutorial, built and run as in production. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { samplesOf } from "../../scripts/markdown.js";
import { REPOSITORY } from "../package/projects.js";
import { findProgram, freePort } from "./programs.js";
import { PATIENCE, type Starter, createStarter, myAvatar } from "./starter.js";

declare function pendingInput(): { moveY: number };

const START = ["--import", "tsx", "src/start.ts"];

let browser: Browser;
let page: Page;
let game: Starter;
let server: ReturnType<Starter["run"]>;
let url: string;
let PORT: number;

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
  for (const { language, code } of samplesOf(join(REPOSITORY, "docs/tutorial.md"))) {
    if (language === "ts") game.write(/^\/\/ (\S+)/.exec(code)![1]!, code);
  }
  game.write("public/coin.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>');
  game.write("public/gold coin.png", "not really a picture");
  await build();
  await start();
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  // So low that the page can scroll.
  page = await browser.newPage({ viewport: { width: 400, height: 200 } });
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

test("after a signal and a new start, the open page has the same avatar", async () => {
  const before = (await myAvatar(page))!;
  expect(await server.stop("SIGINT")).toEqual({ code: 0, output: `Play at http://127.0.0.1:${PORT}/\n` });
  await page.getByText(/restarting/).waitFor(PATIENCE);
  await start();
  await expectAvatar(before);
});

test("after a deploy with a new schema, the page asks for a reload, and then has the same avatar", async () => {
  const before = (await myAvatar(page))!;
  game.edit("schema/avatar.ts", "  move(", "  @sync() mark: u16 = 7;\n  move(");
  await build();
  expect(await server.stop("SIGTERM")).toMatchObject({ code: 0 });
  await start();
  await page.getByText(/reload/i).waitFor(PATIENCE);
  await page.getByText("Play again").click();
  await expectAvatar({ ...before, mark: 7 });
});

test("a start with no build says to build", async () => {
  rmSync(game.path("dist"), { recursive: true });
  const output = "The page is not built. Run `npm run build` first.\n";
  expect(await game.run(START, { PORT }).exited).toEqual({ code: 1, output });
});
