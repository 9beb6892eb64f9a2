import { describe, expect, test, vi } from "vitest";
import type { GameError } from "netgen";
import { createServer } from "../fixtures/model/generated/index.js";
import { Actor, Bot, Clock, Crate, Parcel, Rock, Shop, Spy } from "../fixtures/model/schema/index.js";
import { errorsOf, fail } from "../game.js";
import { journalOf, startGame, startWithClient } from "../scenes/model.js";

const messages = (errors: GameError[]) => errors.map((error) => error.message.replace(/ at tick \d+/, ""));

describe("on the server", () => {
  test.each([
    ["constructed", "onConstructed()"],
    ["late constructed", "onLateConstructed()"],
    ["update", "update()"],
    ["poked hard", "poke()"],
    ["sync requested", "onSyncRequested()"],
    ["destroyed", "onDestroy()"],
  ])("an exception when an entity is %s names it and its tick, and the tick finishes", (line, place) => {
    const { game, server, journal, spawnActor, client, copy } = startWithClient();
    const errors = errorsOf(server);
    let thrownAt = -1;
    journal.when(`actor ${line}`, () => [(thrownAt = server.tick), fail()]);
    const actor = spawnActor("actor");
    const clock = server.spawn(Clock);
    const start = server.tick;
    game.settle();
    if (!line.endsWith("constructed")) copy(actor).poke("hard");
    game.connect();
    actor.destroy();
    game.settle();
    expect(errors).toMatchObject([{ entity: actor, tick: thrownAt, cause: { message: "boom" } }]);
    expect(errors[0]!.message).toBe(`${place} of Actor ${actor.id} threw at tick ${thrownAt}: boom`);
    expect(clock.ticks).toBe(server.tick - start);
    expect(game.differences(client)).toEqual([]);
  });

  test("a pawn still updates when its controller throws", () => {
    const { game, server, journal, spawnActor } = startGame();
    const errors = errorsOf(server);
    const bot = server.spawnController(Bot, null, spawnActor("pawn"));
    journal.when("bot decides", fail);
    game.step();
    expect(errors).toMatchObject([{ entity: bot }]);
    expect(journal.take(/update/)).toEqual(["pawn update"]);
  });

  test("a local or a listener that throws does not stop the next", () => {
    const { game, server } = startGame();
    const errors = errorsOf(server);
    const heard: string[] = [];
    for (const action of [fail, (what: string) => heard.push(what)]) {
      server.addLocal({ update: () => server.tick === 1 && action("update") });
      server.addLocal({ lateUpdate: () => server.tick === 1 && action("lateUpdate") });
      server.on("join", () => action("join"));
      server.on("leave", () => action("leave"));
      server.onSpawn(Rock, () => action("spawn"));
      server.onDespawn(Rock, () => action("despawn"));
    }
    expect(() => game.connect()).toThrow("could not admit");
    server.spawn(Rock).destroy();
    expect(heard).toEqual(["join", "leave", "update", "lateUpdate", "spawn", "despawn"]);
    expect(errors).toHaveLength(6);
  });

  test("an async listener's failure is reported", async () => {
    const { game, server } = startGame();
    const errors = errorsOf(server);
    server.on("join", async () => fail());
    server.onSpawn(Rock, async () => fail());
    await expect(game.connectAsync()).rejects.toThrow("could not admit");
    server.spawn(Rock);
    await game.until(Promise.resolve());
    expect(messages(errors)).toEqual(['A "join" listener threw: boom', "An onSpawn listener of Rock 1 threw: boom"]);
  });

  test("something thrown that cannot be made a string is still reported", () => {
    const { game, server, journal, spawnActor } = startGame();
    const errors = errorsOf(server);
    spawnActor("actor");
    journal.when("actor update", () => {
      throw Object.create(null);
    });
    game.step(2);
    expect(errors).toHaveLength(1);
  });

  test("a syncable's onSyncRequested that throws leaves the joiner with the rest", () => {
    const { game, server, journal } = startGame();
    const errors = errorsOf(server);
    server.spawn(Spy).tools.push(4);
    journal.when("notebook sync requested", fail);
    const { client } = game.connect();
    expect(errors).toHaveLength(1);
    expect(game.differences(client)).toEqual([]);
  });

  test("a struct field that cannot be read stops no other entity", () => {
    const { game, server, copy } = startWithClient();
    const errors = errorsOf(server);
    const [crate, rock] = [server.spawn(Crate), server.spawn(Rock)];
    game.settle();
    Object.defineProperty(crate.parcel, "kind", { get: fail });
    rock.weight = 5;
    game.step(10);
    expect(errors[0]!.entity).toBe(crate);
    expect(copy(rock).weight).toBe(5);
  });

  test("a held item that cannot be read stops neither a spawn nor a baseline", () => {
    const { game, server, client } = startWithClient();
    const errors = errorsOf(server);
    const crate = server.spawn(Crate, ({ parcels }) => parcels.push(new Parcel()));
    Object.defineProperty(crate.parcels.at(0), "kind", { get: fail });
    server.spawn(Rock);
    game.step(10);
    const joiner = game.connect();
    expect(errors.map((error) => error.entity?.id)).toEqual([crate.id, crate.id]);
    expect([client, joiner.client].map((each) => each.entities(Rock).length)).toEqual([1, 1]);
  });

  test("when init throws, the caller gets the exception and nobody meets the entity", () => {
    const { game, server, journal, client, player, seen } = startWithClient();
    const init = (actor: Actor) => [server.setOwner(actor, player), actor.say("hello"), fail()];
    expect(() => server.spawn(Actor, init)).toThrow("boom");
    game.settle();
    expect([server.entities(Actor), journal.take(), seen.take(), game.differences(client)].flat()).toEqual([]);
    expect(client.status).toBe("connected");
  });

  test("a warning listener may send an RPC while another is being encoded", () => {
    const { game, server, spawnActor, seen } = startWithClient();
    const [shop, herald] = [server.spawn(Shop), spawnActor("herald")];
    server.on("warning", () => herald.say("careful"));
    shop.ring(999);
    game.settle();
    expect(seen.take(/says|rings/)).toEqual(["herald says careful", "shop rings 255"]);
  });

  test("with no listener, or one that throws, an error goes to the console", () => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    const server = createServer();
    server.addLocal({ update: fail });
    server.step();
    server.on("error", fail);
    server.step();
    expect(logged).toHaveBeenCalledTimes(2);
    logged.mockRestore();
  });
});

describe("on a client", () => {
  test.each(["constructed", "late constructed", "says hello", "score 0 to 1", "destroyed"])(
    "an exception at `%s` is reported, and the other callbacks run",
    (line) => {
      const { game, spawnActor, client, seen } = startWithClient();
      const errors = errorsOf(client);
      seen.when(`first ${line}`, fail);
      const actors = [spawnActor("first"), spawnActor("second")];
      game.step();
      for (const actor of actors) Object.assign(actor, { score: 1 }).say("hello");
      game.step();
      for (const actor of actors) actor.destroy();
      game.settle();
      expect(errors.map((error) => error.entity?.id)).toEqual([actors[0]!.id]);
      expect(seen.take(/second/)).toHaveLength(5);
    },
  );

  test("listeners that throw leave the client connected and in step", () => {
    const { game, spawnActor, client } = startWithClient();
    const errors = errorsOf(client);
    client.onSpawn(Actor, (actor) => [client.onChange(actor, "score", fail), fail()]);
    client.onRpc(Actor, "say", fail);
    const stop = client.subscribe(() => [stop(), fail()]);
    const actor = spawnActor("actor");
    game.settle();
    Object.assign(actor, { score: 1 }).say("hello");
    game.settle();
    expect(messages(errors).map((message) => message.split(" ")[1])).toEqual([
      "onSpawn",
      "subscriber",
      "onRpc",
      "onChange",
    ]);
    expect(game.differences(client)).toEqual([]);
    expect(journalOf(client).take(/score/)).toEqual(["actor score 0 to 1"]);
  });
});
