import type { BrowserContextOptions, Page } from "playwright-core";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { Bot, Driver } from "../../demo/football/schema/drivers.js";
import type { Match, Team } from "../../demo/football/schema/match.js";
import { Ball } from "../../demo/football/schema/props.js";
import type { FootballClient } from "../../demo/football/sharing.js";
import type { Demo } from "../../demo/server/serve.js";
import { PATIENCE, serve, tapUntil, textOf, useBrowser } from "./demo-visits.js";
import { ENDLESS_SECONDS, Referee } from "./football-referee.js";
import { LAPTOP, PHONE, misplaced } from "./screens.js";
import { freeze, hide, show } from "./tabs.js";

declare const client: FootballClient;
declare const viewer: FootballClient;
/** The server's time that each frame of a replay has shown. */
declare const replayed: number[];

const TICK_RATE = 60;
const { enter } = useBrowser();
let demo: Demo;
let referee: Referee;
let match: Match;

beforeEach(async () => {
  demo = await serve();
  referee = new Referee(demo.football);
  match = referee.match;
});

function eventually<T>(read: () => T) {
  return expect.poll(read, PATIENCE);
}

/** The page calls `viewer.update()` once for each frame of a replay. */
function logReplays() {
  const update = viewer.update.bind(viewer);
  Object.assign(window, { replayed: [] });
  viewer.update = () => {
    update();
    replayed.push(viewer.serverTime);
  };
}

/** Waits until the player has a car. That is some time after the page has connected, and starts a new match. */
async function join(options: BrowserContextOptions = { viewport: { width: 390, height: 400 } }) {
  const page = await enter(`${demo.url}football`, options);
  await page.evaluate(logReplays);
  const playerId = await page.evaluate(() => client.playerId);
  const driver = demo.football.entities(Driver).find(({ ownerId }) => ownerId === playerId)!;
  let car = driver.pawn;
  await eventually(() => (car ??= driver.pawn)).not.toBeNull();
  return { page, driver, car: car! };
}

/** The texts of one frame. */
function hudOf(page: Page, ids = ["blue", "orange", "clock", "banner"]) {
  return eventually(() => page.evaluate((all) => all.map((id) => document.getElementById(id)!.textContent), ids));
}

test("the first visitor gets a kickoff at 0-0, and the match has an end, a result and a next match", async () => {
  await eventually(() => match.phase).toBe("play");
  Object.assign(match, { blue: 6, orange: 2 });
  referee.holdsKickoff = true;
  const { page } = await join();
  await hudOf(page).toEqual(["0", "0", "2:00", "3"]);

  referee.release();
  await textOf(page, "#clock").toMatch(/^1:\d\d$/);
  await eventually(() => match.phase).toBe("play");
  match.orange = 1;
  match.clock.start(0.5);
  await eventually(() => match.phase).toBe("result");
  match.timer.pause();
  await hudOf(page).toEqual(["0", "1", "0:00", "Orange wins"]);
  await textOf(page, "#next").toMatch(/^Next match in \d$/);

  referee.holdsKickoff = true;
  match.timer.start(0);
  await hudOf(page).toEqual(["0", "0", "2:00", "3"]);
  await textOf(page, "#next").toBe("");
});

describe("a replay", () => {
  /** Scores, and keeps the match at the start of the replay until `release`. Returns the tick of the goal. */
  async function score(team: Team) {
    const before = match.goalTick;
    const isDue = () => match.goalTick !== before && match.timer.elapsed > 1.6;
    referee.isStopped = isDue;
    referee.shoot(team);
    await eventually(isDue).toBe(true);
    return match.goalTick;
  }

  /** Waits for a replay to end by itself, and returns its frames in seconds from the goal. */
  async function watchReplay(page: Page, goalTick: number) {
    await page.waitForFunction(() => replayed.length > 0 && document.getElementById("replay")!.hidden);
    return (await page.evaluate(() => replayed.splice(0))).map((time) => (time - goalTick) / TICK_RATE);
  }

  async function playFor(seconds: number) {
    await eventually(() => match.phase).toBe("play");
    const end = demo.football.tick + seconds * TICK_RATE;
    await eventually(() => demo.football.tick).toBeGreaterThan(end);
  }

  function endGoal() {
    referee.release();
    match.startCountdown();
    // The kickoff needs a tick to take the ball out of the net.
    match.timer.start(0.1);
  }

  test("runs from its first second to its last, and is of the new goal after a hidden tab", async () => {
    const { page } = await join();
    referee.sendEveryState();
    // The whole clip must be from after that call, which a page that is slow to start has put off.
    await playFor(5);
    const frames = await watchReplay(page, await score("blue"));
    expect(frames.at(-1)! - frames[0]!).toBeGreaterThan(4.2);
    expect(frames[0]).toBeLessThan(-1);
    expect(new Set(frames).size).toBe(frames.length);

    endGoal();
    await textOf(page, "#banner").toBe("");
    await playFor(1);
    await score("blue");
    await page.waitForFunction(() => replayed.length > 0);
    await hide(page);
    await page.evaluate(() => replayed.splice(0));
    endGoal();
    await playFor(3);
    const goalTick = await score("orange");
    // A hidden tab plays its states only now and then, so those that wait count too.
    const newestSeconds = () => client.serverTick * client.deltaTime + client.stats.bufferMs / 1000;
    await eventually(() => page.evaluate(newestSeconds)).toBeGreaterThan(goalTick / TICK_RATE + 1.1);
    await show(page);
    const next = await watchReplay(page, goalTick);
    expect(next[0]).toBeLessThan(-1);
    expect(next[0]).toBeGreaterThan(-3.5);
    expect(next.at(-1)).toBeGreaterThan(1);
  });

  test("is not shown to someone who has joined after the goal", async () => {
    await score("blue");
    referee.isStopped = () => false;
    // As if another player were driving. A first visitor would get a kickoff.
    vi.spyOn(match, "restart").mockImplementation(() => {});
    const { page, driver } = await join();
    await hudOf(page).toEqual(["1", "0", expect.any(String), "Goal!"]);
    await page.keyboard.down("ArrowUp");
    await eventually(() => driver.currentInput.throttle).toBe(1);

    expect(await page.evaluate(() => replayed)).toEqual([]);
    await eventually(() => page.locator("#banner", { hasText: "Goal!" }).isVisible()).toBe(true);
  });
});

test("a bot drives while the tab is hidden or frozen, and then gives the car back", async () => {
  const { page, driver, car } = await join();
  const hasBot = () => demo.football.entities(Bot).some(({ pawn }) => pawn === car);
  match.blue = 3;

  for (const leave of [hide, freeze]) {
    await leave(page);
    await eventually(hasBot).toBe(true);
    await eventually(() => Math.hypot(car.velocity.x, car.velocity.z)).toBeGreaterThan(3);
    await show(page);
    await eventually(() => driver.pawn === car && !hasBot()).toBe(true);
    await textOf(page, "#notice").toBe("");
    await textOf(page, "#blue").toBe("3");
  }
});

test("a player who goes to another page leaves, and is not waited for", async () => {
  const reasons: string[] = [];
  demo.football.on("leave", (_player, { code }) => reasons.push(code));
  const { page } = await join();
  await page.goto("about:blank");
  await eventually(() => reasons).toEqual(["closed"]);
});

test("the countdown stops when the server hangs or closes", async () => {
  const { page } = await join();
  match.startCountdown();
  match.timer.start(ENDLESS_SECONDS);
  await textOf(page, "#banner").toMatch(/^4\d\d$/);

  referee.isStopped = () => true;
  await hudOf(page, ["notice", "banner"]).toEqual(["Waiting for the server…", ""]);

  referee.release();
  await textOf(page, "#banner").toMatch(/^4\d\d$/);
  demo.football.close();
  await eventually(() => page.evaluate(() => client.status)).toBe("closed");
  await textOf(page, "#banner").toBe("");
});

test("a player drives and jumps after using the switch", async () => {
  // No bot pushes the car, or drives it while a busy machine holds the page up.
  demo.football.addLocal({ update: () => [...demo.football.entities(Bot)].forEach((bot) => bot.destroy()) });
  referee.holdsKickoff = true;
  const { page, driver, car } = await join();
  const { id } = demo.football.entities(Ball)[0]!;
  const predictsBall = () => eventually(() => page.evaluate((ball) => client.isPredicted(client.entity(ball)!), id));
  await predictsBall().toBe(true);

  await page.getByText("Network", { exact: true }).click();
  await page.uncheck("#sharing");
  await predictsBall().toBe(false);
  referee.release();
  await eventually(() => match.phase === "play" && driver.pawn !== null).toBe(true);
  let [highest, ticksAway] = [0, 0];
  demo.football.addLocal({
    lateUpdate() {
      highest = Math.max(highest, car.position.y);
      if (!driver.pawn) ticksAway++;
    },
  });
  await tapUntil(page, {
    tap: () => page.keyboard.press("Space"),
    hasWorked: () => highest > 1.5,
    countMishaps: () => ticksAway,
  });
  expect(await page.isChecked("#sharing")).toBe(false);

  await page.keyboard.down("ArrowDown");
  await eventually(() => driver.currentInput.throttle).toBe(-1);
  await eventually(() => car.position.x * car.attack).toBeLessThan(-16);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await eventually(() => driver.currentInput.throttle).toBe(0);
});

test("on a phone, thumbs drive and boost, and no panel covers another there or on a small laptop", async () => {
  const { page, driver } = await join(PHONE);
  const pedals = () => expect.poll(() => ({ ...driver.currentInput }), PATIENCE);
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
