/** Both demos when a player has been away: Back, a frozen page, a restart, and a server that cannot take them. */
import { once } from "node:events";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { SocketLink } from "../../demo/net/socket-link.js";
import type { GameClient } from "../../demo/page/game-client.js";
import type { Demo } from "../../demo/server/serve.js";
import { createClient } from "../../generated/index.js";
import { Fighter } from "../../schema/fighter.js";
import { PATIENCE, keepBusy, seenX, serve, textOf, useBrowser } from "./demo-visits.js";
import { freeze, show } from "./tabs.js";

declare const client: GameClient;

const { openPage, enter } = useBrowser();

const SMALL = { viewport: { width: 400, height: 400 } };
const EXPIRED = "The game has restarted, or you were away too long. Join again to play on.";
/** Longer than a silent link's timeout and the grace period together. */
const LONG_PATIENCE = { timeout: 90_000 };

async function enterBoth({ url }: Demo) {
  return [await enter(url, SMALL), await enter(`${url}football/`, SMALL)];
}

function playerCounts({ server, football }: Demo) {
  return [server, football].map(({ players }) => [...players].length);
}

async function joinAgain(page: Page) {
  await page.getByRole("button", { name: "Join again" }).click();
  await page.waitForFunction(() => client.status === "connected");
  await page.locator("#rejoin").waitFor({ state: "hidden" });
}

/** As when the process is killed: the sockets close, and nobody is told why. */
async function crash(demo: Demo) {
  for (const server of [demo.server, demo.football]) vi.spyOn(server, "close").mockResolvedValue();
  await demo.close();
}

test.each([
  { path: "", other: "Car football", toggle: "#prediction" },
  { path: "football/", other: "Arena", toggle: "#sharing" },
])("after the link to $other and Back, the controls, labels and link agree", async ({ path, other, toggle }) => {
  const demo = await serve();
  keepBusy(demo);
  const page = await enter(demo.url + path);
  await page.fill("#latency", "250");
  await page.fill("#jitter", "10");
  await page.fill("#loss", "7");
  await page.uncheck(toggle);

  await page.getByRole("link", { name: other }).click();
  await page.waitForURL((now) => now.pathname !== `/${path}`);
  await page.goBack();

  await expect
    .poll(() => page.locator(".slider output").allTextContents(), PATIENCE)
    .toEqual(["250 ms", "10 ms", "7%"]);
  expect(await Promise.all(["#latency", "#jitter", "#loss"].map((id) => page.inputValue(id)))).toEqual([
    "250",
    "10",
    "7",
  ]);
  expect(await page.isChecked(toggle)).toBe(false);
  await page.waitForFunction(() => "client" in window && client.status === "connected");
  await page.waitForFunction(() => client.stats.roundTripMs > 480 && client.stats.loss > 0);
  if (!path) expect(await page.evaluate(() => client.predicts)).toBe(false);
});

test("a frozen page plays on if it wakes within the grace period, and gets a button if not", async () => {
  const demo = await serve();
  const pages = await enterBoth(demo);
  const players = [...demo.server.players, ...demo.football.players];
  const areConnected = () => expect.poll(() => players.map(({ isConnected }) => isConnected), LONG_PATIENCE);

  await Promise.all(pages.map(freeze));
  await areConnected().toEqual([false, false]);
  await Promise.all(pages.map(show));
  await areConnected().toEqual([true, true]);
  for (const page of pages) await page.waitForFunction(() => client.status === "connected");
  await textOf(pages[0]!, "#notice").toBe("");

  await Promise.all(pages.map(freeze));
  await expect.poll(() => playerCounts(demo), LONG_PATIENCE).toEqual([0, 0]);
  await Promise.all(pages.map(show));
  for (const page of pages) {
    await textOf(page, "#notice").toBe(EXPIRED);
    await joinAgain(page);
  }
  expect(playerCounts(demo)).toEqual([1, 1]);
  await textOf(pages[0]!, "#notice").toBe("");
  await textOf(pages[0]!, "#scores").toBe("Player 200");
}, 240_000);

test("after a restart, quick or slow, a button leads back into the game", async () => {
  const first = await serve();
  const port = Number(new URL(first.url).port);
  const pages = await enterBoth(first);
  const arena = pages[0]!;

  await crash(first);
  for (const page of pages) await textOf(page, "#notice").toBe("Reconnecting…");
  const second = await serve(port);
  for (const page of pages) {
    await textOf(page, "#notice").toBe(EXPIRED);
    await joinAgain(page);
  }

  await crash(second);
  for (const page of pages) await textOf(page, "#notice").toBe("Reconnecting…");
  // The clock runs on until the states that had arrived are played.
  await arena.waitForFunction(() => client.stats.bufferDepth === 0);
  const clock = await arena.textContent("#clock");
  for (const page of pages) await textOf(page, "#notice").toBe("There is no connection to the game.");
  expect(await arena.textContent("#clock")).toBe(clock);

  // The button is still there after a click that came too soon.
  await Promise.all([arena.waitForEvent("websocket"), arena.click("#rejoin")]);
  await arena.locator("#rejoin").waitFor();
  const third = await serve(port);
  for (const page of pages) await joinAgain(page);
  expect(playerCounts(third)).toEqual([1, 1]);
  const fighter = third.server.entities(Fighter)[0]!;
  Object.assign(fighter, { x: 500, y: 80 }).teleport();
  await arena.keyboard.down("KeyD");
  await expect.poll(() => fighter.x, PATIENCE).toBeGreaterThan(550);
  await expect.poll(() => seenX(arena, fighter), PATIENCE).toBeGreaterThan(550);

  await third.close();
  for (const page of pages) {
    await textOf(page, "#notice").toBe("The game has closed.");
    expect(await page.isVisible("#rejoin")).toBe(true);
  }
}, 180_000);

test("a full server says so, and the keyboard gets the player in once there is a place", async () => {
  const { url, server } = await serve();
  const others = Array.from({ length: server.limits.maxPlayers }, () => createClient());
  const frames = setInterval(() => others.forEach((other) => other.update()), 100);
  onTestFinished(() => {
    clearInterval(frames);
    for (const other of others) other.close();
  });
  async function openLink() {
    const socket = new WebSocket(url.replace("http", "ws"));
    await once(socket, "open");
    return new SocketLink(socket);
  }
  await Promise.all(others.map((other) => other.connect(openLink)));
  const page = await openPage(SMALL);

  await page.goto(url);
  await textOf(page, "#notice").toBe("The game has no free place. Try again later.");

  others[0]!.close();
  await expect.poll(() => [...server.players].length, PATIENCE).toBe(others.length - 1);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await textOf(page, "#scores .own").toContain("Player 33");
});

test("a page that no longer fits its server gets a button that reloads it", async () => {
  const { url, server, football } = await serve();
  const otherSchema = vi.spyOn(server, "accept").mockImplementation((link) => football.accept(link));
  const page = await openPage(SMALL);
  await page.goto(url);
  await textOf(page, "#notice").toContain("The game has been updated.");

  otherSchema.mockRestore();
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Reload" }).click()]);

  await textOf(page, "#scores .own").toContain("Player 1");
});
