import { SaveError, loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { describe, expect, test } from "vitest";
import { Aura, Gem, Hero, Knight, Pilot, Realm, Sword, Vault, spy } from "../fixtures/saves/schema/index.js";
import { gem, resetSpyAfterEach, restart, spawnHeroes, startGame, throughJson } from "../scenes/saves.js";

resetSpyAfterEach();

function expectHeroes(hero: Hero, other: Hero) {
  expect([hero.x, hero.y, hero.heading, hero.speed, hero.ratio]).toEqual([0.1 + 0.2, -0, 7.123456789, 1 / 3, NaN]);
  expect([hero.coins, hero.experience, hero.name]).toEqual([200, -(2n ** 63n), 'Zoë "\u2028" 🗡']);
  expect([hero.isBrave, hero.mood, hero.strikes, hero.pair]).toEqual([true, "angry", 2, [-Infinity, "$entity"]]);
  expect(hero.portrait).toStrictEqual(Uint8Array.of(0, 255, 128));
  expect([hero.turn.x, hero.turn.w, hero.home.length]).toEqual([0.6, 0.8, 5]);
  expect(hero.ring).toBeInstanceOf(Gem);
  expect([hero.ring!.colour, hero.ring!.isCursed, hero.gems.get(0)!.power]).toEqual(["blue", true, 3]);
  const references = [hero.friend, other.friend, hero.ring!.finder, hero.gems.get(1)!.finder, ...hero.rivals];
  expect(references.map((each) => [hero, other].indexOf(each!))).toEqual([1, 0, 1, 0, 1, 0]);
  expect(hero.debts.get(other)).toBe(Infinity);
  expect([...hero.words].join()).toBe("z,1,__proto__,2,1,3");
  expect([hero.purse.coins, hero.purse.pin, [...hero.purse.history]]).toEqual([5, "1234", [1.5, NaN]]);
  expect(hero.cooldown.remaining).toBe(2);
}

describe("a saved world", () => {
  test("keeps every kind of member at full precision, and is plain JSON", () => {
    const game = startGame();
    spawnHeroes(game);
    expect(throughJson(saveWorld(game.server))).toStrictEqual(saveWorld(game.server));
    const [hero, other] = restart(game).server.entities(Hero);
    expectHeroes(hero!, other!);
  });

  test("reaches a client whole", () => {
    const game = startGame();
    spawnHeroes(game);
    game.step(7);
    const next = restart(game, { sendEvery: 3 });
    const { client } = next.connect();
    next.settle();
    expect(next.differences(client)).toEqual([]);
    expect(client.entities(Hero).map((hero) => [hero.gems.length, hero.strikes])).toEqual([
      [2, 0],
      [0, 0],
    ]);
  });

  test("leaves out unmarked members, and what has save: false with its children", () => {
    const game = startGame();
    const hero = game.server.spawn(Hero, (hero) => Object.assign(hero, { ping: 80, luck: 1 }));
    hero.purse.note = "changed";
    hero.friend = game.server.spawn(Hero, (child) => (child.parent = game.server.spawn(Aura)));
    const { server } = restart(game);
    expect(server.entities(Aura)).toEqual([]);
    expect(server.entities(Hero).map((each) => [each.ping, each.luck, each.purse.note, each.friend])).toEqual([
      [7, 0, "unmarked", null],
    ]);
  });

  test("goes on with the same ticks, ids, random numbers, parents and sleepers", () => {
    const game = startGame({ seed: 5 });
    const [child, parent, sleeper] = [1, 2, 3].map((speed) => game.server.spawn(Hero, (hero) => (hero.speed = speed)));
    child!.parent = parent!;
    game.server.spawn(Sword).destroy();
    game.step(4);
    sleeper!.sleep();
    game.server.random();
    const [a, b] = [game, restart(game, { seed: 5 })].map((each) => {
      const { server } = each;
      const drawn = server.random();
      each.step(3);
      const heroes = server
        .entities(Hero)
        .map((hero) => [hero.id, hero.x, hero.speed < 3 && hero.luck, hero.parent?.id]);
      return [drawn, server.tick, server.spawn(Sword).id, heroes];
    });
    expect(b).toEqual(a);
  });

  test("keeps what still refers to a destroyed entity", () => {
    const game = startGame();
    const { other } = spawnHeroes(game);
    other.name = "Gone";
    other.destroy();
    const next = restart(game);
    const [hero, ...rest] = next.server.entities(Hero);
    expect(rest).toEqual([]);
    expect([hero!.friend!.isDestroyed, hero!.friend!.name, hero!.rivals.has(hero!.friend!)]).toEqual([
      true,
      "Gone",
      true,
    ]);
    expect(next.connect().client.entities(Hero)[0]!.friend).toBeNull();
  });

  test("stays loadable when a member holds what its type forbids, and warns", () => {
    const game = startGame();
    const warnings: string[] = [];
    game.server.on("warning", (text) => warnings.push(text));
    Object.assign(game.server.spawn(Hero), { x: undefined, mood: "sad", coins: 300 });
    const hero = restart(game).server.entities(Hero)[0]!;
    expect([hero.x, hero.mood, hero.coins]).toEqual([0, "calm", 300]);
    expect(warnings).toEqual([
      expect.stringMatching(/^Hero.x is undefined/),
      expect.stringMatching(/^Hero.mood is "sad"/),
    ]);
  });

  test("loads only into a new server", () => {
    const { server } = startGame();
    server.spawn(Sword);
    expect(() => loadWorld(server, saveWorld(server))).toThrow("loadWorld needs a new server");
  });
});

describe("a timer", () => {
  test.each([0, 1, 2, 29, 30, 50])("that has run %i ticks keeps its time in a world at tick 0", (ticks) => {
    const game = startGame();
    game.step(100);
    const hero = game.server.spawn(Hero);
    hero.cooldown.start(1);
    hero.purse.lock.start(5);
    game.step(ticks);
    hero.purse.lock.pause();
    const zone = startGame();
    const { entity } = loadEntity<Hero>(zone.server, throughJson(saveEntity(hero)));
    for (const { purse } of [hero, entity]) purse.lock.resume();
    const read = ({ cooldown, purse }: Hero) =>
      [cooldown, purse.lock].map((timer) => [timer.remaining, timer.isDone, timer.isRunning]);
    for (let left = 35; left > 0; left--, game.step(), zone.step()) expect(read(entity)).toEqual(read(hero));
  });

  test("keeps its seconds at another tick rate", () => {
    const game = startGame();
    game.server.spawn(Hero).cooldown.start(2);
    game.step(15);
    expect(restart(game, { tickRate: 60 }).server.entities(Hero)[0]!.cooldown.remaining).toBeCloseTo(1.5, 9);
  });
});

describe("hooks", () => {
  test("run once all values are there, and can tell a load", () => {
    const game = startGame();
    spawnHeroes(game);
    game.step();
    const heard: string[] = [];
    spy.hear = (what, hero) =>
      what !== "constructor" &&
      heard.push(`${what} ${hero.id} ${hero.world.isLoading} ${(hero as Hero).friend?.friend?.id}`);
    const next = restart(game);
    next.step(2);
    expect(heard).toEqual([
      "onConstructed 1 true 1",
      "onConstructed 2 true 2",
      "onLateConstructed 1 true 1",
      "onLateConstructed 2 true 2",
    ]);
    expect([next.server.isLoading, next.connect().client.isLoading]).toEqual([false, false]);
  });

  test("that had not run before the save run after the load, as usual", () => {
    const game = startGame();
    game.server.spawn(Sword);
    const next = restart(game);
    const heard: unknown[] = [];
    spy.hear = (what, { world }) => heard.push([what, world.isLoading]);
    next.step();
    expect(heard).toEqual([["onLateConstructed", false]]);
  });

  test("that know nothing of saves spawn nothing twice and undo nothing, load after load", () => {
    const game = startGame();
    game.server.spawn(Realm);
    const [armed, unarmed, robbed] = [1, 2, 3].map(() => game.server.spawn(Knight));
    armed!.health = armed!.sword!.edge = 3;
    unarmed!.sword!.destroy();
    robbed!.sword!.parent = armed!;
    game.step();
    const next = restart(restart(game));
    const { server } = next;
    const knights = server.entities(Knight);
    expect(server.entities(Sword).map((sword) => [sword.id, sword.edge, sword.parent?.id])).toEqual([
      [armed!.sword!.id, 3, armed!.id],
      [robbed!.sword!.id, 50, armed!.id],
    ]);
    expect(knights.map(({ health, titles, sword }) => [health, titles.length, sword!.isDestroyed])).toEqual([
      [3, 1, false],
      [100, 1, true],
      [100, 1, false],
    ]);
    expect(knights[0]!.sword).toBe(server.entities(Sword)[0]);
    expect(server.singleton(Realm)!.knights).toBe(3);
    expect(server.entities(Aura).map((aura) => aura.parent!.id)).toEqual(knights.map(({ id }) => id));
    expect(next.differences(next.connect().client)).toEqual([]);
  });

  test("and onSpawn listeners spawn what they have never spawned before, once", () => {
    const game = startGame();
    game.server.spawn(Hero);
    let save = saveWorld(game.server);
    for (let loads = 0; loads < 3; loads++) {
      const { server } = startGame();
      server.onSpawn(Hero, () => server.spawn(Vault));
      loadWorld(server, save);
      expect(server.entities(Vault)).toHaveLength(1);
      save = saveWorld(server);
    }
  });
});

describe("a load is all or nothing", () => {
  function failAt(place: string) {
    const held = new Set<unknown>();
    let count = 0;
    spy.hear = (what, entity) => {
      if (what === "onConstructed") held.add(entity);
      if (what === "onDestroy") held.delete(entity);
      if (what === place && entity instanceof Sword && ++count === 2) throw new Error("Rusty.");
    };
    return held;
  }
  const PLACES = ["constructor", "onConstructed", "onLateConstructed"];

  test.each(PLACES)("for a world, when %s throws", (place) => {
    const game = startGame({ seed: 3 });
    game.server.spawnController(Pilot, game.connect().player, game.server.spawn(Hero));
    for (let i = 0; i < 2; i++) game.server.spawn(Knight);
    game.step();
    const save = saveWorld(game.server);
    const next = startGame();
    const empty = saveWorld(next.server);
    const heard: unknown[] = [];
    next.server.onSpawn(Hero, () => heard.push("spawn"));
    next.server.on("leave", () => heard.push("leave"));
    const held = failAt(place);
    expect(() => loadWorld(next.server, save)).toThrow(/^Sword#\d+ threw in .*Rusty/);
    expect([saveWorld(next.server), next.server.entities(Aura), heard, held.size]).toEqual([empty, [], [], 0]);
    loadWorld(next.server, save);
    expect(saveWorld(next.server).entities).toEqual(save.entities);
    expect(next.differences(next.connect().client)).toEqual([]);
  });

  test.each(PLACES)("for an entity, when %s throws, and no client hears of it", (place) => {
    const game = startGame();
    const knight = game.server.spawn(Knight);
    game.server.spawn(Sword).parent = knight;
    const { client, player } = game.connect();
    const heard: unknown[] = [];
    client.onSpawn(Knight, ({ id }) => heard.push(id));
    const { entities } = saveWorld(game.server);
    failAt(place);
    expect(() => loadEntity(game.server, saveEntity(knight), { owner: player })).toThrow(SaveError);
    game.settle();
    expect([saveWorld(game.server).entities, heard, game.differences(client)]).toEqual([entities, [knight.id], []]);
  });

  test("when there is no room", () => {
    const game = startGame();
    spawnHeroes(game);
    const { server } = startGame({ limits: { maxEntities: 1 } });
    expect(() => loadWorld(server, saveWorld(game.server))).toThrow(/Hero#2 cannot enter the world.*maxEntities/);
    expect(server.entities(Hero)).toEqual([]);
  });
});

describe("a saved entity", () => {
  test("comes with its children into a running world, under new ids and with an owner", () => {
    const home = startGame();
    const { hero, other } = spawnHeroes(home);
    other.parent = hero;
    hero.parent = home.server.spawn(Realm);
    const zone = startGame({ sendEvery: 2 });
    zone.server.spawn(Sword);
    const { client, player } = zone.connect();
    const { entity, dropped } = loadEntity<Hero>(zone.server, throughJson(saveEntity(hero)), { owner: player });
    expectHeroes(entity, entity.children[0] as Hero);
    expect([entity.id, entity.parent, entity.children[0]!.ownerId, dropped]).toEqual([2, null, player.id, []]);
    entity.speed = 0;
    zone.settle();
    expect(client.entities(Hero).map(({ isMine }) => isMine)).toEqual([true, true]);
    expect(zone.differences(client)).toEqual([]);
  });

  test("loses its references to the rest of its world", () => {
    const game = startGame();
    const { hero, other } = spawnHeroes(game);
    hero.gems.push(gem({ finder: other }));
    const { entity } = loadEntity<Hero>(game.server, saveEntity(hero));
    expect([entity.friend, entity.gems.get(2)!.finder, entity.debts.size]).toEqual([null, null, 0]);
    expect([...entity.rivals].map(({ id }) => id)).toEqual([entity.id]);
  });

  test("whose sword is gone gets no new one, and no client sees the stand-in", () => {
    const game = startGame();
    const knight = game.server.spawn(Knight);
    knight.sword!.destroy();
    const { client } = game.connect();
    const seen: unknown[] = [];
    client.onSpawn(Sword, (sword) => seen.push(sword.id));
    const { entity } = loadEntity(game.server, saveEntity(knight));
    game.settle();
    expect([entity.children.map((child) => child.constructor.name), seen]).toEqual([["Aura"], []]);
    expect(game.differences(client)).toEqual([]);
  });
});
