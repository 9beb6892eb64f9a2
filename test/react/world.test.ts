import type { Client } from "netgen";
import { keyOf, useController, useEntities, useField, useSingleton, useStatus, useTimer, useWorld } from "netgen/react";
import { act, createElement, useState } from "react";
import { renderToString } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { protocol } from "../fixtures/react/generated/index.js";
import { Hero, Match, Pilot, Shot } from "../fixtures/react/schema/index.js";
import { errorsOf, warningsOf } from "../game.js";
import { openPage, startGame } from "./page.js";

function Hud({ client }: { client: Client | null }) {
  const match = useSingleton(client, Match);
  const pawn = useField(useController(client, Pilot), "pawn");
  return [
    useStatus(client).status,
    `heroes ${useEntities(client, Hero).length}`,
    `score ${useField(match, "score")}`,
    `clock ${useTimer(match?.clock)?.remaining}`,
    `badges ${useField(pawn, "badges")?.size}`,
  ].join(", ");
}

const EMPTY_HUD = "idle, heroes 0, score undefined, clock undefined, badges undefined";

test("a list of entities renders when one comes or goes, and not when one changes", () => {
  const { game, server, client, rival } = startGame();
  const page = openPage();
  const heroes = page.watch(() => useEntities(client, Hero));
  const matches = page.watch(() => useSingleton(client, Match));
  for (const change of [
    () => rival.health--,
    () => server.spawn(Hero),
    () => server.spawn(Shot),
    () => rival.destroy(),
  ]) {
    change();
    page.play(game);
  }
  expect(heroes.map(({ length }) => length)).toEqual([2, 3, 2]);
  expect(matches).toHaveLength(1);
});

test("a predicted spawn is listed once, through its replays and its confirmation", () => {
  const { game, server, client } = startGame({ latencyMs: 100 });
  const page = openPage();
  const shots = page.watch(() => useEntities(client, Shot));
  const ids = page.watch(() => useField(useEntities(client, Shot)[0], "id"));
  client.controller(Pilot)!.pendingInput.fire = true;
  page.play(game, 2);
  expect([shots.length, server.entities(Shot).length]).toEqual([2, 0]);
  page.play(game, 30);
  expect(shots.map(({ length }) => length)).toEqual([0, 1]);
  expect(ids.at(-1)).toBe(server.entities(Shot)[0]!.id);
});

function Rows({ client, type }: { client: Client; type: typeof Shot | typeof Hero }) {
  return useEntities<Shot | Hero>(client, type).map((entity) => createElement(Row, { key: keyOf(entity), entity }));
}

function Row({ entity }: { entity: Shot | Hero }) {
  const [first] = useState(entity);
  return createElement("p", {}, first === entity ? "own" : "stale");
}

test("a row with keyOf stays mounted when its predicted spawn is confirmed", () => {
  const { game, server, client } = startGame({ latencyMs: 100 });
  const page = openPage();
  const { element } = page.show(createElement(Rows, { client, type: Shot }));
  client.controller(Pilot)!.pendingInput.fire = true;
  page.play(game, 2);
  const rows = [...element.children];
  page.play(game, 30);
  expect(client.entities(Shot)[0]!.id).toBe(server.entities(Shot)[0]!.id);
  expect([rows.length, element.children.length, element.children[0] === rows[0]]).toEqual([1, 1, true]);
});

test("the hooks follow a player into another world with the same ids, and no row keeps its state", async () => {
  const { game, client, player, match, hero } = startGame();
  const next = game.addWorld(protocol);
  Object.assign(match, { score: 3 }).clock.start(50);
  hero.badges.add("first");
  next.server.spawn(Match, (spawned) => (spawned.score = 9)).clock.start(500);
  const twin = next.server.spawn(Hero);
  next.server.on("join", (arrival) => next.server.spawnController(Pilot, arrival).possess(twin));
  const page = openPage({ strict: true });
  const hud = page.show(createElement(Hud, { client })).element;
  const rows = page.show(createElement(Rows, { client, type: Hero })).element;
  page.play(game);
  expect(hud.textContent).toBe("connected, heroes 2, score 3, clock 50, badges 1");

  await act(() => game.until(game.move(player, next)));
  page.play(game, 2);
  expect(hud.textContent).toMatch(/^connected, heroes 1, score 9, clock (499|500), badges 0$/);
  twin.badges.add("a").add("b");
  page.play(game);
  expect(hud.textContent).toMatch(/badges 2$/);
  expect([twin.id, rows.textContent]).toEqual([hero.id, "own"]);
});

test("the status comes with its reason, and a reconnect renders nothing else", () => {
  const { game, client, player, link, seen } = startGame();
  const page = openPage();
  const statuses = page.watch(() => useStatus(client));
  const rest = page.watch(() => [useEntities(client, Hero), useField(seen.hero, "bag"), useField(seen.hero, "stacks")]);
  act(() => link.cut());
  page.play(game, 60);
  player.kick("Bye.");
  page.play(game);
  expect(statuses.map(({ status, reason }) => [status, reason?.code])).toEqual([
    ["connected", undefined],
    ["reconnecting", "lost"],
    ["connected", undefined],
    ["closed", "kicked"],
  ]);
  expect(rest).toHaveLength(1);
});

test("what is worked out from the world renders only when its contents change", () => {
  const { game, client, hero, rival } = startGame();
  const page = openPage();
  let least = 0;
  const boards = page.watch(() =>
    useWorld(client, ({ entities }) =>
      entities(Hero)
        .filter(({ health }) => health > least)
        .map(({ health, badges }) => ({ health, badges })),
    ),
  );
  hero.x = 9;
  page.play(game);
  boards.again();
  expect(boards).toHaveLength(2);
  expect(boards[1]).toBe(boards[0]);
  rival.health = 5;
  page.play(game);
  expect(boards[2]!.map(({ health }) => health)).toEqual([100, 5]);
  expect(boards[2]![0]).toBe(boards[0]![0]);
  expect(boards[2]![1]!.badges).toBe(boards[0]![1]!.badges);
  least = 10;
  boards.again();
  expect(boards.at(-1)).toEqual([{ health: 100, badges: new Set() }]);
});

test.each([{ strict: false }, { strict: true }])("a client can be null, or swapped for another: %o", (options) => {
  const [first, second] = [startGame(), startGame()];
  const page = openPage(options);
  const { element, render } = page.show(createElement(Hud, { client: null }));
  expect(element.textContent).toBe(EMPTY_HUD);
  render(createElement(Hud, { client: first.client }));
  first.match.score = 1;
  first.match.clock.start(9);
  page.play(first.game, 45);
  expect(element.textContent).toBe("connected, heroes 2, score 1, clock 8, badges 0");
  render(createElement(Hud, { client: second.client }));
  first.match.score = 2;
  second.hero.badges.add("brave");
  page.play(second.game);
  page.play(first.game);
  expect(element.textContent).toBe("connected, heroes 2, score 0, clock 0, badges 1");
  render(createElement(Hud, { client: null }));
  expect([element.textContent, page.frames.size]).toEqual([EMPTY_HUD, 0]);
});

test("a client that goes on to another game shows that game, though its entities have the same ids", async () => {
  const [first, second] = [startGame(), startGame()];
  const { client, seen } = first;
  const problems = [errorsOf(client), warningsOf(client)];
  first.hero.target = first.rival;
  first.match.clock.start(50);
  first.game.settle();
  second.match.score = 7;
  second.server.spawn(Hero);
  const page = openPage();
  const { element } = page.show(createElement(Hud, { client }));
  const oldClock = page.watch(() => useTimer(seen.match.clock).remaining);
  const ends = [0, 1].map((end) => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    receiver: null,
    listen(receiver) {
      this.receiver = receiver;
    },
    send(bytes: Uint8Array) {
      const copy = bytes.slice();
      queueMicrotask(() => ends[1 - end].receiver.receive(copy));
    },
    close() {},
  }));
  await act(async () => {
    client.close();
    second.server.accept(ends[1]);
    await second.game.until(client.connect(() => ends[0]));
  });
  page.play(second.game, 1);
  expect(element.textContent).toBe("connected, heroes 3, score 7, clock 0, badges undefined");
  expect(oldClock).toEqual([50]);
  expect(page.watch(() => useField(seen.hero, "stacks"))).toEqual([[]]);
  expect(problems).toEqual([[], []]);
});

test("under StrictMode, an unmounted page leaves no subscription and no frame request", () => {
  const { client } = startGame();
  const { subscribe } = client;
  let open = 0;
  vi.spyOn(client, "subscribe").mockImplementation((listener) => {
    const stop = subscribe(listener);
    open++;
    return () => (open--, stop());
  });
  const page = openPage({ strict: true });
  page.show(createElement(Hud, { client }));
  expect([open, page.frames.size]).toEqual([8, 1]);
  page.unmount();
  expect([open, page.frames.size]).toEqual([0, 0]);
});

test("a web server renders the page with no game, and a client that has connected meanwhile takes it over", () => {
  const html = renderToString(createElement(Hud, { client: null }));
  expect(html).toBe(EMPTY_HUD);
  const element = openPage().hydrate(html, createElement(Hud, { client: startGame().client }));
  expect(element.textContent).toBe("connected, heroes 2, score 0, clock 0, badges 0");
});
