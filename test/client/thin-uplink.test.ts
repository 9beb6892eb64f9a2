import type { ConnectOptions } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { startGunner } from "../prediction/gunner.js";

/** Inputs that change in each of 60 ticks a second. `move` returns the age of the server's input, at worst and in 19 of 20 ticks. */
function start(conditions: ConnectOptions) {
  const seat = startGunner(conditions, { tickRate: 60 });
  const { game, input, gunner } = seat;
  function move(seconds: number, each = () => {}) {
    const ages: number[] = [];
    const used = new Set<number>();
    for (let i = 0; i < seconds * 60; i++) {
      Object.assign(input, { madeAt: game.server.tick + Math.sin(i) / 3, aim: Math.cos(game.server.tick) });
      each();
      game.step();
      ages.push((game.server.tick - gunner.currentInput.madeAt) / 60);
      used.add(gunner.currentInput.madeAt);
    }
    ages.sort((a, b) => a - b);
    return { usual: ages[Math.floor(0.95 * ages.length)]!, worst: ages.at(-1)!, perSecond: used.size / seconds };
  }
  return { ...seat, move };
}

describe.each(["stream", "datagram"] as const)("on a %s", (kind) => {
  test.each([2, 10])("that is just wide enough, inputs are fresh again soon after an outage of %i s", (seconds) => {
    const { link, move } = start({ kind, bottleneckBytesPerSecond: kind === "stream" ? 1800 : 4500 });
    move(5);
    link.configure({ loss: 1 });
    move(seconds);
    link.configure({ loss: 0 });
    move(5);
    expect(move(5).worst).toBeLessThan(0.5);
  });

  test.each([500, 1000])("of %i bytes a second, fewer inputs go, and they stay fresh", (bottleneckBytesPerSecond) => {
    const { move } = start({ kind, bottleneckBytesPerSecond });
    move(10);
    const { usual, worst, perSecond } = move(35);
    expect(usual).toBeLessThan(0.4);
    expect(worst).toBeLessThan(1.5);
    expect(perSecond).toBeGreaterThan(bottleneckBytesPerSecond / 100);
  });

  test("that is thin, all clicks and all movement still arrive", () => {
    const { gunner, input, move, wait } = start({ kind, bottleneckBytesPerSecond: 1500 });
    let frames = 0;
    const sweep = () => Object.assign(input, { turn: 0.5, click: frames++ % 60 === 59 });
    move(15, sweep);
    expect(move(15, sweep).usual).toBeLessThan(0.5);
    wait(2);
    expect([gunner.yaw, gunner.shots.length]).toEqual([900, 30]);
  });

  test("that has become wide again, each tick gets its input", () => {
    const { link, move } = start({ kind, bottleneckBytesPerSecond: 1000 });
    move(10);
    link.configure({ bottleneckBytesPerSecond: Infinity });
    move(30);
    expect(move(5).perSecond).toBe(60);
  });

  test("whose route has become longer, each tick soon gets its input again", () => {
    const { link, move } = start({ kind });
    move(3);
    link.configure({ latencyMs: 400 });
    move(5);
    expect(move(5).perSecond).toBe(60);
  });

  test("with jitter and loss but room enough, no input is held back", () => {
    const { game, own, input } = start({ kind, latencyMs: 60, jitterMs: 50, loss: 0.05 });
    let held = 0;
    for (let i = 1; i < 1800; i++) {
      const { tick } = own.world;
      input.aim = i;
      game.step();
      if (own.world.tick > tick && own.currentInput.aim !== i) held++;
    }
    expect(held).toBe(0);
  });
});
