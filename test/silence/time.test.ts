import { describe, expect, test } from "vitest";
import type { Hero, Target } from "../fixtures/prediction/schema/index.js";
import { SECOND } from "../game.js";
import { type Arena, type ArenaOptions, arena, stepsOf } from "../scenes/prediction.js";

const MINUTE = 60 * SECOND;
const LINKS = [
  { kind: "stream", loss: 0 },
  { kind: "datagram", loss: 0 },
  { kind: "stream", loss: 0.1, jitterMs: 10 },
  { kind: "datagram", loss: 0.1, jitterMs: 10, duplicates: 0.1 },
] as const;

/** Waits, and checks that the wait was a silence. */
function keepSilent({ game, link, client }: Arena, ticks: number = MINUTE) {
  const before = link.bytesToClient + link.bytesToServer;
  game.step(ticks);
  expect(link.bytesToClient + link.bytesToServer - before).toBeLessThan(600 + ticks / 4);
  while (!client.stats.isQuiet) game.step();
}

describe.each(LINKS)("after a silence on a $kind link with a loss of $loss", (link) => {
  const start = (options: ArenaOptions = {}) => arena({ link, ...options });

  test.each([1, 3])("a movement starts at its own tick, with no slide and no jump (sendEvery %i)", (sendEvery) => {
    let startTick = Infinity;
    const scene = start({ sendEvery, target: (target) => (target.x = Math.max(0, target.world.tick - startTick)) });
    const { server, client, theirs, film } = scene;
    keepSilent(scene);
    startTick = server.tick + 2 * sendEvery - (server.tick % sendEvery);
    const frames = film(2 * SECOND, () => ({ x: client.view(theirs).x, tick: server.tick }));
    // It never leads the server, and a frame is half a tick long.
    expect(frames.filter(({ x, tick }) => x > Math.max(0, tick - startTick))).toEqual([]);
    const steps = stepsOf(frames.map(({ x }) => x));
    expect([Math.min(...steps), Math.max(...steps) < 0.6]).toEqual([0, true]);
    expect(frames.at(-1)!.x).toBeGreaterThan(2 * SECOND - 25);
  });

  test("timers, serverTick and serverTime have run on", () => {
    const scene = start();
    const { server, client, game, seen, film } = scene;
    const other = server.spawn(scene.hero.constructor as typeof Hero);
    for (const hero of [scene.hero, other]) hero.cooldown.start(100);
    game.step(SECOND);
    const frames = film(MINUTE, () => ({
      remote: seen(other).cooldown.remaining - other.cooldown.remaining,
      own: scene.mine.cooldown.remaining - scene.hero.cooldown.remaining,
      time: client.serverTime - game.clock.now() / (1000 / SECOND),
      tick: client.serverTick,
    }));
    expect(frames.filter(({ remote, own }) => remote < 0 || remote > 0.4 || own > 0 || own < -0.6)).toEqual([]);
    expect(frames.filter(({ time }) => Math.abs(time) > 1.5)).toEqual([]);
    expect(Math.min(...stepsOf(frames.map(({ tick }) => tick)))).toBe(0);
    expect(client.stats.isQuiet).toBe(true);
  });

  test("a press of one tick runs at its predicted tick, with no correction", () => {
    const fired: number[] = [];
    const scene = start({ fire: (hero) => (hero.ammo--, hero.world.server && fired.push(hero.world.tick)) });
    // A stream that loses the press delays it, with or without a silence.
    keepSilent(scene);
    if (link.kind === "stream") scene.link.configure({ loss: 0 });
    const { lateInputs } = scene.client.stats;
    const tick = scene.tap();
    scene.game.step(SECOND);
    expect([fired, scene.corrections, scene.client.stats.lateInputs]).toEqual([[tick], [], lateInputs]);
  });

  test("a wrong prediction is corrected although nothing changes on the server", () => {
    let wrongAt = Infinity;
    const hero = (each: Hero) => void (!each.world.server && each.world.tick === wrongAt && each.ammo--);
    const scene = start({ hero });
    keepSilent(scene);
    wrongAt = scene.client.tick + 1;
    scene.game.step(2);
    expect(scene.mine.ammo).toBe(999);
    scene.game.step(link.loss ? SECOND : 9);
    expect([scene.mine.ammo, scene.corrections.map(({ field }) => field)]).toEqual([1000, ["ammo"]]);
    keepSilent(scene, 10 * SECOND);
  });

  test("a wrongly predicted edit and a write to another's entity are undone", () => {
    let wrongAt = Infinity;
    const scene = start({
      hero(each) {
        if (each.world.server || each.world.tick !== wrongAt) return;
        each.items.push(1);
      },
      controller: ({ world }) => void (!world.server && world.tick === wrongAt + 60 && (scene.theirs.size.width = 9)),
    });
    keepSilent(scene, 10 * SECOND);
    wrongAt = scene.client.tick + 1;
    scene.game.step(2);
    expect(scene.mine.items.length).toBe(1);
    scene.game.step(SECOND);
    expect(scene.mine.items.length).toBe(0);
    while (scene.theirs.size.width === 0) scene.game.step();
    scene.game.step(SECOND);
    expect(scene.theirs.size.width).toBe(0);
  });

  test("a change that both sides predict with no input is not corrected", () => {
    let dueAt = Infinity;
    const scene = start({ hero: (each) => void (each.world.tick === dueAt && each.ammo++) });
    for (let round = 1; round <= 10; round++) {
      dueAt = scene.server.tick + 5 * SECOND;
      scene.game.step(6 * SECOND);
    }
    expect([scene.mine.ammo, scene.corrections]).toEqual([1010, []]);
  });

  test("each shot rewinds to what was on screen, from the silence into the movement", () => {
    let startTick = Infinity;
    const hits = { server: new Map<number, number>(), client: new Map<number, number>() };
    const scene = start({
      target: (target: Target) => void (target.world.tick > startTick && target.x++),
      fire({ world, id }) {
        const [side, target] = world.server ? [hits.server, scene.target] : [hits.client, scene.theirs];
        if (!world.isReplaying) world.withLagCompensation(world.entity(id)!, () => side.set(world.tick, target.x));
      },
    });
    scene.target.x = 50;
    scene.input.fire = true;
    keepSilent(scene);
    scene.link.configure({ loss: 0 });
    scene.game.step(SECOND);
    startTick = scene.server.tick;
    scene.game.step(SECOND);
    const ticks = [...hits.server.keys()].filter((tick) => tick > startTick - MINUTE / 2);
    expect(ticks.map((tick) => hits.server.get(tick))).toEqual(ticks.map((tick) => hits.client.get(tick)));
    expect(hits.server.get(scene.server.tick)).toBeGreaterThan(60);
  });

  test("inputHoldMs has kept a held key, and still frees it when the link dies", () => {
    const { game, input, controller, ...scene } = start({ limits: { inputHoldMs: 1000 } });
    input.fire = true;
    game.step(SECOND);
    const before = scene.link.bytesToServer;
    expect(new Set(scene.film(MINUTE, () => controller.currentInput.fire))).toEqual(new Set([true]));
    expect(scene.link.bytesToServer - before).toBeLessThan(2500);
    scene.link.configure({ loss: 1 });
    game.step(SECOND + 8 + 4); // The limit, the client's lead, and the gaps between renewals.
    expect(controller.currentInput.fire).toBe(false);
    scene.link.configure({ loss: 0 });
    game.step(2 * SECOND);
    expect(controller.currentInput.fire).toBe(true);
  });

  test("inputHoldMs stops a hidden tab, and costs nothing while no key is held", () => {
    const scene = start({ limits: { inputHoldMs: 500 } });
    const { game, input, controller, connection } = scene;
    keepSilent(scene);
    input.fire = true;
    game.step(2 * SECOND);
    connection.hidden = true;
    game.step(10 * SECOND);
    expect(controller.currentInput.fire).toBe(false);
    connection.hidden = false;
    game.step(SECOND);
    expect(controller.currentInput.fire).toBe(true);
  });

  test("a hidden tab still sends a changed input", () => {
    const scene = start();
    scene.connection.hidden = true;
    scene.game.step(10 * SECOND);
    scene.input.shot = 7;
    scene.game.step(SECOND);
    expect(scene.controller.currentInput.shot).toBe(7);
  });

  test("an input whose first packets are lost or late still takes over", () => {
    const scene = start();
    keepSilent(scene, 10 * SECOND);
    scene.unheard(() => (scene.input.shot = 7), 20);
    scene.game.step(2 * SECOND);
    expect(scene.controller.currentInput.shot).toBe(7);
    keepSilent(scene, 10 * SECOND);
  });

  test("the clocks have followed a route that became slower", () => {
    const scene = start({ fire: (hero) => hero.ammo-- });
    scene.link.configure({ latencyMs: 200, loss: 0 });
    scene.game.step(10 * SECOND);
    keepSilent(scene, 10 * SECOND);
    // The stalls of a lossy stream have left a margin that is larger than this change.
    if (link.kind === "datagram" || link.loss === 0)
      expect(Math.abs(scene.client.stats.roundTripMs - 400)).toBeLessThan(30);
    scene.tap();
    scene.game.step(SECOND);
    expect([scene.hero.ammo, scene.corrections]).toEqual([999, []]);
  });
});

test.each([
  { loss: 0.3, lossBurstMs: 0, inputHoldMs: 250 },
  { loss: 0.1, lossBurstMs: 300, inputHoldMs: 500 },
])("a held key outlasts datagrams with a loss of $loss in bursts of $lossBurstMs ms", ({ inputHoldMs, ...losses }) => {
  const scene = arena({ frameRate: 30, limits: { inputHoldMs }, link: { kind: "datagram", jitterMs: 20 } });
  scene.input.fire = true;
  scene.game.step(2 * SECOND);
  scene.link.configure(losses);
  const frames = scene.film(20 * MINUTE, () => scene.controller.currentInput.fire);
  expect([frames.filter((isHeld) => !isHeld).length, scene.player.stats.isQuiet]).toEqual([0, true]);
});

describe.each(["stream", "datagram"] as const)("a key that is held on a %s link", (kind) => {
  /** For an outage that starts in each of 20 ticks in a row, in which of its ticks the key is first free, or Infinity. */
  function freedAt(inputHoldMs: number, outageTicks: number, isBusy: boolean): number[] {
    return Array.from({ length: 20 }, (_, phase) => {
      const target = (each: Target) => void (isBusy && each.x++);
      const { game, link, input, controller, player } = arena({ limits: { inputHoldMs }, link: { kind }, target });
      input.fire = true;
      game.step(3 * SECOND + phase);
      expect(player.stats.isQuiet).toBe(!isBusy);
      for (let tick = 0; tick < outageTicks + SECOND; tick++) {
        link.configure({ loss: tick < outageTicks ? 1 : 0 });
        game.step();
        if (!controller.currentInput.fire) return tick;
      }
      return Infinity;
    });
  }

  test.each([500, 1000, 2000])("outlasts an outage of a tick less than %i ms, in a silence as without one", (ms) => {
    const outageTicks = (ms * SECOND) / 1000 - 1;
    for (const isBusy of [true, false])
      expect(freedAt(ms, outageTicks, isBusy).filter(Number.isFinite), `busy: ${isBusy}`).toEqual([]);
  });

  test.each([500, 1000, 2000])("is freed after %i ms, and in a silence at most a fifth of that later", (ms) => {
    const ticks = (ms * SECOND) / 1000;
    const [busy, silent] = [freedAt(ms, 2 * ticks, true), freedAt(ms, 2 * ticks, false)];
    expect(Math.min(...silent)).toBeGreaterThanOrEqual(Math.min(...busy));
    expect(Math.max(...silent)).toBeLessThanOrEqual(Math.max(...busy) + ticks / 5);
    expect(Math.max(...busy)).toBeLessThan(ticks + 8);
  });
});

test("a movement whose first states are held up is shown from its start, and serverTick does not go back", () => {
  let isMoving = false;
  const scene = arena({ link: { kind: "stream" }, target: (target) => void (isMoving && target.x++) });
  const { client, theirs, link, film } = scene;
  const read = () => ({ x: client.view(theirs).x, tick: client.serverTick });
  keepSilent(scene, 5 * SECOND);
  isMoving = true;
  link.configure({ loss: 1 });
  const frames = film(10, read);
  link.configure({ loss: 0 });
  frames.push(...film(SECOND, read));
  expect(Math.max(...stepsOf(frames.map(({ x }) => x)))).toBeLessThan(0.6);
  expect(Math.min(...stepsOf(frames.map(({ tick }) => tick)))).toBe(0);
  expect(frames.at(-1)!.x).toBeGreaterThan(20);
});
