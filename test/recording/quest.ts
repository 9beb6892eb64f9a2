import { record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/quest-1/generated/index.js";
import { Character, Fireball, Ghost, Hand, Pet, Spell, Stats } from "../fixtures/quest-1/schema/index.js";
import { TICK_RATE } from "./rig.js";

const statsOf = ({ might, luck }: Stats) => ({ might, luck });

/** What the first version of the game holds, as JSON data. */
export function questSnapshot(character: Character, pets: readonly Pet[]) {
  const { x, health, coins, mana, mood, secret, armed, title, motto, target, purse } = character;
  return {
    ...{ x, health, coins, mana, mood, secret, armed, title, motto },
    seed: String(character.seed),
    odd: String(character.odd),
    badge: [...character.badge],
    pet: character.pet?.id ?? null,
    omen: character.omen?.id ?? null,
    stats: statsOf(character.stats),
    aura: statsOf(character.aura),
    bag: structuredClone(character.bag),
    kills: Object.entries(character.kills),
    spells: character.spells.map((spell) => ({
      cost: spell.cost,
      heat: spell instanceof Fireball ? spell.heat : null,
    })),
    target: typeof target === "string" ? target : target?.id,
    trail: [...character.trail],
    steps: [...character.steps],
    notes: [...character.notes],
    friends: [...character.friends].map(({ id }) => id),
    stock: [...character.stock].map(([name, stats]) => [name, statsOf(stats)] as const),
    purse: { gems: purse.gems, total: purse.total },
    pets: pets.map(({ id, age }) => ({ id, age })),
  };
}

export type QuestSnapshot = ReturnType<typeof questSnapshot>;

/** Three seconds in which every member changes. `states` has what the recorded client may see after each state. */
export function recordQuest(viewer: "spectator" | "owner" | "stranger" = "spectator", sendEvery = 1) {
  const owns = viewer === "owner";
  const game = createTestGame(protocol, {
    tickRate: TICK_RATE,
    seed: 7,
    sendEvery,
    groups: { gear: true, lore: true },
  });
  const { server } = game;
  const ghost = server.spawn(Ghost);
  const hero = server.spawn(Character, (each) => Object.assign(each, { motto: "Onward", secret: 42, omen: ghost }));
  const pet = server.spawn(Pet);
  const { player, client } = game.connect();
  if (owns) server.spawnController(Hand, player, hero);
  game.step(4 * sendEvery - (server.tick % sendEvery));
  const pieces: Uint8Array[] = [];
  const sink = { write: (bytes: Uint8Array) => pieces.push(bytes) };
  const recording = record(server, sink, { keyframeSeconds: 1, ...(viewer !== "spectator" && { player }) });
  const states: QuestSnapshot[] = [];
  const ticks = 3 * TICK_RATE + sendEvery;
  let seesGear = true;
  for (let n = 1; n <= ticks; n++) {
    // Only an owner gets the numbers between the steps.
    hero.x = owns ? n / 3 : n / 4;
    ghost.chill = n;
    hero.shout(n, n % 2 ? pet : null, 9, { kind: "potion", heal: n });
    if (n % 2 === 0) hero.sigh();
    if (n % 3 === 0)
      Object.assign(hero, { coins: n, mana: n, seed: 3n ** BigInt(n % 39), badge: Uint8Array.of(n, 255) });
    if (n % 4 === 0) hero.bag.push(n % 8 ? { kind: "sword", edge: n, curse: "rust" } : { kind: "potion", heal: n });
    if (n % 5 === 0) Object.assign(hero, { mood: n % 2 ? "angry" : "calm", odd: n % 2 ? NaN : -Infinity, pet });
    if (n % 6 === 0) hero.spells.push(n % 12 ? Object.assign(new Fireball(), { heat: n }) : new Spell());
    if (n % 7 === 0) Object.assign(hero, { target: n % 2 ? pet : "home", armed: !hero.armed, title: `Sir ${n}` });
    if (n % 8 === 0) hero.kills[n % 16 ? "$rat" : "bat"] = hero.stats.might = hero.aura.luck = hero.purse.gems = n;
    if (n % 9 === 0) hero.friends.add(server.spawn(Pet, (each) => (each.age = n / 9)));
    if (n % 2 === 1) hero.steps.push(n, n + 1);
    if (n % 5 === 1) hero.steps.splice(1, 1);
    if (n % 4 === 1) hero.stock.set(`crate ${n % 3}`, Object.assign(new Stats(), { might: n }));
    if (n % 10 === 2) hero.stock.delete("crate 1");
    if (n % 6 === 1) hero.notes.unshift(`day ${n}`);
    if (n % 6 === 2) hero.trail.push(-n);
    if (n % 3 === 1) hero.purse.add(n);
    if (n % 11 === 0) server.spawn(Ghost).destroy();
    if (n === 13) hero.teleport();
    if (n === 20) hero.bag.shift();
    if (n === 25) void client.controller(Hand)?.ask();
    if (n === 33)
      server
        .entities(Pet)
        .filter((each) => each !== pet && hero.friends.delete(each))
        .forEach((each) => each.destroy());
    if (viewer === "stranger" && (n === 27 || n === 45))
      server.setSyncGroup(player, hero, "gear", (seesGear = n === 45));
    if (n === 50) hero.health = 60;
    game.step();
    if (n % sendEvery > 0) continue;
    const hidden = { ...(!owns && { secret: 5 }), ...(!seesGear && { armed: false, stock: [] }) };
    states.push({ ...questSnapshot(hero, server.entities(Pet)), ...hidden });
  }
  recording.stop();
  return { file: new Uint8Array(Buffer.concat(pieces)), states, ticks, petId: pet.id };
}
