import { setImmediate } from "node:timers/promises";
import { Entity, type Player, type SightOptions } from "netgen";
import { describe, expect, test } from "vitest";
import { Actor, Diary, Rock, Spy } from "../../fixtures/model/schema/index.js";
import { copyIn, errorsOf, fail } from "../../game.js";
import { journalOf, startGame } from "../../scenes/model.js";

/** An actor with a score above 0 is behind a wall. */
function startWithFog(options: SightOptions = {}, sendEvery = 1) {
  const started = startGame({ sendEvery });
  const { game, server } = started;
  const seat = game.connect();
  const asked: string[] = [];
  const test = (viewer: Player<unknown>, actor: Actor) => (asked.push(`${viewer.id} ${actor.name}`), actor.score === 0);
  server.setSight(Actor, test, options);
  const names = () => (game.settle(), seat.client.entities(Actor).map(({ name }) => name));
  const askedInATick = () => ((asked.length = 0), game.step(), asked.toSorted());
  return { ...started, ...seat, names, askedInATick };
}

describe.each([1, 3])("with sendEvery %i", (sendEvery) => {
  test("an entity behind a wall is hidden with its children, and references to it read null", () => {
    const { client, spawnActor, names } = startWithFog({}, sendEvery);
    const [sniper, friend] = [spawnActor("sniper"), spawnActor("friend")];
    spawnActor("rifle", sniper);
    friend.friend = sniper;
    expect(names()).toEqual(["sniper", "friend", "rifle"]);
    sniper.score = 1;
    expect([names(), copyIn(client, friend)!.friend]).toEqual([["friend"], null]);
    sniper.score = 0;
    expect([names().length, copyIn(client, friend)!.friend?.name]).toEqual([3, "sniper"]);
  });

  test("what is born behind a wall never arrives, and a short life in view is heard", () => {
    const { client, spawnActor, names } = startWithFog({}, sendEvery);
    for (const [name, score] of [
      ["near", 0],
      ["far", 1],
    ] as const) {
      const noise = Object.assign(spawnActor(name), { score });
      noise.say("bang");
      noise.destroy();
    }
    spawnActor("lurker").score = 1;
    expect(names()).toEqual([]);
    expect(journalOf(client).take(/says|far|lurker/)).toEqual(["near says bang"]);
  });
});

test("the test is not asked about one's own entities, those that other rules hide, or the destroyed", () => {
  const { server, player, spawnActor, askedInATick, names } = startWithFog();
  const [own, banned, walled, doomed] = ["own", "banned", "walled", "doomed"].map((name) => spawnActor(name));
  server.setOwner(own!, player);
  server.setVisible(player, banned!, false);
  own!.score = walled!.score = 1;
  spawnActor("in a diary", server.spawn(Diary));
  spawnActor("carried", walled);
  names();
  doomed!.destroy();
  expect([askedInATick(), names()]).toEqual([["1 walled"], ["own"]]);
});

test("after ticks in which nothing happens, a new owner, a new parent and a destruction each count at once", () => {
  const { server, player, spawnActor, askedInATick, names } = startWithFog();
  const [walled, gift, cargo, doomed] = ["walled", "gift", "cargo", "doomed"].map((name) => spawnActor(name));
  walled!.score = gift!.score = 1;
  const after = (change: () => void) => (names(), change(), askedInATick().join());
  expect(after(() => server.setOwner(gift!, player))).toBe("1 cargo,1 doomed,1 walled");
  expect(after(() => (cargo!.parent = walled!))).toBe("1 doomed,1 walled");
  expect(after(() => doomed!.destroy())).toBe("1 walled");
  expect(after(() => server.setOwner(gift!, null))).toBe("1 gift,1 walled");
  expect(names()).toEqual([]);
});

test("the test is not asked about an entity whose init has thrown", () => {
  const { server, askedInATick } = startWithFog();
  expect(() => server.spawn(Actor, fail)).toThrow("boom");
  expect(askedInATick()).toEqual([]);
});

test("with perTeam, it is asked once for each team, and once for each player who has none", () => {
  const { game, player, spawnActor, askedInATick } = startWithFog({ perTeam: true });
  const others = [game.connect(), game.connect(), game.connect()];
  player.team = others[0]!.player.team = "red";
  const actor = spawnActor("a");
  expect(askedInATick()).toEqual(["1 a", "3 a", "4 a"]);
  game.settle();
  expect(copyIn(others[0]!.client, actor)).not.toBe(null);
});

test("an entity lingers for the given time after it was last seen, and no longer", () => {
  const { game, client, spawnActor, names } = startWithFog({ lingerMs: 200 });
  const runner = spawnActor("runner");
  names();
  const copy = copyIn(client, runner)!;
  for (let tick = 1; tick <= 20; tick++) {
    runner.score = tick;
    game.step();
  }
  expect([names(), copy.score]).toEqual([[], 6]);
});

test.each([
  ["throws", fail, /boom/],
  ["is async", async () => true, /returned a promise/],
])("a test that %s hides at once, and is reported once a tick", (_, broken, message) => {
  const { game, server, spawnActor, names } = startWithFog({ lingerMs: 60_000 });
  const errors = errorsOf(server);
  for (const name of ["a", "b"]) spawnActor(name);
  names();
  server.setSight(Actor, broken as never, { lingerMs: 60_000 });
  game.step();
  expect(errors.map((error) => error.message)).toEqual([expect.stringMatching(message)]);
  expect(names()).toEqual([]);
});

test("the tests of a class and of its base must both pass, and null removes one", () => {
  const { server, spawnActor, names } = startWithFog();
  spawnActor("a");
  server.setSight(Entity, () => false);
  expect(names()).toEqual([]);
  server.setSight(Entity, null);
  expect(names()).toEqual(["a"]);
});

test("a player's last state has what they see at the kick", () => {
  const { game, player, client, spawnActor, names } = startWithFog();
  const runner = spawnActor("runner");
  names();
  runner.score = 9;
  spawnActor("new");
  player.kick();
  game.step(10);
  expect(client.entities(Actor).map(({ name }) => name)).toEqual(["new"]);
});

test("it is not asked for a player whose join has not finished", async () => {
  const { game, server, spawnActor, askedInATick } = startWithFog();
  spawnActor("a");
  let finishJoin!: () => void;
  server.on("join", () => new Promise<void>((resolve) => (finishJoin = resolve)));
  const joining = game.connectAsync();
  for (let left = 100; left > 0 && server.players.length < 2; left--) await setImmediate();
  expect(askedInATick()).toEqual(["1 a"]);
  finishJoin();
  await joining;
  expect(askedInATick()).toEqual(["1 a", "2 a"]);
});

test("a test may kick a player", () => {
  const { game, server, client, spawnActor } = startWithFog();
  spawnActor("a");
  server.setSight(Actor, (viewer) => (viewer.kick(), false));
  game.step(10);
  expect([client.disconnectReason?.code, client.entities(Actor)]).toEqual(["kicked", []]);
});

test("bad arguments are refused, and change nothing", () => {
  const { game, server, client } = startWithFog();
  server.spawn(Rock);
  expect(() => server.setSight(Date as never, () => false)).toThrow("setSight: Date is not an entity class");
  expect(() => server.setSight(Spy, undefined as never)).toThrow("must be a function");
  expect(() => server.setSight(Rock, () => false, { lingerMs: NaN })).toThrow("lingerMs must be at least 0");
  game.settle();
  expect(client.entities(Rock)).toHaveLength(1);
});

test.each([true, false])("a request in the tick before a new test has answered (%s) runs, and no later", (answer) => {
  const { game, server, journal, spawnActor } = startGame();
  const { client } = game.connect({ latencyMs: 0 });
  const actor = spawnActor("a");
  game.settle();
  const copy = copyIn(client, actor)!;
  const pokes = () => journal.take(/poked/).length;
  server.setSight(Actor, () => answer);
  copy.poke("first");
  game.step();
  expect(pokes()).toBe(1);
  copy.poke("second");
  game.step();
  expect(pokes()).toBe(answer ? 1 : 0);
});

test("any truthy answer shows and any falsy one hides, but a promise hides, whatever the last answer was", () => {
  const { server, spawnActor, names } = startWithFog();
  const errors = errorsOf(server);
  spawnActor("a");
  let answer: unknown;
  server.setSight(Actor, () => answer as boolean);
  const answers = [false, "0", 0, [], undefined, -1, true, Promise.resolve(true), true, null];
  expect(answers.map((each) => ((answer = each), names().length))).toEqual([0, 1, 0, 1, 0, 1, 1, 0, 1, 0]);
  expect(errors.length).toBeGreaterThan(0);
});
