import { expect, test } from "vitest";
import type { Link, LinkReceiver } from "netgen";
import { createClient, createServer } from "../fixtures/identity/generated/index.js";
import { Hand, Hero, Item } from "../fixtures/identity/schema/index.js";
import { warningsOf } from "../game.js";
import { startGame } from "../scenes/identity.js";

/** `foreign` has the same id as this game's own item. */
const startTwo = () => ({ ...startGame(), foreign: startGame().item });
const warningAbout = (place: string) => [expect.stringMatching(new RegExp(`${place}.* of another world`))];

const linkEnd = (receivers: LinkReceiver[], side: number): Link => ({
  datagramBytes: 0,
  bufferedBytes: 0,
  listen: (receiver) => void (receivers[side] = receiver),
  send: (bytes) => receivers[1 - side]!.receive(bytes),
  close: () => {},
});

test("in a field, another world's entity arrives as null, with one warning", () => {
  const { game, hero, item, foreign, mine, warnings } = startTwo();
  hero.hand = item;
  game.settle();
  hero.hand = foreign;
  game.step(30);
  expect(mine.hand).toBeNull();
  expect(warnings).toEqual(warningAbout("Hero.hand"));
});

test("in a struct, it arrives as null", () => {
  const { game, hero, foreign, mine, warnings } = startTwo();
  hero.belt.item = foreign;
  game.step(30);
  expect(mine.belt.item).toBeNull();
  expect(warnings).toEqual(warningAbout("item"));
});

test("in a list, it arrives as null, and the entity with the same id can then take its place", () => {
  const { game, hero, item, foreign, mine, myItem, warnings } = startTwo();
  hero.bag.push(foreign);
  game.step(30);
  expect([...mine.bag]).toEqual([null]);
  hero.bag.set(0, item);
  game.step(30);
  expect(mine.bag.at(0)).toBe(myItem);
  expect(warnings).toEqual(warningAbout("Hero.bag"));
});

test("in a set or as a key, it is not taken for the entity with the same id", () => {
  const { game, hero, foreign, mine, myItem, warnings } = startTwo();
  hero.worn.add(foreign);
  hero.counts.set(foreign, 2);
  game.step(30);
  expect([mine.worn.has(myItem), mine.counts.has(myItem)]).toEqual([false, false]);
  expect(warnings).toEqual([...warningAbout("Hero.worn"), ...warningAbout("Hero.counts")]);
});

test("as an RPC's argument, it arrives as null", () => {
  const { game, hero, foreign, mine, warnings } = startTwo();
  hero.show(foreign);
  game.step(30);
  expect(mine.received).toEqual([null]);
  expect(warnings).toEqual(warningAbout("Hero.show"));
});

test("as a request's argument, it arrives as null", () => {
  const { game, hero, foreign, mine, warnings } = startTwo();
  mine.give(foreign);
  game.step(30);
  expect(hero.received).toEqual([null]);
  expect(warnings).toEqual(warningAbout("Hero.give"));
});

test("as a reply, it arrives as null", async () => {
  const { game, hero, foreign, mine, warnings } = startTwo();
  hero.find = () => foreign;
  expect(await game.until(mine.fetch())).toBeNull();
  expect(warnings).toEqual(warningAbout("Hero.fetch"));
});

test("in an input, it arrives as null", () => {
  const { game, client, hand, item, myItem, foreign, warnings } = startTwo();
  const { pendingInput } = client.controller(Hand)!;
  pendingInput.item = myItem;
  game.step(30);
  expect(hand.currentInput.item).toBe(item);
  pendingInput.item = foreign;
  game.step(30);
  expect(hand.currentInput.item).toBeNull();
  expect(warnings).toEqual(warningAbout("item"));
});

test("a sleeping entity that holds one has not changed in its sleep", () => {
  const { game, hero, foreign, warnings } = startTwo();
  hero.hand = foreign;
  hero.sleep();
  game.step(30);
  expect(warnings).toEqual(warningAbout("Hero.hand"));
});

test("a destroyed entity of this world is no cause for a warning", () => {
  const { game, hero, item, mine, warnings } = startTwo();
  item.destroy();
  hero.hand = item;
  game.step(30);
  expect([mine.hand, warnings]).toEqual([null, []]);
});

test("a client may name an entity by its server's object, or by another client's", () => {
  const { game, client, hero, hand, item, mine, warnings } = startGame();
  const theirItem = game.connect().client.entities(Item)[0]!;
  mine.give(item);
  mine.give(theirItem);
  client.controller(Hand)!.pendingInput.item = item;
  game.step(30);
  expect([...hero.received, hand.currentInput.item].map((each) => each === item)).toEqual([true, true, true]);
  expect(warnings).toEqual([]);
});

test("outside a test game, a client tells its own server's entities from another's", async () => {
  const [server, other] = [createServer(), createServer()];
  const [item, foreign, hero] = [server.spawn(Item), other.spawn(Item), server.spawn(Hero)];
  const receivers: LinkReceiver[] = [];
  const client = createClient({ clock: { now: () => 0 } });
  const warnings = warningsOf(client);
  server.on("join", (player) => server.setOwner(hero, player));
  server.accept(linkEnd(receivers, 0));
  const connected = client.connect(() => linkEnd(receivers, 1));
  server.step();
  await connected;
  for (const each of [item, foreign]) client.entities(Hero)[0]!.give(each);
  server.step();
  expect(hero.received.map((each) => each && each === item)).toEqual([true, null]);
  expect(warnings).toEqual(warningAbout("Hero.give"));
});

test("a server sends its own client's copy of an entity as null", () => {
  const { game, hero, mine, myItem, warnings } = startGame();
  hero.hand = myItem;
  game.step(30);
  expect([mine.hand, warnings]).toEqual([null, warningAbout("Hero.hand")]);
});

test("withLagCompensation refuses another world's player or entity", () => {
  const [{ server }, other] = [startGame(), startGame()];
  expect(() => server.withLagCompensation(other.player, () => 0)).toThrow("not a player of this server");
  expect(() => server.withLagCompensation(other.hero, () => 0)).toThrow("belongs to another world");
});

/** A client that has had a hero on a server, and has then connected to the same or to another, where it has one too. */
async function connectTwice(isSameServer: boolean) {
  const first = createServer({ seed: 1 });
  const second = isSameServer ? first : createServer({ seed: 2 });
  const client = createClient({ clock: { now: () => 0 } });
  const heard: string[] = [];
  client.on("warning", (message) => heard.push(message));
  client.on("error", ({ message }) => heard.push(message));
  const heroes: Hero[] = [];
  for (const server of [first, second]) {
    client.close();
    const receivers: LinkReceiver[] = [];
    const hero = server.entities(Hero)[0] ?? server.spawn(Hero);
    server.on("leave", () => server.setOwner(hero, null));
    server.on("join", (player) => server.setOwner(hero, player));
    server.accept(linkEnd(receivers, 0));
    const connected = client.connect(() => linkEnd(receivers, 1));
    server.step();
    await connected;
    heroes.push(client.entities(Hero)[0]!);
  }
  return { server: second, former: heroes[0]!, heard };
}

test("a request on an entity from an earlier connection to the same game arrives, with a warning", async () => {
  const { server, former, heard } = await connectTwice(true);
  former.give(null);
  server.step();
  expect(server.entities(Hero)[0]!.received).toEqual([null]);
  expect(heard).toEqual([expect.stringContaining("Hero is from an earlier connection")]);
});

test("a request on an entity from another game does not reach the entity with the same id", async () => {
  const { server, former, heard } = await connectTwice(false);
  former.give(null);
  await expect(former.fetch()).rejects.toMatchObject({ code: "refused" });
  server.step();
  expect(server.entities(Hero)[0]!.received).toEqual([]);
  expect(heard).toEqual([expect.stringContaining("Hero is from an earlier connection")]);
});
