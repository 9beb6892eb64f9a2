import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { findProgram, freePort } from "../../system/programs.js";
import { npx, run } from "../projects.js";
import { serve, serveVite } from "./serve.js";

const { scratch, clone, tarball } = inject("packed");
const game = join(scratch, "my game");
const PATIENCE = { timeout: 60_000 };
let browser: Browser;

beforeAll(async () => {
  await run(scratch, "npx", "--yes", `--package=${tarball}`, "netgen", "init", game);
  await run(game, "npm", "install");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
});

afterAll(() => browser?.close());

async function visit(url: string): Promise<Page> {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(url);
  return page;
}

/** Whether an avatar is drawn at the bottom edge of the arena. */
function isAtBottom(page: Page): Promise<boolean> {
  return page.evaluate(() => {
    const canvas = document.querySelector("canvas")!;
    return canvas
      .getContext("2d")!
      .getImageData(0, canvas.height - 5, canvas.width, 1)
      .data.some(Boolean);
  });
}

async function playWithTwo(url: string): Promise<void> {
  const [walker, watcher] = [await visit(url), await visit(url)];
  for (const page of [walker, watcher]) await page.getByText("Players: 2").waitFor(PATIENCE);
  expect(await isAtBottom(watcher)).toBe(false);
  await walker.keyboard.down("ArrowDown");
  await expect.poll(() => isAtBottom(watcher), PATIENCE).toBe(true);
}

test("straight after the install, two pages play on the dev server", async () => {
  await playWithTwo(await serveVite(game));
});

test("a schema error shows in the overlay, and mending it restarts the game", async () => {
  const path = join(game, "schema/avatar.ts");
  const original = readFileSync(path, "utf8");
  const addField = (field: string) => writeFileSync(path, original.replace("  move(", `  @sync() ${field};\n  move(`));
  const page = await visit(await serveVite(game));
  await page.getByText("Players: 1").waitFor(PATIENCE);

  addField("born = new Date()");
  await expect
    .poll(
      () =>
        page
          .locator("vite-error-overlay .message-body")
          .allTextContents()
          .catch(() => []),
      PATIENCE,
    )
    .toEqual([expect.stringContaining("Avatar.born has type Date")]);

  addField("born = 0");
  await page.locator("vite-error-overlay").waitFor({ state: "detached", ...PATIENCE });
  await page.getByText("Players: 1").waitFor(PATIENCE);
  expect(readFileSync(join(game, "generated/avatar.ts"), "utf8")).toContain("born");
});

test("the game type-checks without a warning, and passes its test", async () => {
  expect(await run(game, "npm", "run", "typecheck")).not.toContain("warning");
  expect(await run(game, "npm", "test")).toMatch(/Tests +1 passed/);
});

test("two pages play on the production server", async () => {
  await run(game, "npm", "run", "build");
  await playWithTwo(await serve(game, ["--import", "tsx", "src/start.ts"], { PORT: await freePort() }));
});

test("a clone and an installed copy hand on the same netgen", async () => {
  const { version } = JSON.parse(readFileSync(join(clone, "package.json"), "utf8"));
  const vendored = (folder: string) => readFileSync(join(scratch, folder, `vendor/netgen-${version}.tgz`));
  await npx(clone, "netgen", "init", "../from-clone");
  await npx(game, "netgen", "init", "../from-installed");
  expect(vendored("from-clone").equals(vendored("from-installed"))).toBe(true);
});
