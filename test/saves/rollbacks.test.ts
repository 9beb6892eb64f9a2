import type { Server } from "netgen";
import { loadWorld, saveWorld } from "netgen/saves";
import { describe, expect, test } from "vitest";
import type * as V1 from "../fixtures/deploy-1/schema/index.js";
import type * as V2 from "../fixtures/deploy-2/schema/index.js";
import { deploy, travel, v1, v2 } from "./deploys.js";

function item(kind: V2.Kind, serial = 0): V2.Item {
  return { serial, kind, count: 1, madeBy: null, rune: `rune ${serial}` };
}

/** A world of the second release that began under the first. */
function secondRelease() {
  const first = v1.start();
  Object.assign(first.server.spawn(v1.Hero), { coins: 900 });
  const world = deploy(v2, first);
  return { ...world, hero: world.server.entities(v2.Hero)[0]! };
}

/** Rolls back, lets the first release play, restarts it, and deploys the second again. */
function afterRollback(from: { server: Server }, play: (hero: V1.Hero, server: Server) => void = () => {}) {
  const back = deploy(v1, from);
  play(back.server.entities(v1.Hero)[0]!, back.server);
  const world = deploy(v2, deploy(v1, back));
  return { ...world, hero: world.server.entities(v2.Hero)[0]!, droppedInRollback: back.dropped };
}

describe("in a rollback", () => {
  test("a renamed member keeps its value, although a new member has taken its name", () => {
    const world = secondRelease();
    expect([world.hero.gold, world.hero.coins]).toEqual([900, 0]);
    world.hero.coins = 3;
    const { hero } = afterRollback(world, (old) => (old.coins += 50));
    expect([hero.gold, hero.coins]).toEqual([950, 3]);
  });

  test("a renamed class keeps its entities, although a new class has taken its name", () => {
    const first = v1.start();
    first.server.spawn(v1.Bank).coins = 900;
    const world = deploy(v2, first);
    world.server.spawn(v2.Bank).isSteep = true;
    const { server } = afterRollback(world, (_, old) => {
      expect(old.entities(v1.Bank).map(({ coins }) => coins)).toEqual([900]);
      old.spawn(v1.Bank).coins = 5;
    });
    expect(server.entities(v2.Vault).map(({ coins }) => coins)).toEqual([900, 5]);
    expect(server.entities(v2.Bank).map(({ isSteep }) => isSteep)).toEqual([true]);
  });

  test("an item of an unknown kind is out of the game, and comes back to its place", () => {
    const world = secondRelease();
    world.hero.bag = [item(v2.Kind.Sword, 1), item(v2.Kind.Arrow, 2), item(v2.Kind.Potion, 3)];
    const { hero, droppedInRollback } = afterRollback(world, (old) => {
      expect(old.bag.map(({ kind }) => v1.Kind[kind])).toEqual(["Sword", "Potion"]);
      old.bag = old.bag.map((each) => ({ ...each, count: 2 }));
    });
    expect(hero.bag.map(({ kind, count, rune }) => [v2.Kind[kind], count, rune])).toEqual([
      ["Sword", 2, "rune 1"],
      ["Arrow", 1, "rune 2"],
      ["Potion", 2, "rune 3"],
    ]);
    expect(droppedInRollback).toEqual(expect.arrayContaining(["Hero.bag[].rune", "Hero.bag[].kind=Arrow"]));
  });

  test("an unknown value has a default in its place, until the game writes another", () => {
    const world = secondRelease();
    Object.assign(world.hero, { mood: "proud", debt: null, spot: [1, 2, 3] });
    const idle = afterRollback(world, (old) => expect([old.mood, old.debt, old.spot]).toEqual(["calm", 0, [1, 2]]));
    expect([idle.hero.mood, idle.hero.debt, idle.hero.spot]).toEqual(["proud", null, [1, 2, 3]]);
    const { hero } = afterRollback(world, (old) => Object.assign(old, { mood: "angry", debt: 4, spot: [5, 6] }));
    expect([hero.mood, hero.debt, hero.spot]).toEqual(["angry", 4, [5, 6, 3]]);
  });

  test("an unknown item whose place the game takes or removes is set aside, where migrate finds it", () => {
    const world = secondRelease();
    const [worn, stored, held] = [1, 2, 3].map((serial) => item(v2.Kind.Arrow, serial));
    Object.assign(world.hero, { worn, shelves: new Map([["top", [stored]]]), belt: [held, null] });
    const sword = (serial: number) => ({ serial, kind: v1.Kind.Sword, count: 1, madeBy: null });
    const back = deploy(v1, world);
    const [old] = back.server.entities(v1.Hero);
    expect([old!.worn, old!.belt]).toEqual([null, [null, null]]);
    old!.worn = sword(4);
    old!.belt[0] = sword(5);
    old!.shelves.clear();
    expect(deploy(v2, back).dropped.toSorted()).toEqual(["Hero.shelves~", "Hero.worn~"]);
    const { server } = deploy(v2, back, {
      migrate({ entities: [hero] }) {
        const { "worn~": one, "shelves~": more, ...fields } = hero!.fields;
        hero!.fields = { ...fields, bag: [one!, ...(more as [])] };
      },
    });
    const [hero] = server.entities(v2.Hero);
    expect([hero!.bag, hero!.worn!.serial, hero!.belt.map((each) => each?.serial)]).toEqual([
      [worn, stored],
      4,
      [5, undefined, 3],
    ]);
  });

  test("variants, struct classes and members of enums come back, as values and as keys", () => {
    const world = secondRelease();
    const values = () => ({
      charms: [new v2.Ring(), new v2.Talisman(), new v2.Charm()],
      trips: [{ sail: 1 }, { walk: 2 }],
      stock: { [v2.Kind.Arrow]: 1, [v2.Kind.Potion]: 2, [v2.Kind.Sword]: 3 },
      prices: new Map([v2.Kind.Arrow, v2.Kind.Sword].map((kind) => [kind, 10 + kind])),
      rank: v2.Rank.Expert,
    });
    Object.assign(world.hero, values()).spells.push({ type: "ice", power: 1 }, { type: "heal" });
    const { hero } = afterRollback(world, (old) => {
      expect(old.charms.map((charm) => charm.constructor)).toEqual([v1.Amulet, v1.Charm]);
      expect([old.trips, [...old.spells], old.rank]).toEqual([[{ walk: 2 }], [{ type: "heal" }], v1.Rank.Veteran]);
      expect([Object.entries(old.stock).join(" "), [...old.prices]]).toEqual(["0,2 1,3", [[v1.Kind.Sword, 12]]]);
    });
    for (const [name, value] of Object.entries(values())) expect(Reflect.get(hero, name), name).toStrictEqual(value);
    expect([...hero.spells]).toEqual([{ type: "ice", power: 1 }, { type: "heal" }]);
  });

  test("an entity of an unknown class keeps its children, its owner and what players may see of it", () => {
    const world = secondRelease();
    const { player } = world.game.connect();
    const dragon = world.server.spawn(v2.Dragon, (each) => (each.rider = world.hero));
    world.server.spawn(v2.Pet, (each) => Object.assign(each, { name: "egg", parent: dragon }));
    world.server.setOwner(dragon, player);
    world.server.setVisible(player, dragon, false);
    world.server.setSyncGroup(player, world.hero, "plans", true);
    Object.assign(player.data as object, { steeds: [dragon], best: dragon });
    const before = saveWorld(world.server).players[0]!.overrides;
    const { server, hero, droppedInRollback } = afterRollback(world, (_, old) => {
      expect([old.entities(v1.Pet), { ...(old.players[0]!.data as object) }]).toMatchObject([[], { best: null }]);
    });
    const [loaded] = server.entities(v2.Dragon);
    expect([loaded!.id, loaded!.ownerId, loaded!.rider === hero]).toEqual([dragon.id, player.id, true]);
    expect(loaded!.children).toMatchObject([{ name: "egg" }]);
    const { steeds, best } = server.players[0]!.data as { steeds: unknown[]; best: unknown };
    expect([steeds[0] === loaded, best === loaded]).toEqual([true, true]);
    expect(saveWorld(server).players[0]!.overrides).toEqual(expect.arrayContaining(before!));
    expect(droppedInRollback).toEqual(expect.arrayContaining(["Dragon", "Dragon.children[Pet]"]));
  });

  test("a kept child ends with its parent", () => {
    const world = secondRelease();
    const dragon = world.server.spawn(v2.Dragon, (each) => (each.parent = world.hero));
    world.server.spawn(v2.Hero).pet = dragon;
    const { server, hero } = afterRollback(world, (old) => old.destroy());
    expect([server.entities(v2.Dragon), hero.pet!.isDestroyed]).toEqual([[], true]);
  });
});

describe("a character that is new in the second release", () => {
  test("visits a server of the first, and comes home with its unknown items and children", () => {
    const { server } = secondRelease();
    const hero = server.spawn(v2.Hero, (each) => Object.assign(each, { gold: 7, bag: [item(v2.Kind.Arrow)] }));
    hero.pet = server.spawn(v2.Dragon, (dragon) => Object.assign(dragon, { parent: hero, rider: hero }));
    const visitor = travel<V1.Hero>(v1, hero).entity;
    expect([visitor.coins, visitor.bag, visitor.pet, visitor.children]).toEqual([7, [], null, []]);
    const home = travel<V2.Hero>(v2, visitor).entity;
    expect([home.gold, home.bag]).toEqual([7, hero.bag]);
    expect([home.pet === home.children[0], (home.pet as V2.Dragon).rider === home]).toEqual([true, true]);
  });

  test("is refused where a reused name could mean either member, since no save says which schema came first", () => {
    expect(() => travel(v1, v2.start().server.spawn(v2.Hero))).toThrow(
      /^Hero#1.gold .* was once called coins.*was: "gold".*forget: \["Hero.gold"\]/,
    );
  });
});

describe("what the schema has lost", () => {
  test("stays in the save until forget names it", () => {
    const first = v1.start();
    first.server.spawn(v1.Smith).age = 60;
    const kept = deploy(v2, deploy(v2, first));
    expect([kept.dropped, deploy(v1, kept).server.entities(v1.Smith)[0]!.age]).toEqual([["Smith.age"], 60]);
    const forgotten = deploy(v2, kept, { forget: ["Smith.age"] });
    expect([forgotten.dropped, deploy(v1, forgotten).server.entities(v1.Smith)[0]!.age]).toEqual([[], 0]);
  });

  test("is refused with both cures if a member is new beside it, and forget does not bar the way back", () => {
    const first = v1.start();
    first.server.spawn(v1.Sign).text = "Inn";
    const message =
      'Sign#1.text has no place in the schema, and words is new. If it was renamed, give words the option was: "text", ' +
      'or move it with migrate. To discard it, load with forget: ["Sign.text"].';
    expect(() => deploy(v2, first)).toThrow(message);
    expect(() => travel(v2, first.server.entities(v1.Sign)[0]!)).toThrow(message);
    const forget = ["Sign.text"];
    const second = deploy(v2, first, { forget });
    second.server.entities(v2.Sign)[0]!.words = "Pub";
    expect(deploy(v2, deploy(v1, second), { forget }).server.entities(v2.Sign)[0]!.words).toBe("Pub");
  });

  test("is refused if a class or a literal is new beside it", () => {
    const first = v1.start();
    first.server.spawn(v1.Sign).shape = "square";
    first.server.spawn(v1.Pet).parent = first.server.spawn(v1.Ghost);
    const forget = ["Sign.text"];
    expect(() => deploy(v2, first, { forget })).toThrow(/^Ghost has no place .*was: "Ghost".*forget: \["Ghost"\]/);
    forget.push("Ghost");
    expect(() => deploy(v2, first, { forget })).toThrow(/^Sign#1.shape is "square".*migrate.*\["Sign.shape=square"\]/);
    forget.push("Sign.shape=square");
    expect(saveWorld(deploy(v2, first, { forget }).server).entities).toMatchObject([{ fields: { shape: "round" } }]);
  });

  test("forget must be a list", () => {
    expect(() => deploy(v2, v1.start(), { forget: "Ghost" as never })).toThrow("forget must be a list of paths");
  });
});

describe("in format 1, which does not list its writer's classes,", () => {
  function load(name: string, fields: object) {
    const head = { netgen: "world", format: 1, schema: "", tick: 0, seed: 0, draws: 0, lastEntityId: 2 };
    const entities = [
      { class: name, id: 1, fields },
      { class: "Pet", id: 2, fields: { name: "" } },
    ];
    const { server } = v2.start();
    const { dropped } = loadWorld(server, { ...head, lastPlayerId: 0, players: [], entities });
    return [server.entity(1)?.constructor.name, dropped];
  }

  test("the members tell which class a reused name means", () => {
    expect([load("Bank", { coins: 900 }), load("Bank", { isSteep: true })]).toEqual([
      ["Vault", []],
      ["Bank", []],
    ]);
  });

  test("a lost class is refused only if a class with no entities has its members", () => {
    expect(load("Ghost", { wail: "Boo" })).toEqual([undefined, ["Ghost"]]);
    expect(() => load("Wyrm", { name: "", rider: null, hoard: [] })).toThrow('give Dragon the option was: "Wyrm"');
  });
});
