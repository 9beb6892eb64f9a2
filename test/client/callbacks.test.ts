import { expect, test } from "vitest";
import { Actor, Crate, Rock, Spy } from "../fixtures/model/schema/index.js";
import { startWithClient } from "../scenes/model.js";

function startWithActors() {
  const started = startWithClient();
  const [first, second] = [started.spawnActor("first"), started.spawnActor("second")];
  started.game.settle();
  started.seen.take();
  return { ...started, first, second };
}

test("a client runs a tick's events in order, then onLateConstructed, then onChange", () => {
  const { game, spawnActor, seen, first, second } = startWithActors();
  first.score = 1;
  first.say("one");
  spawnActor("third").say("two");
  second.destroy();
  first.say("three");
  game.settle();
  expect(seen.take()).toEqual([
    "first says one",
    "third constructed",
    "third says two",
    "second destroyed",
    "first says three",
    "third late constructed",
    "first score 0 to 1",
  ]);
});

test("onChange runs after the whole tick is applied, references included", () => {
  const { game, spawnActor, seen, copy, first, second } = startWithActors();
  let found: unknown[] = [];
  seen.when("first score 0 to 1", () => (found = [copy(second).score, copy(second).friend?.name]));
  first.score = 1;
  Object.assign(second, { score: 2, friend: spawnActor("third") });
  game.settle();
  expect(found).toEqual([2, "third"]);
});

test("onChange runs neither on the server, nor for first values, nor for a change that is undone in its tick", () => {
  const { game, journal, spawnActor, seen, first } = startWithActors();
  spawnActor("third").score = 5;
  first.score = 1;
  first.score = 0;
  game.settle();
  expect([journal.take(/score/), seen.take(/score/)]).toEqual([[], []]);
});

test.each([false, true])("a listener gets each new and old value until it is unsubscribed (owned: %s)", (owned) => {
  const { game, server, client, player, copy, first } = startWithActors();
  if (owned) server.setOwner(first, player);
  const heard: number[][] = [];
  const stop = client.onChange(copy(first), "score", (...values) => heard.push(values));
  for (const score of [1, 2]) {
    first.score = score;
    game.step();
  }
  game.settle();
  stop();
  first.score = 3;
  game.settle();
  expect(heard).toEqual([
    [1, 0],
    [2, 1],
  ]);
});

test("a struct's old value is a copy, and a syncable reports itself", () => {
  const { game, server, client, copy } = startWithClient();
  const crate = server.spawn(Crate, ({ parcel }) => (parcel.kind = 1));
  game.settle();
  const heard: unknown[] = [];
  client.onChange(copy(crate), "parcel", (parcel, old) => heard.push(parcel.kind, old.kind));
  client.onChange(copy(crate), "items", (items) => heard.push([...items]));
  crate.parcel.kind = 2;
  crate.items.push(8, 9);
  game.settle();
  expect(heard).toEqual([2, 1, [8, 9]]);
});

test("a reference whose entity is destroyed, and a field that is hidden, are changes", () => {
  const { game, server, client, player, copy, first, second } = startWithActors();
  const spy = server.spawn(Spy, (each) => (each.gear = 4));
  first.friend = second;
  game.settle();
  const heard: unknown[] = [];
  client.onChange(copy(first), "friend", (friend, old) => heard.push(friend, old?.name));
  client.onChange(copy(spy), "gear", (...values) => heard.push(...values));
  second.destroy();
  game.step();
  server.setSyncGroup(player, spy, "gear", false);
  game.settle();
  expect(heard).toEqual([null, "second", 0, 4]);
});

test("listening to something that is not synced, or not an RPC, is an error", () => {
  const { client, copy, first } = startWithActors();
  expect(() => client.onChange(copy(first), "update", () => {})).toThrow("Actor.update is not a @sync field");
  expect(() => client.onRpc(Actor, "poke", () => {})).toThrow("Actor.poke is not an @rpc method");
});

test("version changes for the entity that changed and for the world, and subscribers hear once a frame", () => {
  const { game, client, copy, first, second } = startWithActors();
  const { subscribe, version } = client;
  const versions = () => [version(), version(copy(first)), version(copy(second))];
  let calls = 0;
  subscribe(() => calls++);
  const before = versions();
  game.step(10);
  expect([calls, versions()]).toEqual([0, before]);
  Object.assign(first, { score: 1, name: "renamed" });
  game.settle();
  expect([calls, versions().map((each, i) => each !== before[i])]).toEqual([1, [true, true, false]]);
});

test("version stays still for an owned entity that is predicted and does not change", () => {
  const { game, server, client, player, first } = startWithActors();
  server.setOwner(first, player);
  game.settle();
  const before = client.version();
  game.step(10);
  expect(client.version()).toBe(before);
});

test("version changes for a spawn, an edit of a collection, a new owner, a despawn and the status", () => {
  const { game, server, client, player } = startWithClient();
  const crate = server.spawn(Crate);
  const changes = [
    () => server.spawn(Rock),
    () => crate.items.push(1),
    () => server.setOwner(crate, player),
    () => crate.destroy(),
    () => player.kick(),
  ];
  const versions = changes.map((change) => {
    game.settle();
    const before = client.version();
    change();
    game.step(10);
    return client.version() !== before;
  });
  expect(versions).not.toContain(false);
});
