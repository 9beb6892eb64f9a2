/** Opens the arena demo in Chromium. */
import { type Browser, type BrowserContextOptions, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { GameClient } from "../../demo/page/game-client.js";
import { type Demo, serveDemo } from "../../demo/server/serve.js";
import { Fighter } from "../../schema/fighter.js";
import { findProgram } from "./programs.js";

declare const client: GameClient;

export const VIEWPORT = { width: 1060, height: 700 };
export const PATIENCE = { timeout: 30_000 };

export async function serve() {
  const demo = await serveDemo({ host: "127.0.0.1", port: 0, bots: 0 });
  onTestFinished(() => demo.close());
  return demo;
}

/** Gives the calling file one browser for all of its tests. */
export function useBrowser() {
  let browser: Browser;

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findProgram("chromium"),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
    });
  });

  afterAll(() => browser?.close());

  /** A page that fails the test if it throws or logs an error, as Chromium does for each violation of the policy. */
  async function openPage(options: BrowserContextOptions = {}) {
    const page = await browser.newPage({ viewport: VIEWPORT, ...options });
    const errors: string[] = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    return page;
  }

  /** Joins the game, and puts the new fighter in the open strip along the top of the arena. */
  async function visit({ url, server }: Demo, x: number, options: BrowserContextOptions = {}) {
    const page = await openPage(options);
    await page.goto(url);
    await page.locator("#scores .own").waitFor({ state: "attached" });
    const fighter = server.entities(Fighter).at(-1)!;
    Object.assign(fighter, { x, y: 80 }).teleport();
    await expect.poll(() => seenX(page, fighter), PATIENCE).toBeCloseTo(x);
    return { page, fighter };
  }

  return { openPage, visit };
}

export function seenX(page: Page, { id }: Fighter) {
  return page.evaluate((wanted) => (client.entity(wanted) as Fighter | null)?.x ?? NaN, id);
}

export function textOf(page: Page, selector: string) {
  return expect.poll(() => page.locator(selector).textContent(), PATIENCE);
}
