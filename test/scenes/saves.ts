import type { ServerOptions } from "netgen";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { afterEach } from "vitest";
import { type Schema, protocol } from "../fixtures/saves/generated/index.js";
import { Gem, Hero, spy } from "../fixtures/saves/schema/index.js";

export function startGame(options: ServerOptions<Schema> = {}) {
  return createTestGame(protocol, { groups: { secret: true }, ...options });
}

export type Game = ReturnType<typeof startGame>;

export function throughJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Another process's game, with another seed, that has loaded this one's save. */
export function restart({ server }: Game, options: ServerOptions<Schema> = {}) {
  const game = startGame({ seed: 999, ...options });
  loadWorld(game.server, throughJson(saveWorld(server)));
  return game;
}

export function resetSpyAfterEach() {
  afterEach(() => void (spy.hear = () => {}));
}

export function gem(values: Partial<Gem>) {
  return Object.assign(new Gem(), values);
}

/** Two heroes who refer to each other. The first has an awkward value in every member. */
export function spawnHeroes({ server }: Game) {
  const [hero, other] = [server.spawn(Hero), server.spawn(Hero)];
  Object.assign(hero, { x: 0.1 + 0.2, y: -0, heading: 7.123456789, speed: 1 / 3, ratio: NaN, coins: 200 });
  Object.assign(hero, { experience: -(2n ** 63n), name: 'Zoë "\u2028" 🗡', isBrave: true, mood: "angry" });
  Object.assign(hero, { portrait: Uint8Array.of(9, 0, 255, 128, 9).subarray(1, 4), pair: [-Infinity, "$entity"] });
  Object.assign(hero, { ring: gem({ colour: "blue", finder: other, isCursed: true }), friend: other, strikes: 2 });
  Object.assign(hero.turn, { x: 0.6, w: 0.8 });
  Object.assign(hero.home, { x: 3, y: 4 });
  Object.assign(hero.purse, { coins: 5, pin: "1234" });
  other.friend = hero;
  hero.gems.push(gem({ power: 3 }), gem({ finder: hero }));
  hero.rivals.add(other).add(hero);
  hero.debts.set(other, Infinity);
  hero.words.set("z", 1).set("__proto__", 2).set("1", 3);
  hero.purse.history.push(1.5, NaN);
  hero.cooldown.start(2);
  return { hero, other };
}
