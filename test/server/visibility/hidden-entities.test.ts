/** Twin games differ only in which hidden card each reference names. A player must get the same bytes in both. */
import { setImmediate as promisesSettled } from "node:timers/promises";
import type { Player, Server } from "netgen";
import type { ConnectOptions } from "netgen/testing";
import { expect, test } from "vitest";
import type { Schema } from "../../fixtures/cards/generated/index.js";
import { Card, Table } from "../../fixtures/cards/schema/index.js";
import { Random } from "../../model/script/random.js";
import { bet, overhear, startTable } from "../../scenes/cards.js";

interface Scene {
  readonly server: Server<Schema>;
  readonly table: Table;
  readonly owned: Card;
  /** These two are the same in both twins. */
  readonly random: Random;
  readonly chips: number;
  /** The same open card in both twins, or any hidden one in each. */
  readonly card: Card;
  /** Calls a request of the table from the player's client. */
  peek(): void;
}

const PLACES: Record<string, (scene: Scene) => unknown> = {
  "a field": ({ table, card }) => (table.top = card),
  "a struct": ({ table, card }) => (table.bet.card = card),
  "an array": ({ table: { pile }, card, random }) => pile.splice(random.below(4), random.below(3), card),
  "a union in an array": ({ table: { moves }, card, chips }) =>
    moves.push({ kind: "play", card, chips }) > 3 && moves.shift(),
  "a Set": ({ table: { marked }, card }) => marked.delete(card) || marked.add(card),
  "a Map's key": ({ table: { prices }, card, chips }) => (chips ? prices.set(card, chips) : prices.delete(card)),
  "a record": ({ table, card, chips }) => (table.byName[`seat ${chips}`] = card),
  "a SyncList": ({ table: { deck }, card, random }) =>
    random.pick([
      () => deck.splice(random.below(4), random.below(2), card),
      () => deck.length > 0 && deck.set(0, card),
      () => deck.reverse(),
    ])(),
  "a SyncList's item": ({ table: { bets }, card, chips }) =>
    chips < bets.length ? bets.edit(chips, (each) => (each.card = card)) : bets.push(bet(card)),
  "a SyncSet": ({ table: { hand }, card }) => hand.delete(card) || hand.add(card),
  "a SyncSet's member": ({ table: { offers }, card, chips }) =>
    chips < offers.size ? offers.edit([...offers][chips]!, (each) => (each.card = card)) : offers.add(bet(card)),
  "a SyncMap's key": ({ table: { scores }, card, chips }) => scores.set(card, chips) && !chips && scores.delete(card),
  "a SyncMap's item": ({ table: { seats }, card, chips }) => seats.set(chips, card),
  "an argument": ({ table, card, chips }) => table.deal(card, [card, table.top ?? card], chips),
  "a reply": ({ table, card, peek }) => ((table.top = card), peek()),
  "a spawn": ({ server, card, chips }) => {
    const table = server.spawn(Table, (each) => Object.assign(each, { top: card, pile: [card] }).hand.add(card));
    table.deal(card, [], chips);
    if (chips > 0) table.destroy();
  },
  "a parent": ({ server, owned, card }) => {
    const { ownerId } = owned;
    owned.parent = card;
    server.setOwner(owned, server.players.find(({ id }) => id === ownerId) ?? null);
  },
};

interface Setting {
  readonly sendEvery: number;
  readonly link: ConnectOptions<Schema>;
  readonly prepare?: (player: Player) => void;
}

const LOSSY = { kind: "datagram", latencyMs: 60, jitterMs: 30, loss: 0.2 } as const;
const SETTINGS: Record<string, Setting> = {
  "on a stream": { sendEvery: 1, link: {} },
  "on datagrams, with a state every third tick": { sendEvery: 3, link: LOSSY },
  "with an interest": {
    sendEvery: 1,
    link: LOSSY,
    prepare: (player) => player.setInterest({ around: { x: 0, y: 0 }, radius: 9 }),
  },
  "with a budget": { sendEvery: 2, link: LOSSY, prepare: (player) => player.setBudget({ bytes: 6 }) },
};

/** The player joins a table that is in use, has an outage, and is kicked in the middle of a tick's writes. */
async function play(places: string[], { sendEvery, link, prepare }: Setting, twin: number) {
  const { game, server, table, open, hidden } = startTable({ seed: 3, sendEvery, limits: { maxLagMs: 400 } });
  const [random, secret] = [new Random(11), new Random(twin)];
  const owned = server.spawn(Card);
  let peek = () => {};
  const act = () => {
    const card = random.chance(0.3) ? random.pick(open) : secret.pick(hidden);
    PLACES[random.pick(places)]!({ server, table, owned, random, chips: random.below(4), card, peek });
  };
  const run = async (ticks: number) => {
    for (let left = ticks; left > 0; left--) {
      for (let count = random.below(places.length > 1 ? 6 : 3); count > 0; count--) act();
      if (random.chance(0.3)) table.clock++;
      open[0]!.x = left % 2;
      game.step();
      await promisesSettled();
    }
  };
  await run(6);
  const heard = overhear(server);
  const seat = game.connect(link);
  prepare?.(seat.player);
  server.setOwner(owned, seat.player);
  peek = () => void (seat.client.entity(table.id) as Table).peek().catch(() => {});
  await run(20);
  // A destroyed parent would take its child along, which is no secret.
  if (!places.includes("a parent")) hidden[1]!.destroy();
  seat.link.cut();
  await run(40);
  game.settle();
  const differences = game.differences(seat.client);
  for (let i = 0; i < 4; i++) act();
  seat.player.kick();
  return { heard, differences };
}

async function expectSameBytes(places: string[], setting: Setting) {
  const first = await play(places, setting, 1);
  expect(first.heard.length).toBeGreaterThan(10);
  expect(first.differences).toEqual([]);
  expect(await play(places, setting, 2)).toEqual(first);
}

// Alone, a place also shows whether anything is sent at all.
test.each(Object.keys(PLACES))("no byte tells which hidden card is in %s", async (place) => {
  await expectSameBytes([place], SETTINGS["on a stream"]!);
  await expectSameBytes([place], SETTINGS["on datagrams, with a state every third tick"]!);
});

test.each(Object.keys(SETTINGS))("no byte tells which hidden cards are in all places at once, %s", (name) =>
  expectSameBytes(
    Object.keys(PLACES).filter((place) => place !== "a parent"),
    SETTINGS[name]!,
  ),
);

test("a reference to a destroyed card does not wait for a hidden change to be taken out", () => {
  const [kept, changed] = [0, 1].map((index) => {
    const { game, server, table, hidden } = startTable();
    const heard = overhear(server);
    const shown = hidden[3]!;
    server.setVisible(game.connect().player, shown, true);
    table.bet.card = shown;
    table.deck.push(shown, (table.top = hidden[0]!));
    game.step(3);
    shown.destroy();
    game.step(3);
    table.deck.set(1, (table.top = hidden[index]!));
    game.step(3);
    return heard;
  });
  expect(changed).toEqual(kept);
});
