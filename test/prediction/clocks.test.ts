import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { createServer, protocol } from "../fixtures/prediction/generated/index.js";
import { Hero, Rules, type Target } from "../fixtures/prediction/schema/index.js";
import {
  type Arena,
  type ArenaOptions,
  BAD_LINK,
  SEND_RATES,
  TICK_RATE,
  arena,
  stepsOf,
} from "../scenes/prediction.js";

const TICK_MS = 1000 / TICK_RATE;

/** Both entities stand at `x = tick`, so their views show the two clocks. */
function clocks(options: ArenaOptions): Arena & { lead: () => number; shown: () => number } {
  const follow = (entity: Hero | Target): number => (entity.x = entity.world.tick);
  const scene = arena({ ...options, hero: follow, target: follow });
  const { client, mine, theirs } = scene;
  return { ...scene, lead: () => client.view(mine).x + 1, shown: () => client.view(theirs).x };
}

describe.each(SEND_RATES)("with sendEvery %i", (sendEvery) => {
  test("prediction leads by half the round trip and a small margin, and playback trails by a state and 25 ms", () => {
    const { game, server, lead, shown } = clocks({ sendEvery, frameRate: 144 });
    game.step(150);
    expect((lead() - server.tick) * TICK_MS - 75).toBeGreaterThan(0);
    expect((lead() - server.tick) * TICK_MS - 75).toBeLessThan(30);
    expect(Math.abs((server.tick - sendEvery - shown()) * TICK_MS - 75 - 25)).toBeLessThan(10);
  });

  test("loss widens the lead by two ticks and the buffer by a state, until it has stopped for a while", () => {
    const { game, server, link, lead, shown } = clocks({ sendEvery, link: { kind: "datagram" } });
    const marginsAfter = (loss: number, seconds: number): [number, number] => {
      link.configure({ loss });
      game.step(seconds * TICK_RATE);
      return [lead() - server.tick, server.tick - shown()];
    };
    const [clean, lossy, cleanAgain] = [marginsAfter(0, 5), marginsAfter(0.05, 10), marginsAfter(0, 15)];
    expect(lossy[0] - clean[0]).toBeCloseTo(2, 0);
    expect(lossy[1] - clean[1]).toBeCloseTo(sendEvery, 0);
    for (const i of [0, 1]) expect(cleanAgain[i]).toBeCloseTo(clean[i]!, 0);
  });

  test.each([0, 200])("when latency moves to %i ms, both clocks follow within a stretch of 10%", (latencyMs) => {
    const { game, server, client, link, film, lead, shown } = clocks({ sendEvery });
    link.configure({ latencyMs });
    const frames = film(240, () => ({ lead: lead(), shown: shown(), deltaTime: client.deltaTime }));
    for (const step of stepsOf(frames.map(({ lead }) => lead))) expect(Math.abs(step / 0.5 - 1)).toBeLessThan(0.101);
    expect(Math.max(...stepsOf(frames.map(({ shown }) => shown))) / 0.5).toBeLessThan(1.101);
    expect(new Set(frames.map(({ deltaTime }) => deltaTime))).toEqual(new Set([1 / TICK_RATE]));
    const late = server.stats.lateInputs;
    game.step(60);
    expect(server.stats.lateInputs).toBe(late);
    expect((lead() - server.tick) * TICK_MS - latencyMs).toBeLessThan(120);
  });

  test("when latency jumps by more than 250 ms, prediction snaps ahead, and the late inputs are counted", () => {
    const { game, server, client, link, film } = clocks({ sendEvery });
    const before = server.stats.lateInputs;
    link.configure({ latencyMs: 475 });
    expect(Math.max(...stepsOf(film(60, () => client.tick)))).toBeGreaterThan(8);
    const late = server.stats.lateInputs;
    game.step(90);
    expect(late).toBeGreaterThan(before);
    expect([server.stats.lateInputs, client.stats.lateInputs]).toEqual([late, late]);
  });

  test("when prediction snaps ahead between two states, a walking hero is at once where that tick has it", () => {
    const { client, mine, link, film } = arena({ sendEvery, frameRate: 144, hero: (hero) => (hero.x += 0.25) });
    const start = mine.x - client.tick / 4;
    link.configure({ latencyMs: 375 });
    const frames = film(60, () => ({ tick: client.tick, x: mine.x }));
    expect(Math.max(...stepsOf(frames.map(({ tick }) => tick)))).toBeGreaterThan(8);
    for (const { tick, x } of frames) expect(x).toBe(start + tick / 4);
  });

  test.each(["stream", "datagram"] as const)(
    "after latency jumps to 2 s and back on a %s, delays come down",
    (kind) => {
      const { game, server, client, link, film, lead, shown } = clocks({ sendEvery, link: { kind } });
      const before = [lead() - server.tick, server.tick - shown()];
      link.configure({ latencyMs: 2000 });
      const slow = film(300, shown);
      link.configure({ latencyMs: 75 });
      expect(Math.min(...stepsOf([...slow, ...film(600, shown)]))).toBeGreaterThanOrEqual(0);
      game.step();
      expect(client.status).toBe("connected");
      expect(lead() - server.tick).toBeLessThan(before[0]! + 0.5);
      expect(server.tick - shown()).toBeLessThan(before[1]! + 0.5);
    },
  );

  test("after a short stall, playback resumes where it stopped and catches up at most 10% fast", () => {
    const { server, link, film, shown } = clocks({ sendEvery });
    const delay = server.tick - shown();
    link.configure({ loss: 1 });
    const stalled = film(15, shown);
    link.configure({ loss: 0 });
    const steps = stepsOf([...stalled, ...film(600, shown)]);
    expect(steps).toContain(0);
    expect(Math.max(...steps) / 0.5).toBeLessThan(1.101);
    expect(server.tick - shown()).toBeCloseTo(delay, 0);
  });

  test("after a stall of over a second, playback jumps and runs the overdue RPCs in order", () => {
    const { game, server, client, link, hero, shown } = clocks({ sendEvery });
    const calls: string[] = [];
    for (const name of ["bang", "shout"] as const) client.onRpc(Hero, name, () => calls.push(name));
    link.configure({ loss: 1 });
    for (const name of ["shout", "bang", "shout"] as const) {
      hero[name]();
      game.step(20);
    }
    link.configure({ loss: 0 });
    game.step(5);
    expect(calls).toEqual(["shout", "bang", "shout"]);
    expect(server.tick - shown()).toBeLessThan(12);
  });

  test("a tab that comes back from hiding is predicting without corrections within a second", () => {
    const { game, server, client, connection, input, mine, hero, corrections } = arena({ sendEvery });
    input.moveX = 1;
    game.step(10);
    connection.hidden = true;
    game.step(300);
    connection.hidden = false;
    game.step(30);
    corrections.length = 0;
    input.moveX = -1;
    game.step(30);
    expect(client.tick - server.tick).toBeLessThan(8);
    expect(mine.x).toBeLessThan(hero.x);
    expect(corrections).toEqual([]);
  });

  test("stats describe the link", () => {
    const { client, film } = clocks({ sendEvery, link: { ...BAD_LINK, jitterMs: 15 } });
    const frames = film(1800, () => client.stats);
    const mean = (name: "roundTripMs" | "jitterMs" | "loss" | "bufferDepth" | "bufferMs"): number =>
      frames.reduce((sum, stats) => sum + stats[name], 0) / frames.length;
    expect(mean("roundTripMs")).toBeCloseTo(150, -1);
    // Two delays that are spread evenly over 30 ms differ by 10 ms on average.
    expect(Math.abs(mean("jitterMs") - 10)).toBeLessThan(2);
    expect(Math.abs(mean("loss") - 0.05)).toBeLessThan(0.02);
    expect(Math.abs(mean("bufferDepth") - mean("bufferMs") / TICK_MS / sendEvery)).toBeLessThan(1);
    expect(mean("bufferMs")).toBeGreaterThan(sendEvery * TICK_MS);
    expect(client.stats.transport).toBe("datagram");
  });
});

test("on datagrams an input outlives the loss of the packet that first carried it", () => {
  const { game, hero, link, tap } = arena({ link: { kind: "datagram", loss: 0.1 }, fire: (hero) => hero.ammo-- });
  link.configure({ loss: 1 });
  tap();
  link.configure({ loss: 0 });
  game.step(30);
  expect(hero.ammo).toBe(999);
});

test("a stream carries each input once, so it takes fewer bytes than a lossy datagram link", () => {
  const bytesOn = (kind: "stream" | "datagram"): number => {
    const { game, link } = clocks({ link: { ...BAD_LINK, kind } });
    const before = link.bytesToServer;
    game.step(300);
    return link.bytesToServer - before;
  };
  expect(bytesOn("stream")).toBeLessThan(0.7 * bytesOn("datagram"));
});

test("an input that comes late is dropped and counted", () => {
  const { game, server, client, hero, mine, tap, unheard } = arena({ fire: (hero) => hero.ammo-- });
  const before = client.stats.lateInputs;
  unheard(tap, 6);
  game.step(30);
  expect([hero.ammo, mine.ammo]).toEqual([1000, 1000]);
  expect(client.stats.lateInputs).toBeGreaterThan(before);
  expect(client.stats.lateInputs).toBe(server.stats.lateInputs);
});

test("an entity that is idle for 70,000 ticks and then changes is seen to", () => {
  const game = createTestGame(protocol, { sendEvery: 3, locals: () => [new Rules({})] });
  const { client } = game.connect({ kind: "datagram", latencyMs: 20 });
  const hero = game.server.spawn(Hero);
  game.step(70_000);
  hero.x = 5;
  game.step(15);
  expect(client.view(client.entities(Hero)[0]!).x).toBe(5);
});

test("in a day at 60 Hz, each tick runs once", () => {
  const DAY_MS = 24 * 3600 * 1000;
  let nowMs = 0;
  let runs = 0;
  const server = createServer({ tickRate: 60, sendEvery: 60, clock: { now: () => nowMs } });
  server.update();
  const first = server.tick;
  server.addLocal({ update: () => void runs++ });
  while (nowMs < DAY_MS) {
    nowMs = Math.min(nowMs + 97.3, DAY_MS + 1);
    server.update();
  }
  expect([runs, server.tick - first, server.stats.skippedTicks]).toEqual([24 * 3600 * 60, runs, 0]);
});
