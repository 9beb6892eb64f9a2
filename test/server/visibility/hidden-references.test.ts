import type { Entity } from "netgen";
import { describe, expect, test, vi } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { type Card, Table } from "../../fixtures/cards/schema/index.js";
import { bet, overhear, startTable } from "../../scenes/cards.js";

const idOf = (entity: Entity | null | undefined) => entity?.id ?? null;

/** Puts `card` before `last` in each place. */
function lay(table: Table, card: Card, last: Card) {
  table.top = table.bet.card = table.byName.first = card;
  for (const each of [card, last]) {
    table.pile.push(each);
    table.moves.push({ kind: "play", card: each, chips: 1 });
    table.marked.add(each);
    table.prices.set(each, 1);
    table.deck.push(each);
    table.bets.push(bet(each));
    table.hand.add(each);
    table.offers.add(bet(each));
    table.scores.set(each, 1);
    table.seats.set(table.seats.size, each);
  }
}

function read(table: Table) {
  const inItems = [table.moves as { card: Card }[], table.bets, table.offers].map((all) =>
    [...all].map(({ card }) => card),
  );
  return {
    single: [table.top, table.bet.card, table.byName.first].map(idOf),
    items: [table.pile, table.deck, table.seats.values(), ...inItems].map((all) => [...all].map(idOf)),
    keys: [table.marked, table.prices, table.hand, table.scores].map((all) => [...all.keys()].map(idOf)),
  };
}

function laidOut(card: Card | null, last: Card) {
  const keys = card ? [card.id, last.id] : [last.id];
  return { single: Array(3).fill(idOf(card)), items: Array(6).fill([idOf(card), last.id]), keys: Array(4).fill(keys) };
}

describe.each([
  ["a stream", 1, {}],
  ["lossy datagrams", 3, { kind: "datagram", latencyMs: 50, loss: 0.3 }],
] as const)("on %s", (_, sendEvery, link) => {
  test.each([0, 3])("each reference comes when hidden card %i is revealed, and goes with it", (index) => {
    const { game, server, table, open, hidden } = startTable({ sendEvery });
    const [card, last] = [hidden[index]!, open[0]!];
    const early = game.connect(link);
    lay(table, card, last);
    table.sleep();
    game.step(5);
    const seats = [early, game.connect(link), game.connect(link)];
    const seen = () => (game.settle(), seats.map(({ client }) => read(client.entities(Table)[0]!)));
    const [without, whole] = [laidOut(null, last), laidOut(card, last)];
    for (let round = 0; round < 2; round++) {
      expect(seen()).toEqual([without, without, without]);
      for (const { player } of seats.slice(0, 2)) server.setVisible(player, card, true);
      expect(seen()).toEqual([whole, whole, without]);
      for (const { player } of seats.slice(0, 2)) server.setVisible(player, card, false);
    }
  });

  test("an owner learns of a hidden parent when it is revealed", () => {
    const { game, server, open, hidden } = startTable({ sendEvery });
    const { client, player } = game.connect(link);
    const parentSeen = () => (game.settle(), idOf(client.entity(open[0]!.id)!.parent));
    open[0]!.parent = hidden[0]!;
    server.setOwner(open[0]!, player);
    for (const isVisible of [false, true, false, true]) {
      server.setVisible(player, hidden[0]!, isVisible);
      expect(parentSeen()).toBe(isVisible ? hidden[0]!.id : null);
    }
  });

  test("an argument names a card for those who see it, even if it is revealed or destroyed in that tick", () => {
    const { game, server, table, hidden } = startTable({ sendEvery: 1 });
    const seats = [game.connect(link), game.connect(link)];
    const dealt = seats.map(({ client }) => {
      const calls: unknown[] = [];
      client.onRpc(Table, "deal", (_table, card, more, chips) => calls.push([idOf(card), more.map(idOf), chips]));
      return calls;
    });
    const card = hidden[0]!;
    table.deal(card, [card], 7);
    server.setVisible(seats[0]!.player, card, true);
    game.step();
    table.deal(card, [], 8);
    card.destroy();
    game.settle();
    // prettier-ignore
    expect(dealt).toEqual([[[card.id, [card.id], 7], [card.id, [], 8]], [[null, [null], 7], [null, [], 8]]]);
  });
});

test("a collection with hidden cards reports the edits that the player can see, and each costs a few bytes", () => {
  const { game, table, open, hidden } = startTable();
  for (let chips = 0; chips < 200; chips++) {
    table.bets.push(bet(hidden[0]!, chips));
    table.seats.set(chips, hidden[1]!);
  }
  const { client, link } = game.connect();
  const heard: string[] = [];
  for (const name of ["bets", "seats"] as const) {
    const collection = client.entities(Table)[0]![name];
    for (const event of ["onAdd", "onChange", "onRemove"] as const) {
      collection[event]((_item, where) => heard.push(`${name} ${event} ${where}`));
    }
  }
  game.settle();
  heard.length = 0;
  const before = link.bytesToClient;
  table.bets.shift();
  table.bets.edit(50, (each) => (each.card = open[0]!));
  table.bets.edit(60, (each) => (each.card = hidden[2]!));
  table.bets.push(bet(null, 255));
  table.seats.delete(3);
  table.seats.set(4, open[0]!);
  table.seats.set(5, hidden[2]!);
  table.seats.set(255, null);
  game.step();
  expect(link.bytesToClient - before).toBeLessThan(60);
  game.settle();
  expect(heard.sort()).toEqual([
    ...["bets onAdd 199", "bets onChange 50", "bets onRemove 0"],
    ...["seats onAdd 255", "seats onChange 4", "seats onRemove 3"],
  ]);
});

test("the last state of a kicked player has the cards that were revealed just before", () => {
  const { game, server, table, open, hidden } = startTable();
  const { client, player } = game.connect();
  lay(table, hidden[0]!, open[0]!);
  game.settle();
  server.setVisible(player, hidden[0]!, true);
  player.kick();
  game.step(10);
  expect(read(client.entities(Table)[0]!)).toEqual(laidOut(hidden[0]!, open[0]!));
});

test("a body stays shared while it refers to what only interest hides, to the dead, or by a field that is hidden", () => {
  const { game, server, table, open, hidden } = startTable();
  const seats = [game.connect(), game.connect()];
  seats[0]!.player.setInterest({ around: { x: 200, y: 200 }, radius: 1 });
  const personal = vi.spyOn(serverToolsOf(server).broadcast.entities, "writeBody");
  const isShared = () => {
    game.step(10);
    personal.mockClear();
    table.clock++;
    game.step();
    return personal.mock.calls.length === 0;
  };
  lay(table, open[0]!, open[1]!);
  table.ace = hidden[0]!;
  game.step();
  open[1]!.destroy();
  expect(isShared()).toBe(true);
  table.top = hidden[0]!;
  expect(isShared()).toBe(false);
  table.top = null;
  expect(isShared()).toBe(true);
});

test("the order in which entities come and go tells nothing of how they have moved out of sight", () => {
  const [direct, roundabout] = [false, true].map((detours) => {
    const { game, server, open } = startTable({ seed: 1 });
    for (const card of open) card.x = 100;
    const heard = overhear(server);
    const { player } = game.connect();
    player.setInterest({ around: { x: 0, y: 0 }, radius: 10 });
    game.settle();
    heard.length = 0;
    for (const x of [detours ? 200 : 100, 100]) {
      open[0]!.x = x;
      game.step(2);
    }
    player.setInterest({ around: { x: 100, y: 0 }, radius: 10 });
    game.settle();
    return heard;
  });
  expect(roundabout).toEqual(direct);
});

test("the order in which entities come tells nothing of the hidden parents that they have had", () => {
  const [straight, crossed] = [false, true].map((isCrossed) => {
    const { game, server, open, hidden } = startTable({ seed: 1 });
    const parents = hidden.slice(0, 2);
    for (const [i, card] of open.entries()) card.parent = parents[isCrossed ? 1 - i : i]!;
    const heard = overhear(server);
    game.connect();
    game.settle();
    for (const parent of parents) for (const child of [...parent.children]) child.parent = null;
    game.settle();
    return heard;
  });
  expect(crossed).toEqual(straight);
});
