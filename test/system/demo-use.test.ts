/** The arena demo in a player's hands: small screens, touch, focus, chat and a bad link. */
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import type { GameClient } from "../../demo/page/game-client.js";
import type { Demo } from "../../demo/server/serve.js";
import type { Fighter } from "../../schema/fighter.js";
import { Match, Score } from "../../schema/match.js";
import { Pilot } from "../../schema/pilot.js";
import { PATIENCE, keepBusy, serve, textOf, useBrowser } from "./demo-visits.js";
import { LAPTOP, PHONE, misplaced } from "./screens.js";

declare const client: GameClient;

const { visit } = useBrowser();

function commandOf(fighter: Fighter) {
  return expect.poll(() => ({ ...fighter.command }), PATIENCE);
}

/** Looks in each tick, since the cooldown may be over before a slow page has shown the shot. */
async function expectRailgun(demo: Demo, fighter: Fighter, tap: () => Promise<void>) {
  let hasFired = false;
  demo.server.addLocal({ lateUpdate: () => (hasFired ||= fighter.railgunCooldown.isRunning) });
  await tap();
  await expect.poll(() => hasFired, PATIENCE).toBe(true);
}

/** In CSS pixels, over the page's text and that of the arena's next frame. */
function smallestText(page: Page) {
  return page.evaluate(async () => {
    const sizes = [...document.querySelectorAll("body *")]
      .filter((part) => part.checkVisibility())
      .map((part) => parseFloat(getComputedStyle(part).fontSize) * part.currentCSSZoom);
    const brush = document.querySelector("canvas")!.getContext("2d")!;
    await new Promise<void>((resolve) => {
      brush.fillText = () => {
        const { a, b } = brush.getTransform();
        sizes.push((Number(/([\d.]+)px/.exec(brush.font)![1]) * Math.hypot(a, b)) / devicePixelRatio);
        resolve();
      };
    });
    return Math.min(...sizes);
  });
}

async function say(page: Page, text: string) {
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

test("on a phone, two thumbs steer and fire, and the panels open one at a time", async () => {
  const demo = await serve();
  const { page, fighter } = await visit(demo, 500, PHONE);
  const session = await page.context().newCDPSession(page);
  async function thumb(id: number, selector: string, right: number, down: number) {
    const { x, y, width } = (await page.locator(selector).boundingBox())!;
    return { id, x: x + width / 2 + right, y: y + width / 2 + down };
  }

  const touchPoints = [await thumb(0, "#move-stick", -40, 0), await thumb(1, "#aim-stick", 0, 40)];
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  await commandOf(fighter).toMatchObject({ moveX: -1, moveY: 0, fireBolt: true, aim: expect.closeTo(Math.PI / 2, 1) });
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await commandOf(fighter).toMatchObject({ moveX: 0, fireBolt: false });
  await expectRailgun(demo, fighter, () => page.tap("#rail-button"));

  const open = () => page.locator("details[open] summary").allTextContents();
  expect(await open()).toEqual([]);
  for (const name of ["Scores", "Chat", "Network", "Stats"]) {
    await page.locator("summary", { hasText: name }).tap();
    await expect.poll(open, PATIENCE).toEqual([expect.stringContaining(name)]);
    expect(await misplaced(page)).toEqual([]);
  }
  expect(await smallestText(page)).toBeGreaterThanOrEqual(11);
  expect(await page.getAttribute("#chat", "placeholder")).toBe("Tap to chat");
});

test("on a small laptop, every panel fits, can be read and folds away", async () => {
  const { page } = await visit(await serve(), 500, LAPTOP);
  expect(await page.locator("details[open]").count()).toBe(4);
  expect(await misplaced(page)).toEqual([]);
  expect(await smallestText(page)).toBeGreaterThanOrEqual(11);

  await page.locator("summary", { hasText: "Network" }).click();
  expect(await page.isVisible("#latency")).toBe(false);
});

test("a switch or a slider keeps the keys only if Tab has led to it", async () => {
  const demo = await serve();
  const { page, fighter } = await visit(demo, 500);
  await page.click("#compensation");
  await expectRailgun(demo, fighter, () => page.keyboard.press("Space"));
  expect(await page.isChecked("#compensation")).toBe(false);

  await page.click("#jitter");
  const jitter = await page.inputValue("#jitter");
  await page.keyboard.down("ArrowLeft");
  await commandOf(fighter).toMatchObject({ moveX: -1 });
  await page.keyboard.up("ArrowLeft");
  expect(await page.inputValue("#jitter")).toBe(jitter);

  await page.click("#jitter");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  expect(await page.inputValue("#loss")).toBe("1");
});

test("a fighter stops when its tab is left with a key held, and stays still when the tab returns", async () => {
  const { page, fighter } = await visit(await serve(), 500);
  await page.keyboard.down("KeyD");
  await page.mouse.move(600, 350);
  await page.mouse.down();
  await commandOf(fighter).toMatchObject({ moveX: 1, fireBolt: true });

  // A headless page is never hidden, so this does what hiding does: the event comes, and frames stop.
  const tab = await page.evaluateHandle(async () => {
    const { requestAnimationFrame } = window;
    const frame = await new Promise<FrameRequestCallback>((resolve) =>
      Object.assign(window, { requestAnimationFrame: resolve }),
    );
    document.dispatchEvent(new Event("visibilitychange"));
    return { show: () => Object.assign(window, { requestAnimationFrame }).requestAnimationFrame(frame) };
  });
  await commandOf(fighter).toMatchObject({ moveX: 0, fireBolt: false });

  await tab.evaluate(({ show }) => show());
  await page.keyboard.down("KeyS");
  await commandOf(fighter).toMatchObject({ moveX: 0, moveY: 1, fireBolt: false });
});

test("chat outlasts frags, scrolls, orders right-to-left text, and keeps a line that fails", async () => {
  const demo = await serve();
  const { page, fighter } = await visit(demo, 500);
  const match = demo.server.singleton(Match)!;
  const score = match.scores.get(fighter.id)!;
  const log = page.locator("#log");

  for (let line = 1; line <= 30; line++) match.showChat(score, `line ${line}`);
  for (let frag = 0; frag < 30; frag++) match.showFrag(score, score);
  await textOf(page, "#news").toContain("wrecked");
  expect(await log.locator("li").count()).toBe(30);
  await expect.poll(() => log.evaluate(({ scrollTop }) => scrollTop), PATIENCE).toBeGreaterThan(0);
  await log.hover();
  await page.mouse.wheel(0, -2000);
  await expect.poll(() => log.evaluate(({ scrollTop }) => scrollTop), PATIENCE).toBe(0);

  await say(page, "שלום!");
  await textOf(page, "#log").toContain("שלום!");
  expect(await log.evaluate(({ scrollTop }) => scrollTop)).toBe(0);
  const [name, mark, firstLetter] = await log.locator("li:last-child").evaluate(({ firstChild, lastChild }) => {
    const letters = [[firstChild, 0] as const, [lastChild, 4] as const, [lastChild, 0] as const];
    return letters.map(([part, offset]) => {
      const range = new Range();
      range.setStart(part!.firstChild!, offset);
      range.setEnd(part!.firstChild!, offset + 1);
      return range.getBoundingClientRect().left;
    });
  });
  expect(name).toBeLessThan(mark!);
  expect(mark).toBeLessThan(firstLetter!);

  Object.assign(demo.server.entities(Pilot)[0]!, { silentUntil: Infinity });
  await say(page, "too soon");
  await textOf(page, "#chat-failure").toBe("You are chatting too fast.");
  expect(await page.inputValue("#chat")).toBe("too soon");

  await page.evaluate(() => client.close());
  await say(page, "");
  await textOf(page, "#chat-failure").toBe("You are not connected. Your line may not have arrived.");
  expect(await page.inputValue("#chat")).toBe("too soon");
});

test("the overlay shows a stall, and states that have moved to the reliable channel", async () => {
  const demo = await serve();
  const { page } = await visit(demo, 500, { viewport: { width: 400, height: 300 } });
  await textOf(page, "#overlay").toMatch(/^TransportdatagramStatesquiet/);
  keepBusy(demo);
  const healthy = /^TransportdatagramStates(1[89]|2[012])\/s, last \d+ ms agoRound trip\d/;
  await textOf(page, "#overlay").toMatch(healthy);

  const pause = vi.spyOn(demo.server, "update").mockReturnValue(20);
  await textOf(page, "#overlay").toMatch(
    /datagram, stalledStates0\/s, last [01]\.\d s agoRound tripunknownLost or overtakenunknown/,
  );
  pause.mockRestore();
  await textOf(page, "#overlay").not.toContain("stalled");

  await page.locator("summary", { hasText: "Network" }).click();
  await page.fill("#latency", "200");
  await page.fill("#loss", "50");
  await textOf(page, "#overlay").toMatch(/Lost or overtaken(at least \d|[3-6]\d\.)/);

  // Loss moves states to the reliable channel only by chance. Large events always do.
  await page.fill("#loss", "0");
  const match = demo.server.singleton(Match)!;
  const chatter = () => {
    for (let line = 0; line < 7; line++) match.showChat(new Score(), "x".repeat(360));
  };
  demo.server.addLocal({ update: () => demo.server.tick % 9 === 0 && chatter() });
  await textOf(page, "#overlay").toMatch(/datagram, \d\d% reliable.*Lost or overtakenat least \d/);
});
