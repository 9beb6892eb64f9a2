import { expect, test } from "vitest";
import type { Link, LinkReceiver } from "netgen";
import { createClient, createServer } from "../fixtures/identity/generated/index.js";
import { Hand, Hero, Item } from "../fixtures/identity/schema/index.js";
import { startGame } from "./game.js";

/** `foreign` has the same id as this game's own item. */
const startTwo = () => ({ ...startGame(), foreign: startGame().item });
const warningAbout = (place: string) => [expect.stringMatching(new RegExp(`${place}.* of another world`))];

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
  const linkEnd = (side: number): Link => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receivers[side] = receiver),
    send: (bytes) => receivers[1 - side]!.receive(bytes),
    close: () => {},
  });
  const client = createClient({ clock: { now: () => 0 } });
  const warnings: string[] = [];
  client.on("warning", (message) => warnings.push(message));
  server.on("join", (player) => server.setOwner(hero, player));
  server.accept(linkEnd(0));
  const connected = client.connect(() => linkEnd(1));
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
