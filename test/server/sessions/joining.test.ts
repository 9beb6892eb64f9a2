import { describe, expect, test } from "vitest";
import { createTestGame } from "netgen/testing";
import { featuresFor } from "../../../runtime/client/features-for.js";
import { WebClient } from "../../../runtime/transports/web-client.js";
import { BitReader } from "../../../runtime/wire/bits/bit-reader.js";
import { readClose } from "../../../runtime/wire/messages/close.js";
import { writeHello } from "../../../runtime/wire/messages/hello.js";
import { WIRE_VERSION } from "../../../runtime/wire/messages/message-type.js";
import { type Link, type LinkReceiver, RequestError, type Server } from "netgen";
import { protocol } from "../../fixtures/model/generated/index.js";
import { Actor, Clock, Crate, Driver, Rock, Shop } from "../../fixtures/model/schema/index.js";
import { copyIn } from "../../game.js";
import { LOSSY, journalOf, startGame, startWithClient } from "../../scenes/model.js";

/** The client's end of a link with no delay. */
function dial(server: Pick<Server, "accept">): Link {
  const receivers: LinkReceiver[] = [];
  const end = (own: number): Link => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receivers[own] = receiver),
    send: (bytes) => receivers[1 - own]!.receive(bytes),
    close: () => {},
  });
  server.accept(end(0));
  return end(1);
}

describe("the handshake", () => {
  test("admit gets the client's data, and what it returns is the player's", () => {
    const game = createTestGame(protocol, { admit: (data) => ({ given: data }) });
    const { player, client } = game.connect({ data: { name: "Ada" } });
    expect(player.data).toEqual({ given: { name: "Ada" } });
    expect([client.status, client.playerId]).toEqual(["connected", player.id]);
  });

  test("nobody joins until an async admit has answered", async () => {
    let answer = (_name: string) => {};
    const { game, server } = startGame({ admit: () => new Promise((resolve) => (answer = resolve)) });
    const connecting = game.connectAsync();
    game.step(30);
    expect(server.players).toEqual([]);
    answer("Ada");
    expect((await connecting).player.data).toBe("Ada");
  });

  const banned = (): never => {
    throw new RequestError("You are banned.");
  };

  test.each([
    ["returns false", () => false, "The server refused the connection."],
    ["returns null", () => null, "The server refused the connection."],
    ["returns undefined", () => undefined, "The server refused the connection."],
    ["returns an empty text", () => "", "The server refused the connection."],
    ["resolves to 0", async () => 0, "The server refused the connection."],
    ["throws", banned, "You are banned."],
    ["resolves to false", async () => false, "The server refused the connection."],
    ["rejects", async () => banned(), "You are banned."],
  ])("when admit %s, the client is told and nobody joins", async (_, admit, message) => {
    const { game, server } = startGame({ admit });
    const joined: unknown[] = [];
    server.on("join", (player) => joined.push(player));
    await expect(game.connectAsync()).rejects.toMatchObject({ cause: { code: "refused", message } });
    expect(joined).toEqual([]);
  });

  test.each([
    new Error("the password of db is hunter2"),
    "a thrown text",
    new TypeError("users is undefined"),
    Object.assign(new Error("connect to db:5432"), { code: "ECONNREFUSED" }),
  ])("a failure of admit is reported on the server and kept from the client: %s", async (failure) => {
    const { game, server } = startGame({ admit: () => Promise.reject(failure) });
    const reported: unknown[] = [];
    server.on("error", (error) => reported.push(error.cause));
    const cause = { code: "refused", message: "The server could not admit the player." };
    await expect(game.connectAsync()).rejects.toMatchObject({ cause });
    expect(reported).toEqual([failure]);
  });

  test("an admit that answers after the timeout adds no player", async () => {
    let answer = (_name: string) => {};
    const admit = () => new Promise((resolve) => (answer = resolve));
    const { game, server } = startGame({ admit, limits: { handshakeTimeoutMs: 200 } });
    await expect(game.connectAsync()).rejects.toMatchObject({ cause: { code: "timeout" } });
    answer("Ada");
    await game.until(Promise.resolve());
    expect(server.players).toEqual([]);
  });

  test("a client of another schema is refused before admit, and told which class differs", async () => {
    let asked = 0;
    const { server } = startGame({ admit: () => asked++ });
    const entities = protocol.entities.map((type) => (type.class === Rock ? { ...type, hash: 1 } : type));
    const client = new WebClient({ ...protocol, entities, hash: "0123456789abcdef" }, {}, featuresFor(protocol));
    await expect(client.connect(() => dial(server))).rejects.toThrow(/netgen codegen.*no match for: Rock\.$/);
    expect([client.disconnectReason?.code, asked]).toEqual(["mismatch", 0]);
  });

  test("a client of another wire version is refused, and told both versions", () => {
    const { server } = startGame();
    const hello = writeHello({ schemaHash: protocol.hash, token: new Uint8Array(0), newestState: 0, data: "" });
    hello[0]! += 1 << 4;
    const link = dial(server);
    const answers: BitReader[] = [];
    link.listen({ receive: (bytes) => answers.push(BitReader.fromBytes(bytes)), closed: () => {} });
    link.send(hello);
    answers[0]!.readBits(4);
    expect(readClose(answers[0]!)).toMatchObject({
      code: "mismatch",
      message: expect.stringContaining(`wire version ${WIRE_VERSION + 1} and the server ${WIRE_VERSION}`),
    });
  });
});

describe("joining", () => {
  test("a client joins a world with no entities", () => {
    const { game, client } = startWithClient();
    expect([client.status, game.differences(client)]).toEqual(["connected", []]);
  });

  test.each([1, 3])(
    "what the join listener spawns and calls reaches the joiner once, with sendEvery %i",
    (sendEvery) => {
      const { game, server, spawnActor } = startGame({ sendEvery });
      spawnActor("crier").say("old news");
      server.on("join", (player) => server.spawnController(Driver, player, spawnActor("hero")).pawn!.say("hello"));
      const { client } = game.connect();
      expect(client.controller(Driver)!.pawn!.name).toBe("hero");
      game.settle();
      expect(journalOf(client).take(/says/)).toEqual(["hero says hello"]);
    },
  );

  test("after everyone has left and the state has changed, a joiner gets the current state", () => {
    const { game, server, client } = startWithClient();
    const [kept, gone] = [server.spawn(Crate), server.spawn(Rock)];
    game.settle();
    client.close();
    game.step(5);
    Object.assign(kept, { label: "changed" }).items.push(8);
    gone.destroy();
    server.spawn(Shop);
    game.step(5);
    const joiner = game.connect().client;
    expect(copyIn(joiner, kept)!.label).toBe("changed");
    expect(game.differences(joiner)).toEqual([]);
  });

  test("when states arrive together and out of order, none is coded against one that the client dropped", () => {
    const { game, server, client } = startWithClient({}, { kind: "datagram", latencyMs: 100, jitterMs: 100 });
    const rock = server.spawn(Rock);
    const weightAt = (tick: number) => (tick * tick * 31) % 60_000;
    server.addLocal({ update: () => (rock.weight = weightAt(server.tick)) });
    game.step(30);
    for (let i = 0; i < 200; i++) {
      game.step();
      expect(copyIn(client, rock)!.weight).toBe(weightAt(client.serverTick));
    }
  });

  test("a joiner takes over a pawn that existed before they came", () => {
    const { game, server, spawnActor } = startGame();
    const veteran = spawnActor("veteran");
    game.step(20);
    server.on("join", (player) => server.spawnController(Driver, player, veteran));
    const { client } = game.connect();
    client.controller(Driver)!.pendingInput.push = 2;
    game.step(20);
    expect(copyIn(client, veteran)!.isMine).toBe(true);
    expect(journalOf(client).take().slice(-2)).toEqual(["driver decides 2", "veteran update"]);
    expect(journalOf(server).take().slice(-2)).toEqual(["driver decides 2", "veteran update"]);
  });

  test.each([{}, LOSSY])("a player with no controller watches for a minute on one baseline, over %o", (link) => {
    const { game, server, client } = startWithClient({}, link);
    server.spawn(Clock);
    game.step(60 * 30);
    expect([client.status, server.stats.baselines]).toEqual(["connected", 1]);
  });

  test("a late joiner's references resolve, whatever the order of spawning", () => {
    const { game, spawnActor } = startGame();
    const [first, second] = [spawnActor("first"), spawnActor("second")];
    [first.friend, second.friend, first.parent] = [second, first, second];
    const [a, b] = game.connect().client.entities(Actor);
    expect([a!.friend === b, b!.friend === a, a!.parent === b, b!.children[0] === a]).not.toContain(false);
  });
});

describe("a resync", () => {
  function fallBehind({ game, link }: ReturnType<typeof startWithClient>, meanwhile = () => {}) {
    link.configure({ loss: 1 });
    game.step(10);
    meanwhile();
    game.step(60);
    link.configure({ loss: 0 });
    game.settle();
  }

  test("three of them leave each item of a list that was filled in the spawn hook there once", () => {
    const started = startWithClient({ limits: { maxLagMs: 1000 } }, { kind: "datagram" });
    const crate = started.server.spawn(Crate, (each) => (each.label = "packed"));
    started.game.settle();
    const original = started.copy(crate);
    expect([...original.items]).toEqual([1, 2, 3]);
    for (let i = 0; i < 3; i++) fallBehind(started);
    expect(started.server.stats.baselines).toBe(4);
    expect(started.copy(crate)).toBe(original);
    expect([...original.items]).toEqual([1, 2, 3]);
  });

  test("it keeps the spawns, RPCs and destructions that the player missed", () => {
    const started = startWithClient({ limits: { maxLagMs: 1000 } }, { kind: "datagram" });
    const resyncs: unknown[] = [];
    started.client.on("resync", (resync) => resyncs.push(resync));
    fallBehind(started, () => {
      const brief = started.spawnActor("brief");
      brief.say("hello");
      brief.destroy();
    });
    expect(started.seen.take()).toEqual(["brief constructed", "brief says hello", "brief destroyed"]);
    expect(resyncs).toEqual([{ eventsLost: false }]);
  });

  test("past the backlog's limit, replies reject and the game is told that events were lost", async () => {
    const started = startWithClient({ limits: { maxBacklogBytes: 500 } }, { kind: "datagram" });
    const { game, client, player, spawnActor, spawnOwned, copy } = started;
    const shop = spawnOwned(Shop, player, { supplier: () => new Promise(() => {}) });
    const crier = spawnActor("crier");
    game.settle();
    const resyncs: unknown[] = [];
    client.on("resync", (resync) => resyncs.push(resync));
    const reply = copy(shop).order();
    fallBehind(started, () => crier.say("x".repeat(600)));
    await expect(reply).rejects.toMatchObject({ code: "lost" });
    expect(resyncs).toEqual([{ eventsLost: true }]);
    expect(game.differences(client)).toEqual([]);
  });
});

describe("leaving", () => {
  test("the listener sees the player's entities, and then their controllers and pawns go", () => {
    const { game, server, spawnActor, spawnOwned, client, player } = startWithClient();
    const hero = spawnActor("hero");
    const driver = server.spawnController(Driver, player, hero);
    const rock = spawnOwned(Rock, player);
    const heard: unknown[] = [];
    server.on("leave", (_, reason) => heard.push(reason.code, hero.ownerId, server.players.length));
    client.close();
    game.step();
    expect(heard).toEqual(["closed", player.id, 0]);
    expect([hero.isDestroyed, driver.isDestroyed, rock.isDestroyed, rock.ownerId]).toEqual([true, true, false, 0]);
  });

  test("a pawn that the listener releases stays, and the next to join owns nothing of the first", () => {
    const { game, server, spawnActor, spawnOwned, player } = startWithClient();
    const driver = server.spawnController(Driver, player, spawnActor("hero"));
    spawnOwned(Actor, player);
    server.on("leave", () => driver.possess(null));
    player.kick();
    const newcomer = game.connect();
    expect(newcomer.player.id).not.toBe(player.id);
    expect(newcomer.client.entities(Actor).map((actor) => actor.isMine)).toEqual([false, false]);
    expect(newcomer.client.entities(Driver)).toEqual([]);
  });

  test("a player who is kicked in the middle of a tick is told why, and the others notice only that", () => {
    const { game, server, journal, spawnActor, client, player } = startWithClient();
    const other = game.connect();
    server.spawnController(Driver, player, spawnActor("hero"));
    game.settle();
    journal.when("hero update", () => player.kick("Idle."));
    game.step();
    game.settle();
    expect(client.disconnectReason).toMatchObject({ code: "kicked", message: "Idle." });
    expect([player.isConnected, other.client.entities(Actor), game.differences(other.client)]).toEqual([false, [], []]);
  });

  test("a request that was sent before goodbye still runs", () => {
    const { game, journal, spawnActor, client, copy } = startWithClient();
    const bell = spawnActor("bell");
    game.settle();
    copy(bell).poke("goodbye");
    client.close();
    game.step(2);
    expect(journal.take(/poked/)).toEqual(["bell poked goodbye"]);
    expect(game.server.players).toEqual([]);
  });

  test("closing the server tells each player, and refuses the next", () => {
    const { game, server, client } = startWithClient();
    server.close("Back at noon.");
    game.step();
    expect(client.disconnectReason).toMatchObject({ code: "shutdown", message: "Back at noon." });
    expect(() => game.connect()).toThrow("The server has closed.");
  });
});
