import { setImmediate } from "node:timers/promises";
import { localConnector, serveInWorker } from "netgen";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../fixtures/network/schema/walker.js";
import { type Game, createGame } from "../scenes/network.js";

const FRAME_MS = 20;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", "Date"] }));
afterEach(() => void vi.useRealTimers());

function createPorts() {
  const channel = new MessageChannel();
  onTestFinished(() => channel.port1.close());
  return channel;
}

function throughPort(server: Game) {
  const { port1, port2 } = createPorts();
  serveInWorker(server, port1);
  return localConnector(port2);
}

function createPage() {
  const client = createClient();
  onTestFinished(() => client.close());
  async function play(ms: number) {
    for (let left = ms; left > 0; left -= FRAME_MS) {
      vi.advanceTimersByTime(FRAME_MS);
      await setImmediate();
      client.update();
      await setImmediate();
    }
  }
  return { client, play };
}

describe.each([
  ["in the page", (server: Game) => localConnector(server)],
  ["behind a port", throughPort],
])("a server %s", (_, connectorFor) => {
  async function start() {
    const server = createGame();
    const practice = connectorFor(server);
    const { client, play } = createPage();
    void client.connect(practice);
    await play(500);
    const controller = client.controller(WalkerController)!;
    controller.pendingInput.walking = true;
    await play(500);
    return { server, practice, client, play, controller };
  }

  test("takes inputs and requests at its own rate, and can finish", async () => {
    const { server, client, play, controller } = await start();
    const before = controller.pawn!.confirmedSteps;
    const reply = controller.echo("hello");
    await play(1000);
    // A frame and a tick do not end together.
    expect(Math.abs(controller.pawn!.confirmedSteps - before - 30)).toBeLessThan(2);
    expect(await reply).toBe("hello");
    await server.finish("Well done.");
    await play(100);
    expect(client.disconnectReason).toEqual({ code: "finished", message: "Well done." });
  });

  test("stands still in a pause, times nothing out, and goes on without a jump", async () => {
    const { server, practice, client, play, controller } = await start();
    const statuses: string[] = [];
    client.on("status", (status) => statuses.push(status));
    practice.pause();
    await play(100);
    const moment = () => [server.tick, client.tick, client.serverTime, server.entities(Walker)[0]!.confirmedSteps];
    const paused = moment();
    const reply = controller.echo("later");
    await play(20_000);
    expect([practice.isPaused, moment()]).toEqual([true, paused]);
    practice.resume();
    await play(1000);
    for (const [index, now] of moment().entries()) expect(Math.abs(now - paused[index]! - 30)).toBeLessThan(2);
    expect([await reply, statuses, server.stats.skippedTicks, server.stats.skippedStates]).toEqual(["later", [], 0, 0]);
  });

  test("can pause while nothing moves, and the next move is not late", async () => {
    const { practice, client, play, controller } = await start();
    controller.pendingInput.walking = false;
    await play(3000);
    expect(client.stats.isQuiet).toBe(true);
    practice.pause();
    await play(5000);
    practice.resume();
    const before = controller.pawn!.confirmedSteps;
    controller.pendingInput.walking = true;
    await play(300);
    expect(controller.pawn!.confirmedSteps).toBeGreaterThan(before + 2);
  });

  test("stops its timer when the player has left, and a client that left in a pause can play elsewhere", async () => {
    const { server, practice, client, play } = await start();
    practice.pause();
    client.close();
    practice.resume();
    await play(200);
    expect([server.players, vi.getTimerCount()]).toEqual([[], 0]);
    practice.pause();
    void client.connect(practice).catch(() => {});
    await play(100);
    client.close();
    void client.connect(localConnector(createGame()));
    await play(2000);
    expect(client.serverTick).toBeGreaterThan(50);
  });
});

test("a page can connect before its worker has made the server", async () => {
  const { port1, port2 } = createPorts();
  const { client, play } = createPage();
  // A worker's messages are lost while it has no listener for them.
  port1.onmessage = () => {};
  void client.connect(localConnector(port2));
  await play(1000);
  serveInWorker(createGame(), port1);
  await play(300);
  expect(client.status).toBe("connected");
});

test("a worker that fails at its start rejects the connect", async () => {
  const worker = Object.assign(new EventTarget(), { postMessage() {} });
  const connected = createClient().connect(localConnector(worker));
  worker.dispatchEvent(Object.assign(new Event("error"), { message: "map is not defined" }));
  await expect(connected).rejects.toThrow("failed before it called serveInWorker: map is not defined");
});

test("a server that has not been awaited is an error", () => {
  expect(() => localConnector(Promise.resolve(createGame()) as never)).toThrow("await it");
});
