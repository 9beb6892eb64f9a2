import { describe, expect, test } from "vitest";
import { replicaOf } from "../../runtime/world/replica.js";
import { Actor, Clock, Crate, Driver, Rock, Spy } from "../fixtures/model/schema/index.js";
import { copyIn } from "../game.js";
import { startWithClient } from "../scenes/model.js";

const DATAGRAMS = { kind: "datagram", latencyMs: 20 } as const;

function lossyGame(sendEvery = 1) {
  let onFrame = () => {};
  const started = startWithClient({ sendEvery }, { ...DATAGRAMS, frameRate: 144, onFrame: () => onFrame() });
  const { game, link } = started;
  /** Runs each action in a tick of its own, and loses the states of those ticks. */
  const lose = (...actions: (() => unknown)[]) => {
    link.configure({ loss: 1 });
    for (const action of actions) {
      action();
      game.step();
    }
    game.step(sendEvery);
    link.configure({ loss: 0 });
  };
  const film = (read: () => string) => {
    const frames = new Set<string>();
    onFrame = () => void frames.add(read());
    return frames;
  };
  return { ...started, lose, film };
}

describe.each([1, 3])("a tick whose state is lost, with sendEvery %i,", (sendEvery) => {
  test.each([false, true])("shows its events and its fields in one frame (owned: %s)", (owned) => {
    const { game, server, client, player, copy, lose, film } = lossyGame(sendEvery);
    const [crate, cart] = [server.spawn(Crate), server.spawn(Rock)];
    if (owned) server.setOwner(crate, player);
    game.step(30);
    const mine = copy(crate);
    const frames = film(() => `${mine.label},${mine.parent?.id},${mine.items.length},${client.entities(Clock).length}`);
    lose(() => {
      Object.assign(crate, { label: "loaded", parent: cart });
      crate.items.push(1);
      server.spawn(Clock);
    });
    game.step(30);
    expect([...frames]).toEqual([",undefined,0,0", "loaded,2,1,1"]);
  });

  test("never has an older row applied over its record", () => {
    const { game, server, player, spawnActor, copy, lose } = lossyGame(sendEvery);
    const [ann, bob, spy] = [spawnActor("ann"), spawnActor("bob"), server.spawn(Spy, (each) => (each.gear = 5))];
    ann.friend = bob;
    game.step(30);
    lose(() => {
      ann.score = 2;
      for (const each of [ann, spy]) server.setSyncGroup(player, each, "gear", false);
      bob.destroy();
    });
    game.step(60);
    expect([copy(ann).score, copy(ann).friend, copy(spy).gear]).toEqual([2, null, 0]);
  });
});

test.each([false, true])("onChange follows an entity that left and came back during a stall (owned: %s)", (owned) => {
  const { game, server, client, player, spawnActor, copy, lose } = lossyGame();
  const [ann, bob] = [spawnActor("ann"), spawnActor("bob")];
  ann.friend = bob;
  if (owned) server.setOwner(ann, player);
  game.step(30);
  const oldBob = copy(bob);
  let friend: Actor | null = oldBob;
  client.onChange(copy(ann), "friend", (value) => (friend = value));
  lose(...[false, true].map((visible) => () => server.setVisible(player, bob, visible)));
  game.step(30);
  expect(copy(bob)).not.toBe(oldBob);
  expect(friend).toBe(copy(bob));
});

test("a spawn does not make the client look at entities that refer to others", () => {
  const { game, server, spawnActor, copy } = startWithClient();
  const [ann, bob] = [spawnActor("ann"), spawnActor("bob")];
  Object.assign(ann, { friend: bob, parent: bob });
  game.settle();
  // Whoever examines the entity has to ask for its syncables.
  let looks = 0;
  Object.defineProperty(replicaOf(copy(ann)), "syncables", { get: () => (looks++, []) });
  server.spawn(Rock);
  game.step(10);
  expect(looks).toBe(0);
  ann.parent = null;
  bob.destroy();
  game.step(10);
  expect(looks).toBeGreaterThan(0);
});

test("a reference that has pointed at hundreds of entities still follows the last", () => {
  const { game, server, client, player, spawnActor, copy } = startWithClient();
  server.spawnController(Driver, player);
  const ann = spawnActor("ann");
  for (let i = 0; i < 200; i++) {
    server.setVisible(player, (ann.friend = spawnActor("hidden")), false);
    game.step();
  }
  game.settle();
  expect(copy(ann).friend).toBeNull();
  server.setVisible(player, ann.friend!, true);
  game.settle();
  expect(copy(ann).friend?.id).toBe(ann.friend!.id);
  expect(copy(ann).friend).toBe(copyIn(client, ann.friend!));
});
