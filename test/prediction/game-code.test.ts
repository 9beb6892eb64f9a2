import { expect, test } from "vitest";
import { Bullet, Hero, Target } from "../fixtures/prediction/schema/index.js";
import { arena } from "../scenes/prediction.js";

test("a predicted RPC does not swallow the server's call with other arguments", () => {
  let at = Infinity;
  const { game, client } = arena({
    hero(hero) {
      if (hero.world.server && hero.world.tick === at) hero.flash(2, null);
      if (hero.world.tick === at + 6) hero.flash(1, null);
    },
  });
  const heard: number[] = [];
  client.onRpc(Hero, "flash", (_hero, colour) => heard.push(colour));
  at = client.tick + 5;
  game.step(60);
  expect(heard.sort()).toEqual([1, 2]);
});

test("a predicted RPC that names a predicted spawn runs once", () => {
  const { game, client, tap, bullets } = arena({ fire: (hero) => hero.flash(1, hero.world.spawn(Bullet)) });
  const heard: unknown[] = [];
  client.onRpc(Hero, "flash", (_hero, _colour, bullet) => heard.push(bullet));
  tap();
  game.step(60);
  expect(heard).toHaveLength(1);
  expect(heard[0]).toBe(bullets[0]);
});

test("a replay meets no entity before its onConstructed", () => {
  const constructed = new Set<Target>();
  const met = new Set<string>();
  const { game, server, client } = arena({
    hero({ world }) {
      if (!world.server) for (const each of world.entities(Target)) met.add(`${each.id} ${constructed.has(each)}`);
    },
  });
  const { onConstructed } = Target.prototype;
  Target.prototype.onConstructed = function (this: Target) {
    constructed.add(this);
  };
  try {
    for (const each of client.entities(Target)) constructed.add(each);
    met.clear();
    server.spawn(Target);
    game.step(30);
  } finally {
    Target.prototype.onConstructed = onConstructed;
  }
  expect([...met]).toEqual(["3 true", "4 true"]);
});

test("a getter that throws while a predicted entity is read is reported, and prediction goes on", () => {
  const { game, client, mine, input } = arena();
  const errors: string[] = [];
  client.on("error", ({ message }) => errors.push(message));
  const { tilt } = mine;
  Object.defineProperty(mine, "tilt", { configurable: true, set() {}, get: () => JSON.parse("{") });
  game.step(5);
  Object.defineProperty(mine, "tilt", { value: tilt, writable: true });
  input.moveX = 1;
  game.step(30);
  expect(errors[0]).toContain("Reading the fields");
  expect(client.status).toBe("connected");
  expect(mine.x).toBeGreaterThan(1);
});
