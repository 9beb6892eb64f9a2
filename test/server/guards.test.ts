/** Game code that throws before it has hidden something. */
import { type Player, RequestError } from "netgen";
import { describe, expect, test } from "vitest";
import { Actor, Crate, Driver, Journal, Rock } from "../fixtures/model/schema/index.js";
import { journalOf, startGame, startWithClient } from "../scenes/model.js";

const NOT_ADMITTED = { code: "refused", message: "The server could not admit the player." };

function fail(): never {
  throw new Error("hunter2");
}

describe("a join listener", () => {
  function start(listener: (player: Player) => unknown) {
    const { game, server, spawnActor } = startGame();
    const events: string[] = [];
    const secret = server.spawn(Rock);
    server.on("join", (player) => void server.spawnController(Driver, player, spawnActor("hero")));
    server.on("join", listener);
    server.on("error", ({ player }) => events.push(`error ${player?.id}`));
    server.on("leave", ({ id }, { code }) => events.push(`leave ${id} ${code}`));
    const locals = (client) => (client.onSpawn(Rock, () => events.push("saw the secret")), [new Journal()]);
    return { game, server, secret, events, connect: () => game.connectAsync({ locals }) };
  }

  test.each<[string, () => unknown]>([
    ["throws", fail],
    ["is async and throws", async () => fail()],
    ["rejects some ticks later", () => pause(20).then(fail)],
    ["never finishes", () => new Promise(() => {})],
  ])("that %s removes the player before any state", async (_, listener) => {
    const { game, server, events, connect } = start(listener);
    game.waitsForIo = false;
    await expect(connect()).rejects.toMatchObject({ cause: NOT_ADMITTED });
    game.step();
    expect(events).toEqual(["error 1", "leave 1 refused"]);
    expect([server.players, server.entities(Driver), server.entities(Actor)]).toEqual([[], [], []]);
  });

  test("tells the client the message of a RequestError", async () => {
    const { events, connect } = start(() => Promise.reject(new RequestError("The match has begun.")));
    await expect(connect()).rejects.toMatchObject({ cause: { code: "refused", message: "The match has begun." } });
    expect(events).toEqual(["leave 1 refused"]);
  });

  test("that kicks the player before it hides anything shows them nothing", async () => {
    const { events, connect } = start((player) => player.kick("Banned."));
    await expect(connect()).rejects.toThrow("Banned.");
    expect(events).toEqual(["leave 1 kicked"]);
  });

  test("that is async hides an entity, and its RPCs, in time for the first state", async () => {
    const { game, server, secret, events, connect } = start(async (player) => {
      const spy = server.spawn(Actor);
      await pause(10);
      spy.say("the password");
      await pause(10);
      for (const entity of [secret, spy]) server.setVisible(player, entity, false);
    });
    const { client } = await connect();
    game.settle();
    expect([events, game.differences(client), journalOf(client).take(/says/)]).toEqual([[], [], []]);
  });
});

/** The harness runs a tick for each turn of the event loop. */
async function pause(ticks: number) {
  for (let left = ticks; left > 0; left--) await new Promise(setImmediate);
}

describe("a new entity", () => {
  test.each(["init", "constructed", "late constructed", "onSpawn", "async onSpawn", "async init"])(
    "whose %s throws reaches no client, nor do its children and RPCs",
    async (place) => {
      const { game, server, journal, client } = startWithClient();
      const seen: unknown[] = [];
      const errors: unknown[] = [];
      for (const type of [Actor, Crate]) client.onSpawn(type, (entity) => seen.push(entity));
      server.on("error", ({ cause }) => errors.push(cause));
      journal.when(`spy ${place}`, fail);
      if (place === "onSpawn") server.onSpawn(Actor, fail);
      if (place === "async onSpawn") server.onSpawn(Actor, async () => fail());
      try {
        server.spawn(Actor, (spy) => {
          spy.name = "spy";
          spy.say("the password");
          server.spawn(Crate).parent = spy;
          if (place === "init") fail();
          return place === "async init" ? Promise.resolve().then(fail) : undefined;
        });
      } catch (error) {
        errors.push(error);
      }
      await pause(1);
      game.settle();
      expect(errors).toMatchObject([{ message: "hunter2" }]);
      expect([seen, server.entities(Actor), server.entities(Crate)]).toEqual([[], [], []]);
      expect([journalOf(client).take(/says/), game.differences(client)]).toEqual([[], []]);
    },
  );

  test("that fails takes an older child with it on the clients too", () => {
    const { game, server, client } = startWithClient();
    const crate = server.spawn(Crate);
    game.settle();
    server.on("error", () => {});
    server.onSpawn(Rock, (rock) => ((crate.parent = rock), fail()));
    server.spawn(Rock);
    game.settle();
    expect([client.entities(Crate), game.differences(client)]).toEqual([[], []]);
  });

  test("stays if an async listener fails only after the clients have it", async () => {
    const { game, server } = startWithClient();
    const errors: unknown[] = [];
    server.on("error", (error) => errors.push(error));
    server.onSpawn(Rock, () => pause(1).then(fail));
    const rock = server.spawn(Rock);
    game.step();
    await pause(2);
    expect([errors.length, rock.isDestroyed]).toEqual([1, false]);
  });
});
