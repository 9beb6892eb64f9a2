import type { ListenOptions } from "netgen/node";
import { chromium } from "playwright-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { LOOPBACK, bind, serve, until } from "../transports/helpers.js";
import { tcpRelay, udpRelay } from "../transports/relays.js";
import type {} from "./page.js";
import { findProgram } from "./programs.js";
import { createSite } from "./site.js";

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: findProgram("chromium"),
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--allow-loopback-in-peer-connection"],
  });
});

afterAll(() => browser?.close());

/** Serves the page and the game from one port, with the game's UDP packets passing a relay. */
async function host(options: (origin: string) => ListenOptions = (origin) => ({ origins: [origin] })) {
  const httpServer = createSite();
  const relay = await udpRelay();
  relay.targetPort = await bind(httpServer);
  const origin = `http://${LOOPBACK}:${relay.targetPort}`;
  const game = await serve({ httpServer, webrtc: { publicPort: relay.port }, ...options(origin) });
  return { ...game, origin, relay };
}

async function visit(origin: string, url: string) {
  // With these, Chromium uses loopback for WebRTC and does not announce itself by multicast.
  const context = await browser.newContext({ permissions: ["camera", "microphone"] });
  const page = await context.newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(origin);
  await page.evaluate((target) => window.game.connect(target), url);
  const report = () => page.evaluate(() => window.game.report());

  return {
    page,
    /** Waits for a transport, and then until the server has confirmed a second of walking. */
    async playOver(transport: string) {
      await until(async () => (await report()).transport === transport);
      const { steps } = await report();
      await until(async () => (await report()).steps >= steps + 30);
      return report();
    },
  };
}

const UNBROKEN = { statuses: ["connecting", "connected"], violations: [] };

test("Chromium plays over WebRTC under a strict Content-Security-Policy", async () => {
  const { origin, url, relay } = await host();
  const tab = await visit(origin, url);

  expect(await tab.playOver("datagram")).toMatchObject({ ...UNBROKEN, transport: "datagram" });
  expect(relay.packetsToClient).toBeGreaterThan(30);
  expect(await tab.page.evaluate(() => window.game.echo("reliable"))).toBe("reliable");
});

test("two tabs share the server's one UDP port", async () => {
  const { origin, url } = await host(() => ({ webrtc: true }));
  const tabs = [await visit(origin, url), await visit(origin, url)];

  for (const tab of tabs) expect(await tab.playOver("datagram")).toMatchObject({ transport: "datagram" });
});

test("Chromium plays over the WebSocket where UDP is blocked", async () => {
  const { origin, url, relay } = await host();
  relay.toServer = false;
  const tab = await visit(origin, url);

  expect(await tab.playOver("stream")).toMatchObject({ ...UNBROKEN, transport: "stream" });
});

test("a game outlives a channel that dies, and takes it up again when it revives", async () => {
  const { origin, url, relay, departures } = await host();
  const tab = await visit(origin, url);
  await tab.playOver("datagram");

  relay.toServer = relay.toClient = false;
  expect(await tab.playOver("stream")).toMatchObject(UNBROKEN);

  relay.toServer = relay.toClient = true;
  expect(await tab.playOver("datagram")).toMatchObject(UNBROKEN);
  expect(departures).toEqual([]);
});

test("after a cut WebSocket the same player gets a new channel", async () => {
  const { origin, listener, departures } = await host(() => ({ webrtc: true }));
  const tcp = await tcpRelay(listener.port);
  const tab = await visit(origin, tcp.url);
  const { playerId } = await tab.playOver("datagram");

  tcp.cut();
  await until(() => tab.page.evaluate(() => window.game.report().statuses.length === 4));

  expect(await tab.playOver("datagram")).toMatchObject({ playerId, transport: "datagram" });
  expect(departures).toEqual([]);
});

test("closing the tab ends the player at once", async () => {
  const { origin, url, departures } = await host();
  const tab = await visit(origin, url);
  await tab.playOver("datagram");

  await tab.page.close();

  expect(await until(() => departures[0])).toMatchObject({ code: "closed" });
});

test("reloading the page ends the player at once", async () => {
  const { origin, url, departures } = await host();
  const tab = await visit(origin, url);

  await tab.page.reload();

  expect(await until(() => departures[0])).toMatchObject({ code: "closed" });
});

test("a page that returns from the back/forward cache has its player", async () => {
  const { origin, url, server, departures } = await host(() => ({ webrtc: false }));
  const tab = await visit(origin, url);

  await tab.page.goto(`${origin}/elsewhere`);
  await until(() => !server.players[0]?.isConnected);
  await tab.page.evaluate(() => history.back());

  await until(() => server.players[0]?.isConnected ?? true);
  expect(departures).toEqual([]);
});

test("a page on an origin that is not listed cannot connect", async () => {
  const { origin, url } = await host(() => ({ origins: ["https://game.example"] }));
  await expect(visit(origin, url)).rejects.toThrow("Cannot connect");
});
