import { describe, expect, test } from "vitest";
import type { Link } from "netgen";
import { BASELINE, DELTA, messageType } from "../../runtime/wire/messages/message-type.js";
import { createClient } from "../fixtures/model/generated/index.js";
import { Actor, Bot, Clock, Driver, Journal, Rock, Spy, StoppedClock } from "../fixtures/model/schema/index.js";
import { journalOf, startGame, startWithClient } from "../scenes/model.js";

/** Joins a client between two ticks, over a link that notes what the server does with it. */
function joinByHand({ server, journal, game }: ReturnType<typeof startGame>, name: string) {
  const client = createClient({ clock: game.clock, locals: () => [new Journal()] });
  const receivers: Parameters<Link["listen"]>[0][] = [];
  const end = (own: number, onSend: (bytes: Uint8Array) => void): Link => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receivers[own] = receiver),
    send: onSend,
    close: () => {},
  });
  const kinds: Record<number, string> = { [BASELINE]: "baseline", [DELTA]: "delta" };
  const toClient = end(0, (bytes) => journal.note(`${name} is sent a ${kinds[messageType(bytes)]}`));
  server.accept({ ...toClient, flush: () => journal.note(`${name} is flushed`) });
  void client.connect(() => end(1, (bytes) => receivers[0]!.receive(bytes)));
}

test("one tick runs every step in the documented order", () => {
  const started = startWithClient();
  const { game, server, journal, spawnActor, client, player, link, copy } = started;
  server.addLocal({ update: () => journal.note("local update"), lateUpdate: () => journal.note("local late update") });
  const hero = spawnActor("hero");
  server.spawnController(Bot, null).name = "idle bot";
  const doomed = spawnActor("doomed");
  server.spawnController(Bot, null, spawnActor("monster"));
  server.spawnController(Driver, player, hero);
  game.settle();
  client.controller(Driver)!.pendingInput.push = 5;
  game.settle();
  link.on("toClient", (bytes) => messageType(bytes) === DELTA && journal.note("veteran is sent a delta"));
  joinByHand(started, "joiner");
  copy(hero).poke("first");
  copy(hero).poke("second");
  journal.when("hero poked first", () => spawnActor("early"));
  journal.when("hero update", () => [spawnActor("late"), doomed.destroy()]);
  journal.take();
  game.step();
  expect(journal.take()).toEqual([
    "local update",
    "hero poked first",
    "early constructed",
    "hero poked second",
    "driver decides 5",
    "hero update",
    "late constructed",
    "doomed destroyed",
    "idle bot decides",
    "bot decides",
    "monster update",
    "early update",
    "local late update",
    "early late constructed",
    "late late constructed",
    "hero sync requested",
    "monster sync requested",
    "early sync requested",
    "late sync requested",
    "joiner is sent a baseline",
    "veteran is sent a delta",
    "joiner is flushed",
  ]);
});

describe("requests", () => {
  test("those of several players are handled in the order of their arrival", () => {
    const { game, journal, spawnActor } = startGame();
    const bell = spawnActor("bell");
    const [slow, fast] = [game.connect({ latencyMs: 20 }), game.connect({ latencyMs: 5 })];
    slow.client.entities(Actor)[0]!.poke("slow");
    fast.client.entities(Actor)[0]!.poke("fast");
    journal.take();
    game.step();
    expect(journal.take()).toEqual([`${bell.name} poked fast`, "bell poked slow", "bell update"]);
  });

  test("one runs in the tick that it arrives for, ahead of the inputs that were sent with it", () => {
    const { game, server, journal, spawnActor, client, player, copy } = startWithClient({}, { latencyMs: 50 });
    const hero = spawnActor("hero");
    server.spawnController(Driver, player, hero);
    game.step(60);
    const sentAt = server.tick;
    let handledAt = 0;
    journal.when("hero poked now", () => (handledAt = server.tick));
    copy(hero).poke("now");
    const predictedAt = client.tick;
    game.settle();
    expect(handledAt).toBe(sentAt + 2);
    expect(handledAt).toBeLessThanOrEqual(predictedAt);
  });
});

describe("inputs", () => {
  function drive() {
    const started = startWithClient({}, { latencyMs: 40 });
    const drivers = [0, 1].map(() => started.server.spawnController(Driver, started.player));
    started.game.step(60);
    return { ...started, drivers };
  }

  test("each is used on the tick with its own number", () => {
    const { game, server, client, drivers, copy } = drive();
    const [predicted, simulated] = [new Map<number, number>(), new Map<number, number>()];
    const mine = copy(drivers[0]!);
    client.addLocal({ lateUpdate: () => predicted.set(client.tick, mine.currentInput.push) });
    server.addLocal({ lateUpdate: () => simulated.set(server.tick, drivers[0]!.currentInput.push) });
    for (let push = 1; push <= 30; push++) {
      mine.pendingInput.push = push;
      game.step();
    }
    const shared = [...simulated].filter(([tick]) => predicted.has(tick));
    expect(new Set(shared.map(([, push]) => push)).size).toBeGreaterThan(20);
    expect(shared).toEqual(shared.map(([tick]) => [tick, predicted.get(tick)]));
  });

  test("each of a player's controllers gets its own", () => {
    const { game, drivers, copy } = drive();
    copy(drivers[0]!).pendingInput.push = 1;
    copy(drivers[1]!).pendingInput.push = -2;
    game.settle();
    game.step(2);
    expect(drivers.map((driver) => driver.currentInput.push)).toEqual([1, -2]);
  });

  test("with none for a tick, the previous one stays", () => {
    const { game, link, drivers, copy } = drive();
    copy(drivers[0]!).pendingInput.push = 3;
    game.step(10);
    link.configure({ loss: 1 });
    copy(drivers[0]!).pendingInput.push = 4;
    game.step(30);
    expect(drivers[0]!.currentInput.push).toBe(3);
  });

  test("a controller decides just before its pawn, and in its own place once it has none", () => {
    const { game, server, journal, spawnActor } = startGame();
    const [first] = [spawnActor("first"), spawnActor("second")];
    const bot = server.spawnController(Bot, null, first);
    spawnActor("third");
    game.step();
    expect(journal.take(/update|decides/)).toEqual(["bot decides", "first update", "second update", "third update"]);
    bot.possess(null);
    game.step();
    expect(journal.take()).toEqual(["first update", "second update", "bot decides", "third update"]);
  });

  test("a controller decides once in a tick in which it changes pawns", () => {
    const { game, server, journal, spawnActor } = startGame();
    const [first, second] = [spawnActor("first"), spawnActor("second")];
    const bot = server.spawnController(Bot, null, first);
    journal.when("first update", () => bot.possess(second));
    game.step();
    expect(journal.take(/decides/)).toEqual(["bot decides"]);
  });
});

describe("updates", () => {
  test("only updateable entities run", () => {
    const { game, server } = startGame();
    const clocks = [server.spawn(Clock), server.spawn(StoppedClock)];
    game.step(3);
    expect(clocks.map((clock) => clock.ticks)).toEqual([3, 0]);
  });

  test("an entity spawned during an update first updates on the next tick", () => {
    const { game, journal, spawnActor } = startGame();
    spawnActor("mother");
    journal.when("mother update", () => spawnActor("child"));
    game.step(2);
    expect(journal.take(/update/)).toEqual(["mother update", "mother update", "child update"]);
  });

  test("an entity that destroys itself does not make the next one miss its turn", () => {
    const { game, journal, spawnActor } = startGame();
    const [first] = [spawnActor("first"), spawnActor("second")];
    journal.when("first update", () => first.destroy());
    game.step(2);
    expect(journal.take(/update/)).toEqual(["first update", "second update", "second update"]);
  });
});

describe("bookkeeping", () => {
  test("onLateConstructed runs once, also for what it spawns, and not for what is already destroyed", () => {
    const { game, journal, spawnActor } = startGame();
    spawnActor("mother");
    spawnActor("brief").destroy();
    journal.when("mother late constructed", () => spawnActor("child"));
    game.step(2);
    expect(journal.take(/late/)).toEqual(["mother late constructed", "child late constructed"]);
  });

  test.each([1, 4])("a spawn carries the state at the end of its own tick, with sendEvery %i", (sendEvery) => {
    const { game, server, journal, spawnActor, client } = startWithClient({ sendEvery });
    const scores: number[] = [];
    client.onSpawn(Actor, (actor) => scores.push(actor.score));
    game.step(sendEvery - (server.tick % sendEvery));
    const actor = spawnActor("actor");
    actor.score = 1;
    journal.when("actor late constructed", () => (actor.score = 2));
    game.step();
    actor.score = 3;
    game.settle();
    expect(scores).toEqual([2]);
    expect(client.entities(Actor)[0]!.score).toBe(3);
  });

  test("history holds what lateUpdate wrote", () => {
    const { game, server, spawnActor, player } = startWithClient({}, { latencyMs: 50 });
    const target = spawnActor("target");
    server.spawnController(Driver, player);
    server.addLocal({ update: () => (target.score = 0), lateUpdate: () => (target.score = server.tick) });
    game.step(60);
    const rewound = server.withLagCompensation(player, () => target.score);
    expect(rewound).toBeGreaterThan(server.tick - 15);
    expect(rewound).toBeLessThan(server.tick);
  });
});

describe("sending", () => {
  test("with no player, the first five steps still run and nothing is composed", () => {
    const { game, journal, spawnActor } = startGame({ sendEvery: 3 });
    spawnActor("actor");
    game.step(3);
    expect(journal.take().map((line) => line.slice(6))).toEqual([
      "constructed",
      "update",
      "late constructed",
      "update",
      "update",
    ]);
  });

  test("a player gets one state on each sending tick, and none between", () => {
    const { game, server, link } = startWithClient({ sendEvery: 3 });
    const clock = server.spawn(Clock);
    const sentAt: number[] = [];
    link.on("toClient", () => sentAt.push(server.tick % 3));
    game.step(12);
    expect(sentAt).toEqual([0, 0, 0, 0]);
    expect(clock.ticks).toBe(12);
  });

  test("a baseline is compressed and goes on the reliable channel", () => {
    const { game, server, spawnActor } = startGame();
    for (let i = 0; i < 200; i++) spawnActor("a name that repeats ".repeat(5));
    const { client, link } = game.connect({ kind: "datagram", datagramBytes: 100, loss: 0.5 });
    expect(client.entities(Actor)).toHaveLength(200);
    expect(link.bytesToClient).toBeLessThan(2000);
    expect(server.stats.baselines).toBe(1);
  });

  test("what onSyncRequested sends, on an entity or a syncable, reaches the joiner alone", () => {
    const { game, server, journal, spawnActor, seen } = startWithClient();
    const actor = spawnActor("actor");
    server.spawn(Spy).notebook.write("dawn");
    game.settle();
    seen.take();
    journal.when("actor sync requested", () => actor.say("welcome"));
    const joiner = game.connect();
    game.settle();
    expect(journalOf(joiner.client).take(/says|holds/)).toEqual(["notebook holds dawn", "actor says welcome"]);
    expect(seen.take()).toEqual([]);
  });

  test("a delta holds what has changed since the last ack, so a lost one is made up for", () => {
    const { game, server, link, copy } = startWithClient({}, { kind: "datagram" });
    const rock = server.spawn(Rock);
    game.settle();
    link.configure({ loss: 1 });
    rock.weight = 9;
    game.step(5);
    link.configure({ loss: 0 });
    game.step(10);
    expect(copy(rock).weight).toBe(9);
    expect(server.stats.baselines).toBe(1);
  });

  test("unchanged entities add nothing to a delta", () => {
    const bytesFor = (rocks: number) => {
      const { game, server, link } = startWithClient();
      for (let i = 0; i < rocks; i++) server.spawn(Rock, (rock) => (rock.weight = i));
      game.step(40);
      const before = link.bytesToClient;
      game.step(40);
      return link.bytesToClient - before;
    };
    expect(bytesFor(500)).toBe(bytesFor(0));
  });

  test("a state that is larger than a datagram is split to fit", () => {
    const { game, server, client, link } = startWithClient({}, { kind: "datagram", datagramBytes: 200 });
    const rocks = Array.from({ length: 400 }, () => server.spawn(Rock));
    game.settle();
    const sizes: number[] = [];
    link.on("toClient", (bytes) => sizes.push(bytes.length));
    for (const rock of rocks) rock.weight = Math.floor(server.random() * 60_000);
    game.step();
    expect(sizes.length).toBeGreaterThan(3);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(200);
    game.step(10);
    expect(game.differences(client)).toEqual([]);
  });
});
