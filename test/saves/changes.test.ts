import { SaveError, type WorldSave, loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { protocol as later } from "../fixtures/saves-later/generated/index.js";
import { Champion, Squire, Sword } from "../fixtures/saves-later/schema/index.js";
import { Hero, Knight } from "../fixtures/saves/schema/index.js";
import { spawnHeroes, startGame, throughJson } from "../scenes/saves.js";

function oldSave() {
  const game = startGame();
  spawnHeroes(game);
  game.server.spawn(Knight);
  return throughJson(saveWorld(game.server));
}

function calmDown({ entities }: WorldSave) {
  for (const { fields } of entities) if (fields.mood === "angry") fields.mood = "bored";
}

const LOST_MEMBERS = "x y speed ratio experience isBrave turn home ring plan rivals debts cooldown strikes";
const LOST_INSIDE = "gems[].finder gems[].isCursed purse.history purse.pin";
const forget = [...`${LOST_MEMBERS} ${LOST_INSIDE}`.split(" ").map((name) => `Hero.${name}`), "Knight"];

describe("under a later schema", () => {
  test("members match by name or by was, widen, or take their defaults", () => {
    const { server } = createTestGame(later);
    loadWorld(server, oldSave(), { migrate: calmDown, forget });
    const [hero, other] = server.entities(Champion);
    expect([server.entities(Squire), server.entities(Sword)]).toEqual([[], []]);
    expect([hero!.level, hero!.gold, hero!.coins, hero!.heading, hero!.mood]).toEqual([
      5,
      200n,
      11,
      7.123456789,
      "bored",
    ]);
    expect([hero!.pair, hero!.portrait, hero!.wallet.cash]).toEqual([
      [-Infinity, "$entity", true],
      Uint16Array.of(0, 255, 128),
      5,
    ]);
    expect(hero!.gems[0]).toStrictEqual({ colour: "red", power: 3, cut: "round" });
    expect(Object.entries(hero!.words).join()).toBe("1,3,z,1,__proto__,2");
    expect(hero!.friend).toBe(other);
  });

  test("forget takes a path in the names of the save, or in those of the schema", () => {
    const renamed = forget.map((path) => path.replace("Hero", "Champion").replace("purse", "wallet"));
    const { server } = createTestGame(later);
    expect(loadWorld(server, oldSave(), { migrate: calmDown, forget: renamed }).dropped).toEqual([]);
    expect(JSON.stringify(saveWorld(server).entities)).not.toMatch(/Knight|Sword|experience|isCursed|pin/);
  });

  test("what does not fit is refused, and migrate works on a copy", () => {
    const { server } = createTestGame(later);
    const save = oldSave();
    expect(() => loadWorld(server, save, { forget })).toThrow('Hero#1.mood is "angry", but must be "bored" or "calm".');
    expect(server.entities(Champion)).toEqual([]);
    loadWorld(server, save, { migrate: calmDown, forget });
    expect(save).toEqual(oldSave());
  });
});

/* eslint-disable @typescript-eslint/no-explicit-any -- damage fits no type */
describe("a bad save", () => {
  test.each<[string, (save: any) => unknown]>([
    ["The data is not a netgen save", (save) => delete save.netgen],
    ["format is 4, so a newer netgen", (save) => (save.format = 4)],
    ["$object is 5, but its table has no such entry", (save) => (save.entities[0].fields.ring = { $object: 5 })],
    ["$names is 5, but its table has no such entry", (save) => (save.entities[0].fields.$names = 5)],
    ["classes.known is an object, but must be a list", (save) => (save.classes.known = {})],
    [
      "The data is nested more than",
      (save) => (save.entities[0].fields.x = JSON.parse("[".repeat(2000) + "]".repeat(2000))),
    ],
    ["tick is -1, but must be", (save) => (save.tick = -1)],
    ["entities is missing", (save) => delete save.entities],
    ["entities[1].id is 1, as an earlier one is", (save) => (save.entities[1].id = 1)],
    ["entities[0].parent is 99, but the save has no such", (save) => (save.entities[0].parent = 99)],
    ["entities[0].parent leads in a circle", (save) => (save.entities[0].parent = 1)],
    [
      'entities[0].class is "Car"',
      (save) => delete save.classes && (save.entities = [{ class: "Car", id: 1, fields: { wheels: 4 } }]),
    ],
    ['Hero#1.gems[1].power is "9", but must be a number', (save) => (save.entities[0].fields.gems[1].power = "9")],
    [
      "Hero#1.friend is { $entity: 77 }, but must be an entity of",
      (save) => (save.entities[0].fields.friend.$entity = 77),
    ],
    [
      "Hero#1.friend is { $entity: 3 }, but must be Hero, and not Knight",
      (save) => (save.entities[0].fields.friend.$entity = 3),
    ],
    ["Hero#1.portrait is", (save) => (save.entities[0].fields.portrait.$bytes = "!!!!")],
    ["Hero#1.cooldown is an object, but must be a timer", (save) => (save.entities[0].fields.cooldown.elapsed = -1)],
    ["Hero#1.x is null", (save) => (save.entities[0].fields.x = null)],
  ])("is refused: %s", (message, damage) => {
    const save = oldSave();
    damage(save);
    const { server } = startGame();
    expect(() => loadWorld(server, save)).toThrow(message);
    expect(() => loadWorld(server, save)).toThrow(SaveError);
    expect(server.entities(Hero)).toEqual([]);
  });

  test("of the other kind names the function to use", () => {
    const { server } = startGame();
    expect(() => loadEntity(server, oldSave())).toThrow("Load it with loadWorld");
    expect(() => loadWorld(server, saveEntity(server.spawn(Hero)))).toThrow("Load it with loadEntity");
  });
});
