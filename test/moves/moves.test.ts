import { RequestError } from "netgen";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { Hero, Pad, Pouch, Treasury, shop } from "../fixtures/bank-1/schema/index.js";
import { DOWN, SOUND } from "../saves/realm.js";
import { createWorlds } from "./worlds.js";

const MOVED = ["reconnecting moved", "connected"];
const STAYED = ["join", expect.stringMatching(/^stay /)];

// Test files share the fixture.
for (const hook of [beforeEach, afterEach]) hook(() => void (shop.pay = async () => {}));

test("the same client follows its player to another world and back, with the character", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();

  await until(town.send("dungeon"));
  expect([town.gold(), dungeon.gold(), page.hero().gold]).toEqual([[], [70], 70]);
  await until(page.hero().buy());
  await until(dungeon.send("town"));
  await pass(500);

  expect([town.gold(), dungeon.gold(), page.hero().gold]).toEqual([[170], [], 170]);
  expect(page.seen).toEqual([...MOVED, ...MOVED]);
  expect([town.events, town.problems, dungeon.problems]).toEqual([["join", "leave moved", "join"], [], []]);
});

test.each([{ hasCharacters: false }, { limits: { graceMs: 0 } }])("a move also works with %j", async (options) => {
  const { start, until } = createWorlds();
  const { town, dungeon, page } = await start(options, options);
  await until(town.send("dungeon"));
  expect([town.server.players.length, dungeon.server.players.length, page.seen]).toEqual([0, 1, MOVED]);
});

test("a handler can await its sender's move, and what it does then is in the reply and in the character", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  shop.pay = () => town.send("dungeon");
  await until(page.hero().buy());
  await pass(2000);
  expect([town.gold(), dungeon.gold(), page.seen]).toEqual([[], [170], MOVED]);
});

describe("a handler that moves its sender first, and then the party one by one", () => {
  async function startParty(size: number) {
    const worlds = createWorlds();
    const started = await worlds.start();
    const others = [];
    for (let count = 1; count < size; count++) others.push(await worlds.join("town", undefined, `friend ${count}`));
    const party = [...started.town.server.players];
    shop.pay = async () => {
      for (const player of party) await started.town.moves.move(player, "dungeon").catch(() => {});
    };
    return { ...worlds, ...started, others };
  }

  test.each([8, 20])("moves all %i", async (size) => {
    const { town, dungeon, page, until, pass } = await startParty(size);
    await until(page.hero().buy().catch(String));
    await pass(size * 500);
    expect(town.events.slice(size)).toEqual(Array(size).fill("leave moved"));
    expect([dungeon.gold().length, page.hero().gold, page.seen, dungeon.problems]).toEqual([size, 170, MOVED, []]);
  });

  test("leaves only a dropped member behind", async () => {
    const { town, dungeon, page, others, until, pass } = await startParty(3);
    others[0]!.unload();
    await until(page.hero().buy().catch(String));
    await pass(4000);
    expect([town.gold(), dungeon.gold(), page.seen]).toEqual([[0], [0, 170], MOVED]);
  });
});

test("other moves keep the character of a handler that never returns waiting for a minute at most", async () => {
  const { start, join, pass } = createWorlds();
  const { town, page } = await start();
  const other = await join("town", undefined, "bo");
  const players = [...town.server.players];
  shop.pay = () => town.moves.move(players.shift()!, "dungeon").then(() => new Promise(() => {}));
  for (const each of [page, other]) void each.hero().buy().catch(String);
  await pass(58_000);
  expect(town.events).toEqual(["join", "join"]);
  await pass(4000);
  expect([town.events.slice(2), town.gold()]).toEqual([Array(2).fill("stay timeout"), [70, 0]]);
});

test("a handler that never returns ends the move, and the destination stops asking for the character", async () => {
  const { site, start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  shop.pay = () => town.send("dungeon").then(() => new Promise(() => {}));
  void page.hero().buy().catch(String);
  await pass(12_000);
  expect([town.events, town.gold(), page.seen]).toEqual([["join", "stay timeout"], [70], []]);

  town.server.players[0]!.kick();
  await pass(12_000);
  const stored = JSON.parse((await until(site.spawn("reader").store.get("ada.character")))!);
  // The town's claim and its release are the only writes.
  expect([stored.revision, dungeon.events]).toEqual([2, []]);
});

test.each([
  ["refuses", "dungeon", { admit: () => Promise.reject(new RequestError("Too young.")) }, { message: "Too young." }],
  ["is full", "dungeon", { limits: { maxPlayers: 0 }, hasCharacters: false }, { subcode: "full" }],
  ["never answers", "dungeon", { admit: () => new Promise<string>(() => {}) }, { code: "timeout" }],
  ["cannot be reached", "nowhere", {}, { code: "lost" }],
  ["is full and has characters", "dungeon", { limits: { maxPlayers: 0 } }, { subcode: "full" }],
])("if the destination %s, nothing happens to the player", async (_how, to, options, cause) => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start(options);
  const hero = page.hero();

  await expect(until(town.send(to))).rejects.toMatchObject({ name: "RequestError", cause });
  await until(hero.buy());
  await pass(1000);

  expect([town.events, dungeon.events, page.seen, town.gold()]).toEqual([STAYED, [], [], [170]]);
});

test.each(["town", "dungeon"] as const)("if the %s cannot reach the store, nothing happens", async (name) => {
  const { site, start, until } = createWorlds();
  const worlds = await start();
  site.fate = (process) => (process === worlds[name].process ? DOWN : SOUND);
  await expect(until(worlds.town.send("dungeon"))).rejects.toThrow(RequestError);
  expect([worlds.town.events, worlds.page.seen, worlds.town.gold()]).toEqual([STAYED, [], [70]]);
});

describe("if the destination fails with the character in hand", () => {
  async function startDoomed(townOptions = {}) {
    const worlds = createWorlds();
    const started = await worlds.start({}, townOptions);
    const { town, dungeon } = started;
    dungeon.server.on("join", () => {
      dungeon.hero().gold -= 5;
      throw new RequestError("A bug.");
    });
    const untilAway = async () => {
      for (let left = 100; left > 0 && town.gold().length > 0; left--) await worlds.pass(20);
    };
    return { ...worlds, ...started, player: town.server.players[0]!, untilAway };
  }

  test("the same player plays on, and their client never sees them without it", async () => {
    const { town, dungeon, page, player, until, pass } = await startDoomed();
    const [pad, pouch] = [page.client.controller(Pad)!, town.server.spawn(Pouch)];
    town.server.setOwner(pouch, player);
    player.team = "red";

    const move = town.send("dungeon");
    move.catch(() => {});
    for (let ms = 0; ms < 3000; ms += 100) await pass(100).then(() => expect(pad.pawn).not.toBeNull());

    await expect(move).rejects.toMatchObject({ cause: { message: "A bug." } });
    expect([town.events, town.problems, page.seen]).toEqual([["join", "stay refused"], [], []]);
    expect([town.server.players[0] === player, player.team, pouch.ownerId]).toEqual([true, "red", player.id]);
    expect([town.gold(), dungeon.gold(), pad.pawn!.gold]).toEqual([[65], [], 65]);
    await until(pad.pawn!.buy());
    expect(town.gold()).toEqual([165]);
  });

  test("the character is back in its place, with its team, its passenger and its secrecy", async () => {
    const { town, player, join, until, pass } = await startDoomed();
    const { server } = town;
    const [hero, cart, purse] = [town.hero(), server.spawn(Treasury), server.spawn(Pouch)];
    const other = await join("town", undefined, "bo");
    const [bo, passenger] = [server.players[1]!, server.entities(Hero)[1]!];
    [hero.parent, purse.parent, passenger.parent, cart.lastGuest] = [cart, hero, hero, hero];
    server.setOwner(purse, null);
    server.setTeam(hero, "red");
    server.setVisible(bo, purse, false);
    await pass(500);

    await expect(until(town.send("dungeon"))).rejects.toThrow(RequestError);
    await pass(500);

    const back = town.heroes.take(player, () => server.spawn(Hero));
    expect([back === hero, purse.isDestroyed]).toEqual([true, false]);
    expect([back.parent, cart.lastGuest, passenger.parent, purse.parent].map((each) => each?.id)).toEqual([
      cart.id,
      ...[back.id, back.id, back.id],
    ]);
    expect([back.isDestroyed, back.ownerId, purse.ownerId, server.teamOf(back)]).toEqual([false, 1, 0, "red"]);
    expect([other.client.entities(Hero).length, other.client.entities(Pouch)]).toEqual([2, []]);
  });

  test("a passenger that is no pawn is its own player's again", async () => {
    const { town, join, until } = await startDoomed();
    await join("town", undefined, "bo");
    const [bo, passenger] = [town.server.players[1]!, town.server.entities(Hero)[1]!];
    town.server.entities(Pad)[1]!.possess(null);
    passenger.parent = town.hero();
    town.server.setOwner(passenger, bo);
    await expect(until(town.send("dungeon"))).rejects.toThrow(RequestError);
    expect([passenger.parent.isDestroyed, passenger.ownerId]).toEqual([false, bo.id]);
  });

  test("two that were away together refer to each other again", async () => {
    const { town, dungeon, join, until } = await startDoomed();
    await join("town", undefined, "bo");
    const [ada, bo] = town.server.entities(Hero);
    Object.assign(ada!, { friend: bo });
    Object.assign(bo!, { friend: ada });
    await until(Promise.allSettled(town.server.players.map((player) => town.moves.move(player, "dungeon"))));
    const back = town.server.entities(Hero) as (Hero & { friend?: Hero })[];
    expect([dungeon.gold(), ada!.isDestroyed, bo!.isDestroyed]).toEqual([[], false, false]);
    expect(back.map(({ friend }) => friend?.id)).toEqual([bo!.id, ada!.id]);
  });

  test.each([
    ["carrier", "carrier"],
    ["carrier", "passenger"],
    ["passenger", "carrier"],
    ["passenger", "passenger"],
  ])("a passenger is carried again if the %s leaves first and the %s is back first", async (leaves, returns) => {
    const { start, join, until, pass } = createWorlds();
    const { town, dungeon } = await start();
    const { server } = town;
    await join("town", undefined, "bo");
    const [carrier, passenger] = server.entities(Hero);
    const purse = server.spawn(Pouch);
    [passenger!.parent, purse.parent] = [carrier!, passenger!];
    server.setOwner(purse, null);
    const players = { carrier: server.players[0]!, passenger: server.players[1]! };
    const inOrder = (first: string) => Object.values(players)[first === "carrier" ? "slice" : "reverse"]();
    const refuse = new Map<string, (error: Error) => void>();
    dungeon.server.on("join", ({ data }) => new Promise((_, reject) => refuse.set(data, reject)));

    const moves = new Map<string, Promise<unknown>>();
    for (const player of inOrder(leaves)) {
      moves.set(player.data, town.moves.move(player, "dungeon").catch(String));
      await pass(1500);
    }
    expect(town.gold()).toEqual([]);
    for (const { data } of inOrder(returns)) {
      refuse.get(data)!(new RequestError("No."));
      await until(moves.get(data)!);
    }

    const [above, below] = Object.values(players).map((player) => town.heroes.take(player, () => carrier!));
    expect([below!.parent?.id, above!.parent, town.problems]).toEqual([above!.id, null, []]);
    expect([above, below, server.entities(Pouch)[0]].map((each) => each!.ownerId)).toEqual([1, 2, 0]);
  });

  test.each([
    ["removes the first", ([open]: Pouch[]) => open!.destroy(), []],
    ["removes the second", ([, secret]: Pouch[]) => secret!.destroy(), [1]],
    ["swaps them", ([open]: Pouch[], hero: Hero) => void ((open!.parent = null), (open!.parent = hero)), [1]],
    ["puts one in the other", ([open, secret]: Pouch[]) => void (secret!.parent = open!), [1]],
    [
      "replaces the second",
      ([, secret]: Pouch[], hero: Hero) => {
        secret!.destroy();
        Object.assign(hero.world.spawn(Pouch), { gold: 3, parent: hero });
      },
      [1, 3],
    ],
  ])("two alike children keep their own secrecy if the destination %s", async (_how, change, shown) => {
    const { start, join, until, pass } = createWorlds();
    const { town, dungeon } = await start();
    const { server } = town;
    const other = await join("town", undefined, "bo");
    const [, secret] = [1, 2].map((gold) => Object.assign(server.spawn(Pouch), { gold, parent: town.hero() }));
    server.setVisible(server.players[1]!, secret!, false);
    dungeon.server.on("join", () => {
      change([...dungeon.server.entities(Pouch)], dungeon.hero());
      throw new RequestError("A bug.");
    });

    await expect(until(town.send("dungeon"))).rejects.toMatchObject({ cause: { message: "A bug." } });
    await pass(500);

    const goldOf = ({ id }: Pouch) => server.entities(Pouch).find((pouch) => pouch.id === id)!.gold;
    expect(other.client.entities(Pouch).map(goldOf)).toEqual(shown);
  });

  test("the game hears of it although a handler has awaited the move", async () => {
    const { town, page, until, pass } = await startDoomed();
    shop.pay = () => town.send("dungeon");
    await until(page.hero().buy());
    await pass(3000);
    expect([town.events, town.problems, town.gold()]).toEqual([["join", "stay refused"], [], [165]]);
  });

  test("a move from outside rejects although a handler began after it", async () => {
    const { town, page, until, pass } = await startDoomed();
    let pay!: () => void;
    shop.pay = () => new Promise((resolve) => (pay = resolve));
    const outcome = town.send("dungeon").catch(() => "failed");
    void page.hero().buy();
    await pass(2000);
    pay();
    expect([await until(outcome), town.gold()]).toEqual(["failed", [165]]);
  });

  test("a request waits until it is back, and take says why it cannot be had", async () => {
    const { town, page, player, until, untilAway } = await startDoomed();
    void town.send("dungeon").catch(() => {});
    await untilAway();
    expect(town.heroes.isAway(player)).toBe(true);
    expect(() => town.heroes.take(player, () => town.server.spawn(Hero))).toThrow("has gone ahead");
    await until(page.hero().buy());
    expect([town.events, town.heroes.isAway(player), town.gold()]).toEqual([["join", "stay refused"], false, [165]]);
  });

  test("and the old world crashes, its next server keeps no player without a character", async () => {
    const { town, dungeon, page, open, join, until, pass, untilAway } = await startDoomed({ key: "town" });
    void town.send("dungeon").catch(() => {});
    await untilAway();
    while (dungeon.events.length === 0) await pass(20);
    await until(town.heroes.save());
    town.process.isDead = true;
    page.unload();
    const next = await open("town", { key: "town" });
    await pass(200);
    expect((await join("town")).hero().gold).toBe(65);
    expect([next.events, next.gold()]).toEqual([["leave kicked", "join"], [65]]);
  });
});

const MISHAPS = ["the old link breaks", "the new link breaks", "the destination dies", "the page reloads"];

test.each(MISHAPS)("whenever %s, the player ends up in one world with their character", async (mishap) => {
  const ends = new Set<string>();
  for (let delayMs = 0; delayMs <= 1200; delayMs += 100) {
    const { start, join, until, pass } = createWorlds();
    const { town, dungeon, page: first } = await start();
    let page = first;
    const outcome = town.send("dungeon").catch(() => {});
    await pass(delayMs);
    const hasArrived = dungeon.server.stats.baselines > 0;
    if (mishap === "the old link breaks") page.links.town!.cut();
    else if (mishap === "the new link breaks") page.links.dungeon?.cut();
    else if (mishap === "the page reloads") page.unload();
    else if (hasArrived) break;
    else dungeon.process.isDead = true;
    if (mishap === "the page reloads") page = await join("town", page.storage);
    await until(outcome);
    await pass(mishap === "the destination dies" ? 30_000 : 3000);

    const living = [town, dungeon].filter(({ process }) => process.isAwake);
    expect([delayMs, page.client.status, living.flatMap((world) => world.gold())]).toEqual([
      delayMs,
      "connected",
      [70],
    ]);
    await until(page.hero().buy());
    ends.add(town.gold()[0] === 170 ? `town ${town.events}` : `dungeon ${dungeon.gold()}`);
  }
  const stays = [...ends].filter((end) => end.startsWith("town"));
  expect(stays.length).toBeGreaterThan(0);
  for (const end of stays) expect(end).toMatch(/^town join,stay \w+$/);
  // The mishap has come before the player left, and after.
  expect(ends.size).toBeGreaterThan(1);
});

test("a player who has dropped moves once they are back", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  page.links.town!.cut();
  await pass(100);
  await until(town.send("dungeon"));
  expect(dungeon.gold()).toEqual([70]);
});

test("a kick ends a move, and a second move of one player is refused", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  const move = town.send("dungeon");
  await expect(town.send("dungeon")).rejects.toMatchObject({ cause: { message: "The player is moving already." } });
  await pass(100);
  town.server.players[0]!.kick();
  await expect(until(move)).rejects.toThrow(RequestError);
  await pass(2000);
  expect([page.seen, dungeon.server.players]).toEqual([["closed kicked"], []]);
});
