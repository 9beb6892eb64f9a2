import { describe, expect, test } from "vitest";
import { Actor, Crate, Driver, Journal, Rock, Spy } from "../fixtures/model/schema/index.js";
import { errorsOf } from "../game.js";
import { startGame, startWithClient } from "../scenes/model.js";

/** A veteran who owns a spy and drives a hero, and something of each kind for game code to act on. */
function startScene(sendEvery: number) {
  const started = startWithClient({ sendEvery });
  const { game, server, player, spawnActor, spawnOwned } = started;
  const trigger = spawnActor("trigger");
  const hero = spawnActor("hero");
  const driver = server.spawnController(Driver, player, hero);
  const spy = spawnOwned(Spy, player, { secret: 1, gear: 2 });
  spy.codes.push(3);
  spy.tools.push(4);
  const victim = game.connect();
  spawnOwned(Spy, victim.player);
  game.settle();
  return { ...started, trigger, hero, driver, spy, victim };
}

type Scene = ReturnType<typeof startScene>;

const ACTIONS: Record<string, (scene: Scene) => unknown> = {
  spawns: ({ server }) => server.spawn(Crate, (crate) => crate.items.push(1)),
  "spawns and destroys": ({ spawnActor }) => spawnActor("brief").destroy(),
  destroys: ({ spy }) => spy.destroy(),
  "destroys itself": ({ trigger }) => trigger.destroy(),
  "writes a field": ({ spy }) => (spy.gear = 9),
  "changes an owner": ({ server, spy }) => server.setOwner(spy, server.players.at(-1)!),
  "changes a parent": ({ hero, driver, spy }) => [driver.possess(null), (spy.parent = hero)],
  "changes a team": ({ server }) => server.players.forEach((player) => (player.team = 1)),
  hides: ({ server, spy }) => server.players.forEach((player) => server.setVisible(player, spy, false)),
  "switches a group": ({ server, spy }) => server.players.forEach((p) => server.setSyncGroup(p, spy, "gear", false)),
  kicks: ({ victim }) => victim.player.kick(),
};

describe.each([1, 3])("with sendEvery %i", (sendEvery) => {
  describe.each(["update", "sync requested", "destroyed"])("game code that runs at `%s`", (line) => {
    test.each(Object.keys(ACTIONS))("and %s leaves every client in step", (action) => {
      const scene = startScene(sendEvery);
      const { game, journal, trigger } = scene;
      let ran = 0;
      journal.when(`trigger ${line}`, () => [ran++, ACTIONS[action]!(scene)]);
      const joiner = game.connect();
      trigger.destroy();
      game.settle();
      expect([ran, game.differences(scene.client), game.differences(joiner.client)]).toEqual([1, [], []]);
    });
  });
});

test("a collection that is edited in onSyncRequested is an error, and no client is left with other items", () => {
  const { game, server, journal, spawnActor, client } = startWithClient();
  const errors = errorsOf(server);
  spawnActor("actor");
  const crate = server.spawn(Crate);
  game.settle();
  journal.when("actor sync requested", () => crate.items.push(1));
  const joiner = game.connect();
  game.settle();
  expect(errors.map((error) => error.message)).toEqual([expect.stringContaining("cannot change during")]);
  expect([game.differences(client), game.differences(joiner.client)]).toEqual([[], []]);
});

test("a player who is kicked by the join listener leaves nothing behind", () => {
  const { game, server, spawnOwned } = startGame();
  server.on("join", (player) => [spawnOwned(Rock, player), player.kick("Full.")]);
  expect(() => game.connect()).toThrow("Full.");
  expect([server.players, server.entities(Rock).map((rock) => rock.ownerId)]).toEqual([[], [0]]);
});

test("a client may make a request from a hook while its baseline is applied", () => {
  const { game, journal, spawnActor } = startGame();
  spawnActor("bell");
  game.connect({
    locals: (world) => {
      world.onSpawn(Actor, (actor) => actor.poke("early"));
      return [new Journal()];
    },
  });
  game.settle();
  expect(journal.take(/poked/)).toEqual(["bell poked early"]);
});
