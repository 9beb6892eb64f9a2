/** Opens the demos in Chromium. */
import { type Browser, type BrowserContextOptions, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { GameClient } from "../../demo/page/game-client.js";
import { type Demo, serveDemo } from "../../demo/server/serve.js";
import { buildSite } from "../../demo/server/site.js";
import { Fighter } from "../../schema/fighter.js";
import { Match } from "../../schema/match.js";
import { findProgram } from "./programs.js";

declare const client: GameClient;

export const VIEWPORT = { width: 1060, height: 700 };
export const PATIENCE = { timeout: 30_000 };

/** Chromium logs each attempt to reach a server that is down. */
const SERVER_IS_DOWN = /^WebSocket connection to .* failed/;

let site: ReturnType<typeof buildSite> | undefined;

/** Each test has new games, which are cheap. The pages are bundled once for a file. */
export async function serve(port = 0) {
  const demo = await serveDemo({ host: "127.0.0.1", port, bots: 0 }, await (site ??= buildSite()));
  onTestFinished(() => demo.close());
  return demo;
}

/** Changes the arena in each tick. A quiet link carries too few states to measure. */
export function keepBusy({ server }: Demo) {
  const { pickups } = server.singleton(Match)!.supplies;
  server.addLocal({ update: () => pickups.edit(0, (pickup) => (pickup.readyAt = server.tick)) });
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
      expect(errors.filter((error) => !SERVER_IS_DOWN.test(error))).toEqual([]);
    });
    return page;
  }

  /** Connects to either game. */
  async function enter(url: string, options: BrowserContextOptions = {}) {
    const page = await openPage(options);
    await page.addInitScript(skipWebGl);
    await page.goto(url);
    await page.waitForFunction(() => "client" in window && client.status === "connected");
    return page;
  }

  /** Joins the arena, and puts the new fighter in the open strip along the top of the arena. */
  async function visit({ url, server }: Demo, x: number, options: BrowserContextOptions = {}) {
    const page = await enter(url, options);
    const fighter = server.entities(Fighter).at(-1)!;
    Object.assign(fighter, { x, y: 80 }).teleport();
    await expect.poll(() => seenX(page, fighter), PATIENCE).toBeCloseTo(x);
    return { page, fighter };
  }

  return { openPage, enter, visit };
}

/** Software WebGL is slow, and no check looks at its pixels. */
function skipWebGl() {
  const gl = WebGL2RenderingContext.prototype;
  gl.drawElements = gl.drawArrays = gl.drawArraysInstanced = gl.clear = () => {};
}

interface Tapping {
  tap(): Promise<void>;
  hasWorked(): boolean;
  /** It rises when a busy machine has done something that may cost a tap. */
  countMishaps(): number;
}

/** Repeats a tap after a mishap, and only then. No tap is still on its way when this returns. */
export async function tapUntil(page: Page, { tap, hasWorked, countMishaps }: Tapping) {
  let mishaps = -1;
  async function check() {
    if (hasWorked()) return true;
    if (mishaps === countMishaps()) return false;
    mishaps = countMishaps();
    await tap();
    await page.evaluate(playPastNextInput);
    return hasWorked();
  }
  await expect.poll(check, PATIENCE).toBe(true);
}

async function playPastNextInput() {
  await new Promise(requestAnimationFrame);
  const tick = client.tick + 1;
  while (client.serverTick <= tick) await new Promise(requestAnimationFrame);
}

export function seenX(page: Page, { id }: Fighter) {
  return page.evaluate((wanted) => (client.entity(wanted) as Fighter | null)?.x ?? NaN, id);
}

export function textOf(page: Page, selector: string) {
  return expect.poll(() => page.locator(selector).textContent(), PATIENCE);
}
