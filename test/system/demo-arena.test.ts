/** The arena's taps, chat and spawning, and the room that both games leave for an open panel. */
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { GameClient } from "../../demo/page/game-client.js";
import { SPAWN_POINTS } from "../../schema/arena.js";
import { Bolt } from "../../schema/bolt.js";
import { Fighter } from "../../schema/fighter.js";
import { Match, Score } from "../../schema/match.js";
import { PATIENCE, seenX, serve, textOf, useBrowser } from "./demo-visits.js";
import { PHONE, covered, misplaced } from "./screens.js";

declare const client: GameClient;

const { enter, visit } = useBrowser();

const SMALL_SCREENS = [PHONE.viewport, { width: 360, height: 600 }, { width: 667, height: 340 }];

/** A share of the way across and down an element. */
async function pointIn(page: Page, selector: string, across: number, down: number) {
  const { x, y, width, height } = (await page.locator(selector).boundingBox())!;
  return [x + across * width, y + down * height] as const;
}

function heading(page: Page, name: string) {
  return page.locator("summary", { hasText: name });
}

/** The browser makes a click of a tap in its own time. */
async function openPanel(page: Page, name: string) {
  await heading(page, name).tap();
  await page.locator("details[open] summary", { hasText: name }).waitFor();
}

test("on a phone, a tap on Fire shoots, and a tap on the arena shoots at that place", async () => {
  const demo = await serve();
  const { server } = demo;
  const { page, fighter } = await visit(demo, 900, PHONE);
  const angles: number[] = [];
  server.onSpawn(Bolt, ({ angle }) => angles.push(angle));
  await page.evaluate(() =>
    addEventListener("mousedown", ({ target }) => (target as Element).setAttribute("data-clicked", "")),
  );

  async function expectShot(point: readonly [number, number], turns: number) {
    await expect.poll(() => fighter.command.fireBolt || fighter.blasterCooldown.isRunning, PATIENCE).toBe(false);
    angles.length = 0;
    await page.touchscreen.tap(...point);
    await expect.poll(() => angles.length, PATIENCE).toBeGreaterThan(0);
    expect(Math.cos(angles[0]! - 2 * Math.PI * turns)).toBeCloseTo(1, 2);
  }

  await expectShot(await pointIn(page, "#aim-stick", 0.5, 0.5), 0);
  await expectShot(await pointIn(page, "#aim-stick", 0.5, 0.9), 1 / 4);
  await expectShot(await pointIn(page, "#arena", 0.1, 0.5), 1 / 2);
  await expectShot(await pointIn(page, "#aim-stick", 0.5, 0.5), 1 / 2);
  await openPanel(page, "Network");
  await expectShot(await pointIn(page, "#arena", 0.5, 0.2), 3 / 4);
  expect(await page.getAttribute("#arena", "data-clicked")).toBeNull();
});

test.each([
  {
    game: "the arena",
    path: "",
    panels: ["Scores", "Chat", "Network", "Stats"],
    parts: ["#status", "#rejoin", "footer"],
  },
  {
    game: "football",
    path: "football/",
    panels: ["Game", "Network", "Stats"],
    parts: ["#status", "#rejoin", "#score"],
  },
])(
  "on a phone, no panel of $game covers the game, its status or its score",
  async ({ path, panels, parts }) => {
    const page = await enter((await serve()).url + path, PHONE);
    async function expectRoom(selectors: string[]) {
      for (const viewport of SMALL_SCREENS) {
        await page.setViewportSize(viewport);
        for (const name of panels) {
          await openPanel(page, name);
          expect([await covered(page, selectors), await misplaced(page)]).toEqual([[], []]);
          // The camera has the player in the middle of the picture, so that must have the shape of the canvas.
          const stretch = () => page.$eval("canvas", (it) => it.width / it.height - it.clientWidth / it.clientHeight);
          await expect.poll(stretch, PATIENCE).toBeCloseTo(0, 1);
          const { width, height } = (await page.locator("#arena").boundingBox())!;
          expect(width * height).toBeGreaterThan((viewport.width * viewport.height) / 2);
        }
      }
    }

    await expectRoom(["#arena"]);
    await page.evaluate(() => client.close());
    await page.locator("#status").waitFor();
    await expectRoom(parts);
  },
  120_000,
);

test("chat follows its newest line as the window shrinks, and Enter on a heading folds that panel", async () => {
  const demo = await serve();
  const { page } = await visit(demo, 500, { viewport: { width: 1100, height: 900 } });
  const match = demo.server.singleton(Match)!;
  let lines = 0;
  async function chatter(count: number) {
    for (let line = 0; line < count; line++) match.showChat(new Score(), `line ${++lines}`);
    await textOf(page, "#log li:last-child").toBe(`: line ${lines}`);
  }
  const hiddenBelow = () =>
    expect.poll(() => page.$eval("#log", (log) => log.scrollHeight - log.scrollTop - log.clientHeight), PATIENCE);

  await chatter(30);
  await page.setViewportSize({ width: 1100, height: 600 });
  await hiddenBelow().toBeLessThan(2);
  await chatter(3);
  await hiddenBelow().toBeLessThan(2);

  for (const name of ["Network", "Chat"]) {
    await heading(page, name).focus();
    await page.keyboard.press("Enter");
    expect(await page.locator("details:not([open]) summary:focus").allTextContents()).toEqual([name]);
  }
  await chatter(3);
  await page.mouse.click(550, 300);
  await page.keyboard.press("Enter");
  await page.keyboard.insertText("half a");
  await hiddenBelow().toBeLessThan(2);

  // This is small enough to fold the panels, but the player is typing.
  await page.setViewportSize({ width: 500, height: 400 });
  await expect.poll(() => page.locator("details[open] summary").allTextContents(), PATIENCE).toEqual(["Chat"]);
  await page.keyboard.insertText(" line");
  await page.keyboard.press("Enter");
  await textOf(page, "#log li:last-child").toBe("Player 1: half a line");
  await hiddenBelow().toBeLessThan(2);
});

test("a player enters, and comes back from a wreck, on the one spawn point that is free", async () => {
  const { url, server } = await serve();
  const [first, ...taken] = SPAWN_POINTS;
  const guards = taken.map(({ x, y }) => server.spawn(Fighter, (guard) => Object.assign(guard, { x, y })));
  const page = await enter(url);
  const fighter = server.entities(Fighter).at(-1)!;
  expect([await seenX(page, fighter), fighter.y]).toEqual([first!.x, first!.y]);

  Object.assign(guards[0]!, { x: first!.x, y: first!.y });
  fighter.alive = false;

  await expect.poll(() => seenX(page, fighter), PATIENCE).toBe(taken[0]!.x);
  expect(fighter.y).toBe(taken[0]!.y);
});
