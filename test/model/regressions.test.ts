/** Faults that the random games have found, each as one small scenario. */
import type { ServerOptions } from "netgen";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { type Schema, protocol } from "../fixtures/games/generated/index.js";
import {
  Driver,
  Gunner,
  Item,
  OwnerRover,
  RequestListener,
  Rover,
  SharedRover,
  TeamRover,
  Thing,
} from "../fixtures/games/schema/index.js";

function start(options: ServerOptions<Schema> = {}, link: ConnectOptions<Schema> = {}) {
  const game = createTestGame(protocol, options);
  const thing = game.server.spawn(Thing);
  /** For each frame, the lane that the thing is in and the lane that it is drawn in. */
  const frames: [number, number][] = [];
  const connection = game.connect({
    frameRate: 100,
    ...link,
    onFrame(client) {
      const seen = client.entity(thing.id) as Thing | null;
      if (seen) frames.push([seen.lane, client.view(seen).lane]);
    },
  });
  const teleport = (lane: number) => {
    thing.lane = lane;
    thing.teleport();
  };
  const expectOnlyJumpsTo = (lane: number) => {
    expect(frames.filter(([field, drawn]) => field !== drawn)).toEqual([]);
    expect(frames.at(-1)).toEqual([lane, lane]);
  };
  const seen = connection.client.entity(thing.id) as Thing;
  return { game, server: game.server, thing, seen, ...connection, teleport, expectOnlyJumpsTo };
}

function item(stamp: number) {
  return Object.assign(new Item(), { stamp });
}

test("an interest around a destroyed entity stays where it was, even if its grandparent moves on", () => {
  const { game, server, player, client } = start();
  const [ship, cabin, rider, buoy] = [0, 0, 0, 5].map((x) => server.spawn(Rover, (rover) => (rover.x = x)));
  cabin.parent = ship;
  rider.parent = cabin;
  player.setInterest({ around: rider, radius: 10 });
  cabin.destroy();
  game.step();
  ship.x = 200;
  game.step(20);
  expect(client.entities(Rover).map(({ id }) => id)).toEqual([buoy.id]);
});

test("an edit in the tick of a state does not build on one that was withheld while the entity was hidden", () => {
  const { game, server, player, client, thing, seen } = start({ sendEvery: 2 });
  game.step(server.tick % 2);
  server.setVisible(player, thing, false);
  thing.items.push(item(1));
  game.step();
  server.setVisible(player, thing, true);
  thing.items.set(0, item(2));
  game.step(20);
  expect(client.disconnectReason).toBeNull();
  expect(seen.items.map(({ stamp }) => stamp)).toEqual([2]);
});

test("a list keeps the object that its listeners know when the server sends an equal item", () => {
  const { game, thing, seen } = start();
  thing.items.push(item(1), item(2), item(3));
  game.step(10);
  const copy = [...seen.items];
  seen.items.onAdd((added, index) => copy.splice(index, 0, added));
  seen.items.onRemove((_, index) => copy.splice(index, 1));
  thing.items.reverse();
  game.step(10);
  expect(seen.items.map(({ stamp }) => stamp)).toEqual([3, 2, 1]);
  copy.forEach((each, index) => expect(each).toBe(seen.items.get(index)));
});

test("a list never holds one object twice, when an equal item goes in before one that stays", () => {
  const { game, thing, seen } = start();
  thing.items.push(item(1), item(2));
  game.step(10);
  const copy = [...seen.items];
  seen.items.onAdd((added, index) => copy.splice(index, 0, added));
  seen.items.onRemove((_, index) => copy.splice(index, 1));
  thing.items.unshift(item(1));
  thing.items.pop();
  thing.items.splice(1, 0, item(1));
  game.step(10);
  expect(new Set(seen.items).size).toBe(3);
  copy.forEach((each, index) => expect(each).toBe(seen.items.get(index)));
});

test("a map keeps the object that its listeners know when the server sends an equal item", () => {
  const { game, server, player, thing, seen } = start();
  server.setOwner(thing, player);
  thing.stock.set(0, item(1));
  game.step(10);
  let known = seen.stock.get(0);
  seen.stock.onChange((changed) => (known = changed));
  thing.stock.set(0, item(1));
  game.step(10);
  expect(seen.stock.get(0)).toBe(known);
});

test("onChange reports that a struct of an owned entity has lost its reference, between two states too", () => {
  const { game, server, player, client, thing, seen } = start({ sendEvery: 3 });
  server.setOwner(thing, player);
  const other = (thing.held.about = server.spawn(Thing));
  game.step(30 - (server.tick % 3));
  let known = seen.held.about;
  expect(known?.id).toBe(other.id);
  client.onChange(seen, "held", (held) => (known = held.about));
  other.destroy();
  // Any callback of that tick makes the client look at the entity.
  thing.items.push(item(1));
  game.step(20);
  expect(known).toBeNull();
});

test("a teleport that a budget has held back is drawn in the frame that has its fields", () => {
  const { game, server, player, teleport, expectOnlyJumpsTo } = start();
  const crowd = Array.from({ length: 5 }, () => server.spawn(Thing));
  player.setBudget({ bytes: 1 });
  for (let tick = 1; tick <= 60; tick++) {
    for (const each of crowd) each.open = tick;
    if (tick % 20 === 0) teleport(tick);
    game.step();
  }
  game.step(30);
  expectOnlyJumpsTo(60);
});

test.each(["owned", "unowned"])("a teleport of an %s entity is a jump, even if the backlog lost its event", (kind) => {
  const { game, server, player, client, link, thing, teleport, expectOnlyJumpsTo } = start({
    limits: { maxBacklogBytes: 300 },
  });
  const resyncs: boolean[] = [];
  client.on("resync", ({ eventsLost }) => resyncs.push(eventsLost));
  if (kind === "owned") server.setOwner(thing, player);
  game.step(10);
  link.cut();
  teleport(50);
  for (let i = 0; i < 200; i++) thing.tellAll(i, null);
  game.step(60);
  expect(resyncs).toEqual([true]);
  expectOnlyJumpsTo(50);
});

test("a test link with a backlog takes requests after its speed limit is lifted", async () => {
  const { game, server, link, seen } = start({}, { bytesPerSecond: 2000 });
  server.addLocal(new RequestListener(() => {}));
  const first = seen.ask(1, null);
  link.configure({ bytesPerSecond: Infinity });
  expect(await game.until(Promise.all([first, seen.ask(2, null)]))).toEqual([1, 2]);
});

test("onChange hears of an entity that is switched off, though no frame follows", () => {
  const { game, server, client } = start({}, { latencyMs: 100 });
  const { id } = server.spawn(SharedRover, (rover) => (rover.heat = 200));
  game.step(30);
  const seen = client.entity(id) as SharedRover;
  const predicted = seen.heat;
  const heard: number[] = [];
  client.onChange(seen, "heat", (heat) => heard.push(heat));
  client.setPredicted(seen, false);
  expect(seen.heat).not.toBe(predicted);
  expect(heard).toEqual([seen.heat]);
});

test("a skipped replay does not pass over a reference to an entity that comes later", () => {
  const { game, server, player, client, thing, seen } = start({}, { skipReplays: true });
  const far = server.spawn(Rover, (rover) => (rover.x = 200));
  server.setOwner(thing, player);
  player.setInterest({ around: server.spawn(Rover), radius: 10 });
  game.step(20);
  thing.target = far;
  game.step(20);
  expect(seen.target).toBeNull();
  far.x = 0;
  game.step(20);
  expect(seen.target?.id).toBe(far.id);
  expect(game.differences(client)).toEqual([]);
});

test("a predicted map loses a key that leaves in a state without a replay", () => {
  const { game, server, player, thing, seen } = start({}, { skipReplays: true });
  const far = server.spawn(Rover, (rover) => (rover.x = 200));
  server.setOwner(thing, player);
  player.setInterest({ around: server.spawn(Rover), radius: 10 });
  game.step(20);
  thing.debts.set(far, 1);
  for (const [x, size] of [
    [200, 0],
    [0, 1],
    [200, 0],
  ] as const) {
    far.x = x;
    game.step(20);
    expect(seen.debts.size).toBe(size);
  }
});

test("the last fields of a destroyed entity do not name a hidden parent that it got since the last state", () => {
  const sentWithParent = (index: number) => {
    const { game, server, thing, player, link } = start({ sendEvery: 3, seed: 1 });
    const parent = [server.spawn(OwnerRover), server.spawn(OwnerRover)][index]!;
    server.setOwner(thing, player);
    game.settle();
    game.step(3 - (server.tick % 3));
    const sent: string[] = [];
    link.on("toClient", (bytes) => sent.push(bytes.join()));
    thing.parent = parent;
    server.setOwner(thing, player);
    thing.tellAll(1, null);
    thing.destroy();
    game.step(6);
    return sent;
  };
  expect(sentWithParent(0)).toEqual(sentWithParent(1));
});

test("a spectator's request is not refused for a sight that has just been set, and has no answers yet", async () => {
  const { game, server, player, seen } = start({}, { latencyMs: 0 });
  const heard: number[] = [];
  server.addLocal(new RequestListener((_sender, _target, stamp) => void heard.push(stamp)));
  player.viewAs(game.connect().player);
  game.step(10);
  const replies = [];
  for (let stamp = 0; stamp < 5; stamp++) {
    replies.push(seen.cheer(stamp, null).catch(({ code }) => code));
    server.setSight(Thing, stamp % 2 ? () => true : null);
    game.step();
  }
  game.step(10);
  expect(heard).toEqual([0, 1, 2, 3, 4]);
  expect(await game.until(Promise.all(replies))).toEqual(heard);
});

test("what a leaving player takes along is destroyed for their teammates, though only the team may see it", () => {
  const { game, server, player, client, thing } = start();
  const mate = game.connect().player;
  player.team = mate.team = "red";
  server.setTeam(thing, "blue");
  const gunner = server.spawn(Gunner);
  server.spawnController(Driver, mate, gunner);
  server.spawn(TeamRover).parent = gunner;
  game.step(10);
  const reasons: string[] = [];
  client.onDespawn(TeamRover, (_, reason) => reasons.push(reason));
  mate.kick();
  game.step(10);
  expect(reasons).toEqual(["destroyed"]);
});
