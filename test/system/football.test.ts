import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { Car } from "../../demo/football/schema/car.js";
import { Bot, Driver } from "../../demo/football/schema/drivers.js";
import { Match } from "../../demo/football/schema/match.js";
import { Ball } from "../../demo/football/schema/props.js";
import type { FootballClient } from "../../demo/football/sharing.js";
import { PATIENCE, serve, textOf, useBrowser } from "./demo-visits.js";
import { LAPTOP, PHONE, misplaced } from "./screens.js";

declare const client: FootballClient;

const { openPage } = useBrowser();

/** Software WebGL is slow, and no check here looks at pixels. */
function skipDrawing() {
  WebGL2RenderingContext.prototype.drawElements = WebGL2RenderingContext.prototype.drawArrays = () => {};
}

function predicts(page: Page, { id }: Ball) {
  return expect.poll(() => page.evaluate((wanted) => client.isPredicted(client.entity(wanted)!), id), PATIENCE);
}

test("a player drives and jumps after using the switch, and sees a goal again", async () => {
  const { url, football } = await serve();
  const page = await openPage({ viewport: { width: 390, height: 400 } });
  await page.addInitScript(skipDrawing);
  await page.goto(`${url}football`);
  await textOf(page, "#notice").toBe("");
  for (const bot of football.entities(Bot)) bot.destroy();
  const [match, ball, car] = [football.singleton(Match)!, football.entities(Ball)[0]!, football.entities(Car)[0]!];
  const driver = football.entities(Driver)[0]!;
  let highest = 0;
  football.addLocal({ lateUpdate: () => (highest = Math.max(highest, car.position.y)) });
  match.startCountdown();
  // A slow page could miss all three seconds.
  match.timer.pause();
  await textOf(page, "#banner").toMatch(/^[123]$/);
  match.timer.resume();
  await predicts(page, ball).toBe(true);

  await page.getByText("Network", { exact: true }).click();
  await page.uncheck("#sharing");
  await predicts(page, ball).toBe(false);
  await expect.poll(() => match.phase, PATIENCE).toBe("play");
  await page.keyboard.press("Space");
  await expect.poll(() => highest, PATIENCE).toBeGreaterThan(1.5);
  expect(await page.isChecked("#sharing")).toBe(false);

  await page.keyboard.down("ArrowDown");
  await expect.poll(() => car.position.x, PATIENCE).toBeLessThan(-16);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await expect.poll(() => driver.currentInput.throttle, PATIENCE).toBe(0);

  const goals = match.blue;
  Object.assign(ball.position, { x: 32, z: 0 });
  await page.locator("#replay").waitFor();
  await textOf(page, "#blue").toBe(String(goals + 1));
  await page.locator("#replay").waitFor({ state: "hidden" });
});

test("on a phone, thumbs drive and boost, and no panel covers another there or on a small laptop", async () => {
  const { url, football } = await serve();
  const page = await openPage(PHONE);
  await page.addInitScript(skipDrawing);
  await page.goto(`${url}football`);
  await textOf(page, "#notice").toBe("");
  const pedals = () => expect.poll(() => ({ ...football.entities(Driver)[0]!.currentInput }), PATIENCE);
  const session = await page.context().newCDPSession(page);
  async function thumb(id: number, selector: string, right: number) {
    const { x, y, width, height } = (await page.locator(selector).boundingBox())!;
    return { id, x: x + width / 2 + right, y: y + height / 2 };
  }

  const touchPoints = [await thumb(0, "#move-stick", -40), await thumb(1, "#boost", 0)];
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  await pedals().toMatchObject({ throttle: 1, steer: 1, boost: true });
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await pedals().toMatchObject({ throttle: 0, steer: 0, boost: false });

  for (const { viewport } of [PHONE, LAPTOP]) {
    await page.setViewportSize(viewport);
    for (const name of ["Game", "Network", "Stats"]) {
      await page.locator("summary", { hasText: name }).tap();
      expect(await misplaced(page)).toEqual([]);
    }
  }
});
