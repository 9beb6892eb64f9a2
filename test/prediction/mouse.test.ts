import type { ConnectOptions } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { startGunner } from "./gunner.js";

const BAD_LINKS: ConnectOptions[] = [
  { kind: "stream", loss: 0.1 },
  { kind: "datagram", loss: 0.2, duplicates: 0.1, jitterMs: 20 },
];

describe("a click", () => {
  test("has the aim and the turn of its own frame, on the server and in the prediction", () => {
    const { client, gunner, own, input, play, wait } = startGunner({ frameRate: 144 });
    const clicks: object[] = [];
    play(1000, (frame) => {
      input.aim = frame;
      input.turn += 1;
      if (frame % 23 === 0) input.click = clicks.push({ aim: frame, yaw: frame + 1 }) > 0;
    });
    wait(1);
    expect([gunner.shots, own.shots, client.stats.corrections]).toEqual([clicks, clicks, 0]);
  });

  test("that is late keeps its aim, and the newer aim then holds again", () => {
    const { link, gunner, input, wait, game } = startGunner({ latencyMs: 40 });
    link.configure({ latencyMs: 600 });
    Object.assign(input, { aim: 7, click: true });
    game.step();
    input.aim = 9;
    while (gunner.shots.length === 0) game.step();
    expect(gunner.shots[0]!.aim).toBe(7);
    game.step();
    expect(gunner.currentInput.aim).toBe(9);
    wait(3);
    expect([gunner.shots.length, gunner.currentInput.aim]).toEqual([1, 9]);
  });

  test.each([0, 1, 2, 3, 4])("counts once if the link breaks %i ticks after it", (ticks) => {
    const { game, link, gunner, input, wait, warnings } = startGunner({ kind: "datagram" });
    input.click = true;
    game.step(ticks);
    link.cut();
    wait(3);
    expect([gunner.shots.length, warnings]).toEqual([1, []]);
  });

  test("in each frame is more than the ticks can take, and the rest are counted and explained", () => {
    const { client, gunner, input, play, wait, warnings } = startGunner({ frameRate: 60 });
    play(120, () => Object.assign(input, { click: true, turn: 1 }));
    wait(2);
    expect(warnings).toEqual([expect.stringMatching(/A tap was dropped.*once: "sum"/)]);
    expect([gunner.shots.length + client.stats.droppedTaps, gunner.yaw]).toEqual([120, 120]);
  });

  test("that comes too late is reported, and its turn still counts", () => {
    const { client, link, gunner, input, wait, warnings } = startGunner();
    link.configure({ loss: 1 });
    Object.assign(input, { click: true, turn: 3 });
    wait(3);
    link.configure({ loss: 0 });
    wait(2);
    expect([gunner.shots, gunner.yaw, client.stats.droppedTaps]).toEqual([[], 3, 1]);
    expect(warnings).toEqual([expect.stringContaining("late")]);
  });

  test("for a controller that has just gone is reported", () => {
    const { game, client, gunner, input, wait } = startGunner();
    input.click = true;
    game.step();
    gunner.destroy();
    wait(1);
    expect(client.stats.droppedTaps).toBe(1);
  });
});

describe("a sum", () => {
  test.each([20, 60, 144])("has all the movement of %i frames a second, as it was predicted", (frameRate) => {
    const { client, gunner, own, input, play, wait } = startGunner({ frameRate });
    play(120, () => Object.assign(input, { turn: 1, wheel: -0.1 }));
    wait(1);
    expect([gunner.yaw, gunner.turns, client.stats.corrections]).toEqual([120, own.turns, 0]);
    expect(gunner.zoom).toBeCloseTo(-12, 4);
    expect([input.turn, gunner.currentInput.turn]).toEqual([0, 0]);
  });

  test("keeps what is finer than its step, and what is beyond its range, for later ticks", () => {
    const { gunner, input, play, wait, warnings } = startGunner();
    play(16, () => (input.turn += 0.125));
    wait(1);
    input.turn = -25;
    wait(1);
    expect([gunner.turns, warnings]).toEqual([[0.5, 0.5, 0.5, 0.5, -10, -10, -5], []]);
  });

  test("sends nothing more once only half a step is left", () => {
    const { gunner, input, wait } = startGunner();
    input.turn = 1.25;
    wait(2);
    expect(gunner.turns).toHaveLength(1);
  });

  test.each(BAD_LINKS)("loses nothing on a $kind that loses packets and breaks, and keeps to its range", (link) => {
    const { gunner, own, input, play, wait, ...seat } = startGunner({ frameRate: 60, ...link });
    play(600, (frame) => {
      input.turn += frame % 200 === 100 ? 22 : 2;
      if (frame % 200 === 100) seat.link.cut();
    });
    wait(5);
    expect([gunner.yaw, own.yaw, Math.max(...gunner.turns)]).toEqual([1260, 1260, 10]);
  });

  test("catches up after a stall, although the mouse never rests", () => {
    const { link, gunner, input, play } = startGunner({ frameRate: 30 });
    play(120, (frame) => {
      input.turn += 1;
      link.configure({ loss: frame < 30 ? 1 : 0 });
    });
    expect(gunner.yaw).toBeGreaterThan(110);
  });

  test("goes on after a value that is no number, with a warning", () => {
    const { gunner, input, play, wait, warnings } = startGunner();
    play(3, (frame) => (input.turn = frame === 1 ? NaN : 1));
    wait(1);
    expect([gunner.yaw, warnings]).toEqual([2, [expect.stringContaining("NaN")]]);
  });

  test("leaves a hidden tab", () => {
    const { connection, gunner, input, wait } = startGunner();
    connection.hidden = true;
    wait(1);
    input.turn = 15;
    wait(2);
    expect(gunner.yaw).toBe(15);
  });
});
