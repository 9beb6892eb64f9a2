import { describe, expect, test } from "vitest";
import { Bullet, type Hero } from "../fixtures/prediction/schema/index.js";
import { type Arena, type ArenaOptions, BAD_LINK, TICK_RATE, arena, seeded } from "../scenes/prediction.js";

/** A hero whose shots last for `lifetime` ticks. `bangs` has the client's tick for each sound. */
function gunfight(options: ArenaOptions, lifetime = 20) {
  const bangs: number[] = [];
  const setting = arena({
    ...options,
    fire(hero: Hero) {
      hero.ammo--;
      hero.items.push(1);
      if (hero.items.length > 5) hero.items.shift();
      hero.lastBullet = hero.world.spawn(Bullet, (bullet) => (bullet.x = hero.x));
      hero.bang();
    },
    bullet: (bullet) => void (bullet.age >= lifetime && bullet.destroy()),
    hook: (name, { world }) => void (name === "bang" && !world.server && bangs.push(world.tick)),
  });
  return { ...setting, bangs };
}

function goOffline({ game, link, client }: Arena, ticks: number, meanwhile = () => {}): void {
  link.configure({ loss: 1 });
  link.cut();
  meanwhile();
  game.step(ticks);
  link.configure({ loss: 0 });
  while (client.status === "reconnecting") game.step();
  expect(client.status).toBe("connected");
}

describe.each([
  { kind: "stream", sendEvery: 1 },
  { kind: "datagram", sendEvery: 3 },
] as const)("across a reconnection on a $kind link", ({ kind, sendEvery }) => {
  const options = { sendEvery, link: { kind } };

  test.each([0, 2, 8])("after %i s offline, the same hero is predicted without corrections again", (seconds) => {
    const setting = arena(options);
    const { game, input, play, corrections, seen, hero, mine } = setting;
    const random = seeded(3);
    goOffline(setting, seconds * TICK_RATE, () => (input.moveX = 1));
    game.step(2 * TICK_RATE);
    expect(corrections.map(({ field }) => field)).toContain("x");
    corrections.length = 0;
    play(5 * TICK_RATE, () => Object.assign(input, { moveX: random() * 2 - 1, turn: random() * 2 - 1 }));
    expect(corrections).toEqual([]);
    expect(seen(hero)).toBe(mine);
  });

  test("a shot that the server had heard of is the same bullet afterwards, with one sound", () => {
    const setting = gunfight(options, Infinity);
    const { game, server, client, tap, news, bullets, bangs } = setting;
    const tick = tap();
    while (server.tick <= tick) game.step();
    goOffline(setting, 2 * TICK_RATE);
    game.step(2 * TICK_RATE);
    expect([news, bangs]).toEqual([["predicted"], [tick]]);
    expect(client.entity(server.entities(Bullet)[0]!.id)).toBe(bullets[0]);
  });

  test("a shot that is fired offline is rejected, and its ammunition comes back", () => {
    const setting = gunfight(options, Infinity);
    const { game, input, news, mine } = setting;
    goOffline(setting, 2 * TICK_RATE, () => {
      input.fire = true;
      while (news.length === 0) game.step();
      input.fire = false;
      expect(mine.ammo).toBe(999);
    });
    game.step(2 * TICK_RATE);
    expect([news, mine.ammo, mine.items.length, mine.lastBullet]).toEqual([["predicted", "rejected"], 1000, 0, null]);
  });
});

test.each([1, 2, 3, 4, 5, 6])("through cuts, hiding and loss, the game's bullets are the world's (seed %i)", (seed) => {
  const setting = gunfight({
    seed,
    sendEvery: 1 + (seed % 3),
    link: { ...BAD_LINK, ...(seed > 4 && { kind: "stream" }) },
  });
  const { game, client, connection, player, link, input, play } = setting;
  const random = seeded(seed);
  const sprites = new Set<Bullet>();
  client.onSpawn(Bullet, (bullet) => expect(sprites.size + 1).toBe(sprites.add(bullet).size));
  client.onDespawn(Bullet, (bullet) => expect(sprites.delete(bullet)).toBe(true));
  if (seed % 2) player.setBudget({ bytes: 60 });
  for (let round = 0; round < 12; round++) {
    play(4 * TICK_RATE, () => {
      Object.assign(input, { moveX: random() * 2 - 1, fire: random() < 0.3 });
      expect(client.entities(Bullet).filter((bullet) => !sprites.has(bullet))).toEqual([]);
      expect(sprites.size).toBe(client.entities(Bullet).length);
    });
    connection.hidden = random() < 0.3;
    link.configure({ loss: 1 });
    link.cut();
    game.step(Math.floor(random() ** 2 * 7 * TICK_RATE));
    link.configure({ loss: BAD_LINK.loss });
    connection.hidden = false;
  }
  Object.assign(input, { moveX: 0, fire: false });
  game.step(8 * TICK_RATE);
  game.settle();
  expect([client.status, sprites.size, game.differences(client)]).toEqual(["connected", 0, []]);
  expect(game.server.stats.baselines).toBeGreaterThan(8);
});
