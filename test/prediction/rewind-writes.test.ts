import { describe, expect, test } from "vitest";
import { Point, Target } from "../fixtures/writes/schema/index.js";
import { SECOND } from "../game.js";
import { start } from "../scenes/writes.js";

describe.each(["server", "client"] as const)("in a rewind on the %s", (side) => {
  /** A target that has gone on since the moment on screen. `write` runs in a rewind to that moment. */
  function rewound(write: (target: Target) => void) {
    const { game, server, client, player } = start({ latencyMs: 100 }, { sendEvery: 4 });
    server.spawn(Target);
    game.step(SECOND + 1);
    const world = side === "server" ? server : client;
    const target = world.entities(Target)[0]!;
    // A client's objects are at the start of the moment on screen, so these stand for later values.
    if (side === "client") Object.assign(target, { age: 1000, trail: [1000] });
    const { position, age, trail } = target;
    const present = { position, ...position, age, trail };
    world.withLagCompensation(player, () => {
      expect(target.position.y).not.toBe(present.y);
      expect(target.age).not.toBe(present.age);
      write(target);
    });
    return { target, present };
  }

  test("a written value stays, and the others come back", () => {
    const { target, present } = rewound(({ position }) => (position.x = 500));
    expect([target.position.x, target.position.y, target.age]).toEqual([500, present.y, present.age]);
    expect(target.trail).toBe(present.trail);
  });

  test("a struct that replaces another stays whole, and the old one comes back to the present", () => {
    let pastY = 0;
    const { target, present } = rewound((target) => {
      pastY = target.position.y;
      target.position = Object.assign(new Point(), { x: 500, y: pastY });
    });
    expect([{ ...target.position }, present.position.y]).toEqual([{ x: 500, y: pastY }, present.y]);
  });

  test("a write inside plain data stays", () => {
    const { target } = rewound(({ trail }) => trail.push(-1));
    expect(target.trail.at(-1)).toBe(-1);
  });
});
