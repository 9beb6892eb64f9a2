import { describe, expect, test } from "vitest";
import { forceResync } from "../game.js";
import { newClient, oldClient, v1, v2 } from "../scenes/releases.js";

const LOSSY = { kind: "datagram", latencyMs: 40, jitterMs: 30, loss: 0.2 } as const;

describe.each([{}, LOSSY])("on a link of %o", (link) => {
  test("an old client gets the fields that it knows, by name or by was, and defaults for the others", () => {
    const { game, hero, copy, client } = oldClient(link);
    Object.assign(hero, {
      gold: 500,
      coins: 1,
      health: 200,
      mood: "cross",
      rank: v2.Rank.Knight,
      secret: 9,
      pulse: 61,
    });
    Object.assign(hero.stats, { strength: 12, luck: 13, wit: 14 });
    hero.purse.gems = 5;
    hero.cooldown.start(100);
    game.settle();
    expect(copy).toMatchObject({ coins: 500, health: 200, stamina: 50, mood: "cross", rank: v1.Rank.Knight });
    expect(copy).toMatchObject({ secret: 9, pulse: 61, stats: { might: 12, luck: 13 }, purse: { gems: 5 } });
    expect(copy.cooldown.duration).toBe(100);
    expect(client.dropped).toEqual([
      ...[
        "Altar",
        "Character.pray",
        "Command.crouch",
        "Gesture.twist",
        "Hero.aura",
        "Hero.coins",
        "Hero.mana",
        "Hero.purse.pearls",
      ],
      ...["Hero.purse.rattle", "Hero.sparkle", "Hero.stats.wit", "groups.aura"],
    ]);
  });

  test("a new client gets the same from an old server", () => {
    const { game, hero, copy, client } = newClient(link);
    Object.assign(hero, { coins: 500, mood: "cross", rank: v1.Rank.Knight, x: -12.3 });
    hero.stats.might = 12;
    game.settle();
    expect(copy).toMatchObject({ gold: 500, coins: 8, mana: 30, health: 100, mood: "cross", rank: v2.Rank.Knight });
    expect(copy).toMatchObject({ x: -12.3, stats: { strength: 12, luck: 2, wit: 9 }, purse: { pearls: 4 } });
    expect(client.dropped).toEqual([
      ...[
        "Character.stamina",
        "Character.wave",
        "Command.look",
        "Command.speed",
        "Gesture.flick",
        "Hero.trade",
        "Slime",
      ],
    ]);
  });

  test("a value with no place reads as null or the default, is listed, and comes back when it fits again", () => {
    const { game, hero, copy, client } = oldClient(link);
    Object.assign(hero, { mood: "cross", wish: "cross" });
    game.settle();
    const before = client.dropped;
    Object.assign(hero, { mood: "afraid", wish: "afraid", rank: v2.Rank.Squire, health: 300 });
    game.settle();
    expect(copy).toMatchObject({ mood: "calm", wish: null, rank: v1.Rank.Novice, health: 255 });
    expect(client.dropped.filter((path) => !before.includes(path))).toEqual([
      ...["Hero.health", "Hero.mood", "Hero.rank", "Hero.wish"],
    ]);
    Object.assign(hero, { mood: "cross", wish: "calm", health: 3 });
    game.settle();
    expect(copy).toMatchObject({ mood: "cross", wish: "calm", health: 3 });
  });

  test("an entity of an unknown class comes, changes and goes unseen", () => {
    const { game, server, hero, copy, client } = oldClient(link);
    const altar = server.spawn(v2.Altar);
    const bolt = server.spawn(v2.Bolt, (each) => (each.parent = altar));
    const chest = server.spawn(v2.Chest);
    Object.assign(hero, { friend: altar, rival: chest });
    for (let tick = 0; tick < 20; tick++) {
      altar.offerings.push({ kind: "sword", edge: tick });
      altar.names.push("Ada");
      altar.glow();
      game.step();
    }
    game.settle();
    expect([client.entity(altar.id), copy.friend, copy.rival]).toEqual([null, null, null]);
    expect(client.entity(bolt.id)).toMatchObject({ x: bolt.x, parent: null });
    expect(client.dropped).toContain("Hero.rival");
    altar.destroy();
    hero.friend = chest;
    game.settle();
    expect([copy.friend, client.entities(v1.Bolt)]).toEqual([client.entities(v1.Chest)[0], []]);
  });

  test("plain data keeps its order and its objects, and leaves out what has no place", () => {
    const { game, server, client } = oldClient(link);
    const chest = server.spawn(v2.Chest);
    chest.loot.push({ kind: "axe", edge: 1 }, { kind: "sword", edge: 2 }, { kind: "potion", heal: 3, fizz: true });
    chest.best = { kind: "axe", edge: 9 };
    chest.spells.push(Object.assign(new v2.Flame(), { price: 4, heat: 5 }), new v2.Frost(), new v2.Spell());
    game.settle();
    const copy = client.entities(v1.Chest)[0]!;
    expect(copy.loot).toEqual([
      { kind: "sword", edge: 2 },
      { kind: "potion", heal: 3 },
    ]);
    expect(copy.best).toEqual({ kind: "potion", heal: 1 });
    expect(copy.spells).toStrictEqual([Object.assign(new v1.Fireball(), { cost: 4, heat: 5 }), new v1.Spell()]);
    expect(client.dropped.filter((path) => path.startsWith("Chest"))).toEqual([
      ...["Chest.best", "Chest.loot[]", "Chest.loot[].fizz", "Chest.spells[]", "Chest.spells[].level"],
    ]);
    const sword = copy.loot[0];
    chest.loot.reverse();
    Object.assign(chest.loot[1]!, { edge: 8 });
    game.settle();
    expect(copy.loot[1]).toBe(sword);
    expect(sword).toEqual({ kind: "sword", edge: 8 });
  });

  test("a new member of a struct in plain data has its initializer", () => {
    const { game, server, client } = newClient(link);
    server.spawn(v1.Chest).spells.push(Object.assign(new v1.Fireball(), { cost: 4, heat: 5 }));
    game.settle();
    const expected = Object.assign(new v2.Flame(), { price: 4, heat: 5, level: 7 });
    expect(client.entities(v2.Chest)[0]!.spells).toStrictEqual([expected]);
  });

  test("collections follow each edit, with and without items that have no place, and after a resync", () => {
    const joined = oldClient({ ...link, kind: "datagram" });
    const { game, server, client } = joined;
    const chest = server.spawn(v2.Chest);
    const edits = [
      () => chest.moods.push("calm", "cross"),
      () => chest.moods.unshift("afraid"),
      () => chest.moods.splice(1, 1),
      () => chest.moods.shift(),
      () => chest.moods.push("calm"),
      () => chest.tags.add("afraid").add("cross").add("calm"),
      () => chest.tags.delete("cross"),
      () => chest.tags.delete("afraid"),
      () => chest.tags.add("cross"),
      () => chest.prices.set("tea", 2).set("gem", 300),
      () => chest.prices.set("tea", 3).delete("gem"),
    ];
    const check = () => {
      const copy = client.entities(v1.Chest)[0]!;
      expect([...copy.moods]).toEqual([...chest.moods].filter((mood) => mood !== "afraid"));
      expect([...copy.tags]).toEqual([...chest.tags].filter((mood) => mood !== "afraid"));
      expect([...copy.prices]).toEqual([...chest.prices].map(([name, price]) => [name, Math.min(price, 255)]));
    };
    for (const edit of edits) {
      edit();
      game.settle();
      check();
    }
    forceResync(game, joined, () => edits.slice(0, 6).forEach((edit) => edit()));
    check();
  });

  test.each([oldClient, newClient])("an array may be a SyncList, and a struct a syncable, on either side", (start) => {
    const { game, server, client } = start(link);
    const [Served, Shown] = start === oldClient ? [v2.Chest, v1.Chest] : [v1.Chest, v2.Chest];
    const chest = server.spawn(Served);
    for (let round = 1; round <= 3; round++) {
      chest.marks.push(round);
      game.step();
      chest.names.unshift(`name ${round}`);
      game.settle();
      const copy = client.entities(Shown)[0]!;
      expect([[...copy.marks], [...copy.names], copy.size.might]).toEqual([[...chest.marks], [...chest.names], round]);
      chest.size.might++;
    }
  });
});

test("values of other types fit where they can", () => {
  const { game, server, client } = oldClient();
  const sample = server.spawn(v2.Sample);
  Object.assign(sample, { wide: -7n, ratio: 0.1, label: "lengthy", blob: [1, 2], heights: Int16Array.of(-3, 900) });
  Object.assign(sample, { spot: [-4, 5, 6], counts: new Map([["a", 1]]) });
  Object.assign(sample.turn, { y: 0.6, w: 0.8 });
  sample.diary.push(1);
  game.settle();
  const copy = client.entities(v1.Sample)[0]!;
  expect(copy).toMatchObject({
    wide: -7,
    ratio: Math.fround(0.1),
    label: "leng",
    blob: Uint8Array.of(1, 2),
    changed: 5,
  });
  expect(copy).toMatchObject({ heights: Int8Array.of(-3, 127), spot: [-4, 5], counts: { a: 1 } });
  expect([copy.turn.y, [...copy.diary]]).toEqual([expect.closeTo(0.6, 2), [1]]);
  expect(client.dropped.filter((path) => path.startsWith("Sample"))).toEqual([
    ...["Sample.changed", "Sample.heights[]", "Sample.label", "Sample.spot"],
  ]);
});

test("and so they do the other way around, also when they are long", () => {
  const { game, server, client, player } = newClient();
  const sample = server.spawn(v1.Sample);
  const long = Array.from({ length: 3000 }, (_, index) => index % 100);
  Object.assign(sample, { wide: -7, label: "abc", blob: Uint8Array.from(long), heights: Int8Array.from(long) });
  Object.assign(sample, { spot: [-4, 5], counts: { a: 1 }, seen: { 7: 8 } });
  server.setOwner(sample, player);
  sample.diary.push(1);
  game.settle();
  const copy = client.entities(v2.Sample)[0]!;
  expect(copy).toMatchObject({ wide: -7n, label: "abc", blob: long, heights: Int16Array.from(long), changed: "five" });
  expect(copy.seen).toEqual({ 7: 8 });
  expect([copy.spot, copy.counts, [...copy.diary]]).toEqual([[-4, 5, 6], new Map([["a", 1]]), [1]]);
  server.setOwner(sample, null);
  sample.heights = sample.heights.map((height, index) => (index === 2000 ? -1 : height));
  game.settle();
  expect([[...copy.diary], [...copy.heights]]).toEqual([[], [...sample.heights]]);
});

test("data that holds itself keeps its forms, to the greatest depth", () => {
  const { game, server, client } = oldClient();
  const nested = (last: v1.Json) =>
    Array.from({ length: 500 }).reduce<v1.Json>((inner, _, level) => (level % 2 ? [inner] : { a: inner }), last);
  server.spawn(v2.Sample).json = nested([1, true, {}, [["b", "c"]]] as v1.Json);
  game.settle();
  expect(JSON.stringify(client.entities(v1.Sample)[0]!.json)).toBe(JSON.stringify(nested([1, {}, [["b", "c"]]])));
});

test("a new struct that has taken an old name does not read as the old one", () => {
  const { game, server, client } = oldClient();
  const pets = [new v2.Dog(), new v2.Cat(), new v2.Wolf()];
  Object.assign(server.spawn(v2.Kennel), { pets, guard: new v2.Dog() });
  game.settle();
  expect(client.entities(v1.Kennel)[0]!.pets).toStrictEqual([new v1.Cat(), new v1.Dog()]);
  expect(client.entities(v1.Kennel)[0]!.guard).toBe(null);
  expect(client.dropped).toEqual(expect.arrayContaining(["Kennel.guard", "Kennel.pets[]"]));
});

test("an item with no place reads null where a reference may, and is left out of bytes", () => {
  const { game, server, client } = oldClient();
  Object.assign(server.spawn(v2.Kennel), { keepers: [true], meals: [1, null, 3] });
  game.settle();
  expect(client.entities(v1.Kennel)[0]).toMatchObject({ keepers: [null], meals: Uint8Array.of(1, 3) });
  expect(client.dropped).toEqual(expect.arrayContaining(["Kennel.keepers[]", "Kennel.meals[]"]));
});

test("a number that the server hides from its owner has the client's default there", () => {
  const { game, server, client, player } = oldClient();
  server.setOwner(server.spawn(v2.Kennel), player);
  game.settle();
  expect(client.entities(v1.Kennel)[0]!.smell).toBe(1);
});

test("a loss is listed at its own place, also if another member has the same type", () => {
  const { game, server, client } = oldClient();
  server.spawn(v2.Kennel).walks.short.push(300);
  game.settle();
  expect(client.dropped.filter((path) => path.startsWith("Kennel"))).toEqual(["Kennel.walks.short[]"]);
});

test("a key that would be clamped is left out, and never stands for another", () => {
  const { game, server, client } = oldClient();
  const sample = server.spawn(v2.Sample);
  sample.levels.add(300).add(255);
  sample.sizes.set(300, "huge").set(255, "large").set(400, "vast");
  game.settle();
  sample.levels.delete(300);
  game.settle();
  const copy = client.entities(v1.Sample)[0]!;
  expect([[...copy.levels], [...copy.sizes]]).toEqual([[255], [[255, "large"]]]);
  expect(client.dropped).toEqual(expect.arrayContaining(["Sample.levels[]", "Sample.sizes[]"]));
});

test("a hidden field has the client's default, and sync groups match by name", () => {
  const { game, server, client, player } = oldClient();
  const other = server.spawn(v2.Hero, (hero) => Object.assign(hero, { secret: 9, pulse: 99 }));
  game.settle();
  const copy = client.entity(other.id) as v1.Character;
  expect([copy.secret, copy.pulse, client.isSyncGroupOn(copy, "vitals")]).toEqual([3, 99, true]);
  server.setSyncGroup(player, other, "vitals", false);
  game.settle();
  expect([copy.secret, copy.pulse, client.isSyncGroupOn(copy, "vitals")]).toEqual([3, 60, false]);
});

test("RPCs run in order with their arguments by name, but for those that have no place", () => {
  const { game, hero, copy, client } = oldClient();
  const heard: unknown[] = [];
  for (const name of ["shout", "feel", "wave"] as const) {
    client.onRpc(v1.Character, name, (_, ...args) => heard.push([name, ...args]));
  }
  hero.sparkle();
  hero.yell(11, "hello");
  hero.feel("afraid");
  hero.feel("cross");
  hero.purse.rattle();
  hero.purse.clink(3);
  game.settle();
  expect([heard, copy.purse.clinks]).toEqual([
    [
      ["shout", "hello"],
      ["feel", "cross"],
    ],
    [3],
  ]);
  expect(client.dropped).toEqual(expect.arrayContaining(["Hero.feel.mood", "Hero.yell.volume"]));
});

test("views blend between states, and a budget still brings every entity", () => {
  const seen: number[] = [];
  const { game, server, client, player } = oldClient({
    frameRate: 120,
    onFrame: (client) =>
      seen.push(
        ...client
          .entities(v1.Bolt)
          .slice(0, 1)
          .map((bolt) => client.view(bolt).x),
      ),
  });
  server.spawn(v2.Bolt);
  game.step(60);
  const steps = seen.slice(-100).map((x, index, all) => x - all[index - 1]!);
  for (const step of steps.slice(1)) expect(step).toBeCloseTo(0.25, 1);
  player.setBudget({ bytes: 20 });
  const heroes = Array.from({ length: 30 }, () => server.spawn(v2.Hero));
  for (let tick = 0; tick < 30; tick++) {
    for (const hero of heroes) Object.assign(hero, { x: hero.id + tick * tick * 0.1, gold: tick * hero.id });
    game.step();
  }
  game.step(90);
  for (const { id, x, gold } of heroes) expect(client.entity(id)).toMatchObject({ x: expect.closeTo(x), coins: gold });
});

test("settle waits for the entities that a budget holds back from a client of another schema", () => {
  const { game, server, client, player } = oldClient();
  const heroes = Array.from({ length: 60 }, () => server.spawn(v2.Hero));
  game.settle();
  player.setBudget({ bytes: 1 });
  for (const hero of heroes) hero.gold = 77;
  game.settle();
  for (const { id } of heroes) expect(client.entity(id)).toMatchObject({ coins: 77 });
});
