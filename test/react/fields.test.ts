import { useField, useIsHidden, useWorld } from "netgen/react";
import { createElement, memo } from "react";
import { renderToString } from "react-dom/server";
import { expect, test } from "vitest";
import { Hero, type Loot, Pilot, Stack } from "../fixtures/react/schema/index.js";
import { openPage, startGame } from "./page.js";

const loot = (name: string, ...colours: string[]): Loot => ({ name, gems: colours.map((colour) => ({ colour })) });
const stack = (kind: number) => Object.assign(new Stack(), { kind });

test("a component renders for its own field, and for no other field or entity", () => {
  const { game, hero, rival, seen } = startGame();
  const page = openPage();
  const health = page.watch(() => useField(seen.rival, "health"));
  const others = (["bag", "kills", "heights", "turn", "skills", "stacks", "stores", "badges"] as const).map((field) =>
    page.watch(() => useField(seen.rival, field)),
  );
  rival.x = 5;
  hero.health = 1;
  page.play(game);
  rival.health = 70;
  page.play(game);
  expect(health).toEqual([100, 70]);
  expect(others.map((values) => values.length)).toEqual([1, 1, 1, 1, 1, 1, 1, 1]);
});

test("plain data that changes in place comes as a new value, and earlier values stay as they were", () => {
  const { game, rival, seen } = startGame();
  const page = openPage();
  const kills = page.watch(() => useField(seen.rival, "kills"));
  const heights = page.watch(() => useField(seen.rival, "heights"));
  const turns = page.watch(() => useField(seen.rival, "turn"));
  rival.kills.rat = 1;
  rival.heights[1] = -4;
  Object.assign(rival.turn, { x: 1, w: 0 });
  page.play(game);
  Object.defineProperty(rival.kills, "__proto__", { value: 2, enumerable: true, configurable: true });
  delete rival.kills.rat;
  page.play(game);
  expect(kills.map((each) => Object.entries(each))).toEqual([[], [["rat", 1]], [["__proto__", 2]]]);
  expect(heights).toEqual([new Int16Array([0, 0]), new Int16Array([0, -4])]);
  expect(turns.map(({ w }) => Math.round(w))).toEqual([1, 0]);
});

test("with memo, only the row whose item has changed renders, however the list is sorted", () => {
  const { game, rival, seen } = startGame();
  rival.bag = [loot("axe", "red", "blue"), loot("bow"), loot("cap")];
  game.settle();
  const page = openPage();
  const rendered: Loot[] = [];
  const Row = memo(({ item }: { item: Loot }) => (rendered.push(item), `${item.name} `));
  const Bag = () => useField(seen.rival, "bag").map((item) => createElement(Row, { key: item.name, item }));
  const { element } = page.show(createElement(Bag));
  const [axe] = rendered.splice(0);
  rival.bag[0]!.gems[1]!.colour = "green";
  rival.bag.reverse();
  rival.bag.unshift(loot("dart"));
  page.play(game);
  expect(element.textContent).toBe("dart cap bow axe ");
  expect(rendered).toEqual([loot("dart"), loot("axe", "red", "green")]);
  expect(rendered[1]!.gems[0]).toBe(axe!.gems[0]);
});

test("collections come as their native twins, whose unchanged items keep their identity", () => {
  const { game, rival, seen } = startGame();
  rival.stacks.push(stack(1), stack(2));
  rival.stores.set("left", stack(3)).set("right", stack(4));
  game.settle();
  const page = openPage();
  const stacks = page.watch(() => useField(seen.rival, "stacks"));
  const stores = page.watch(() => useField(seen.rival, "stores"));
  const badges = page.watch(() => useField(seen.rival, "badges"));
  rival.stacks.edit(1, (each) => (each.count = 9));
  rival.stacks.reverse();
  rival.stores.edit("left", (each) => (each.count = 5));
  rival.badges.add("brave");
  page.play(game);
  expect(stacks.map((list) => list.map(({ label }) => label))).toEqual([
    ["1 pieces", "1 pieces"],
    ["9 pieces", "1 pieces"],
  ]);
  expect(stacks[1]![1]).toBe(stacks[0]![0]);
  expect(stores.map((map) => map.get("left")!.count)).toEqual([1, 5]);
  expect(stores[1]!.get("right")).toBe(stores[0]!.get("right"));
  expect(badges).toEqual([new Set(), new Set(["brave"])]);
});

test("what the page has put in a struct's unmarked member is not copied", () => {
  const { game, rival, seen } = startGame();
  rival.stacks.push(stack(1));
  game.settle();
  const sprite = { scene: {} };
  seen.rival.stacks.get(0)!.sprite = sprite;
  expect(openPage().watch(() => useField(seen.rival, "stacks"))[0]![0]!.sprite).toBe(sprite);
});

test("a predicted change renders at once, and not again for its replays or its confirmation", () => {
  const { game, client, hero, seen } = startGame({ latencyMs: 100 });
  const page = openPage();
  const stacks = page.watch(() => useField(seen.hero, "stacks"));
  const bags = page.watch(() => useField(seen.hero, "bag"));
  const { pendingInput } = client.controller(Pilot)!;
  pendingInput.fire = true;
  page.play(game, 2);
  pendingInput.fire = false;
  expect([hero.stacks.length, stacks.length, bags.length]).toEqual([0, 2, 2]);
  page.play(game, 30);
  expect([hero.stacks.length, stacks.length, bags.length]).toEqual([1, 2, 2]);
});

test("a wrong prediction is taken back", () => {
  const { game, client, hero, seen } = startGame({ latencyMs: 100 });
  const page = openPage();
  const stacks = page.watch(() => useField(seen.hero, "stacks"));
  const bags = page.watch(() => useField(seen.hero, "bag"));
  hero.cooldown.start(60);
  client.controller(Pilot)!.pendingInput.fire = true;
  page.play(game, 30);
  expect(stacks.map(({ length }) => length)).toEqual([0, 1, 0]);
  expect(bags.map(({ length }) => length)).toEqual([0, 1, 0]);
});

test("on a lossy link, each frame shows what the client holds, and renders only if that is new", () => {
  const { game, client, hero, seen } = startGame({ kind: "datagram", latencyMs: 80, jitterMs: 30, loss: 0.2 });
  const page = openPage();
  const shown = page.watch(() => [useField(seen.hero, "bag"), useField(seen.hero, "stacks")]);
  const held = () => JSON.stringify([seen.hero.bag, [...seen.hero.stacks]]);
  const history = [held()];
  const edits = [
    (n: number) => hero.bag.splice(n % 3, 0, loot(`item ${n}`, "red")),
    (n: number) => hero.stacks.unshift(stack(n % 200)),
    () => (hero.bag.reverse(), hero.stacks.reverse()),
    (n: number) => hero.bag[0]?.gems.push({ colour: `hue ${n}` }),
    () => (hero.bag.pop(), hero.stacks.pop()),
    () => hero.cooldown.stop(),
  ];
  for (let tick = 0; tick < 200; tick++) {
    client.controller(Pilot)!.pendingInput.fire = tick % 7 === 0;
    if (tick % 3 === 0) edits[(tick / 3) % edits.length]!(tick);
    page.play(game, 1);
    if (held() !== history.at(-1)) history.push(held());
  }
  expect(history.length).toBeGreaterThan(40);
  expect(shown.map((each) => JSON.stringify(each))).toEqual(history);
});

test("a reference is the entity itself, and is null while that is out of view", () => {
  const { game, server, client, player, hero, rival, seen } = startGame();
  hero.target = rival;
  hero.friends = [rival];
  game.settle();
  const page = openPage();
  const friends = page.watch(() => useField(seen.hero, "friends"));
  const health = page.watch(() => useField(useField(seen.hero, "target"), "health"));
  server.setVisible(player, rival, false);
  page.play(game);
  rival.health = 40;
  server.setVisible(player, rival, true);
  page.play(game);
  expect(health).toEqual([100, undefined, 40]);
  expect(friends.map(([friend]) => [seen.rival, null, client.entity(rival.id)].indexOf(friend!))).toEqual([0, 1, 2]);
});

test("an entity that has left keeps its last values, and says that it has left", () => {
  const { game, rival, seen } = startGame();
  rival.badges.add("brave");
  game.settle();
  const page = openPage();
  const badges = page.watch(() => useField(seen.rival, "badges"));
  const gone = page.watch(() => useField(seen.rival, "isDestroyed"));
  rival.destroy();
  page.play(game);
  expect([badges, gone]).toEqual([[new Set(["brave"])], [false, true]]);
});

test("a field that is revealed renders for that, though its value is the same", () => {
  const { game, server, player, hero, rival, seen } = startGame();
  const page = openPage();
  const gold = page.watch(() => useField(seen.rival, "gold"));
  const hidden = [seen.rival, seen.hero, null].map((each) => page.watch(() => useIsHidden(each, "gold")));
  for (const on of [true, false]) {
    for (const each of [hero, rival]) server.setSyncGroup(player, each, "scouted", on);
    page.play(game);
  }
  expect(gold).toEqual([0]);
  expect(hidden).toEqual([[true, false, true], [false], [undefined]]);
});

test("a getter is followed, even where it reads another entity", () => {
  const { game, hero, rival, seen } = startGame();
  rival.target = hero;
  game.settle();
  const page = openPage();
  const winning = page.watch(() => useField(seen.rival, "isWinning"));
  for (const health of [50, 40]) {
    hero.health = health;
    page.play(game);
  }
  expect(winning).toEqual([false, true]);
});

test("a game's own syncable gets a new identity at each change, and its fields can be read one by one", () => {
  const { game, match, seen } = startGame();
  const page = openPage();
  const Tile = memo(({ board }: { board: typeof match.board }) => board.tile(1));
  const { element } = page.show(createElement(() => createElement(Tile, { board: useField(seen.match, "board") })));
  const boards = page.watch(() => useField(seen.match, "board"));
  const titles = page.watch(() => useField(seen.match.board, "title"));
  match.score++;
  page.play(game);
  match.board.paint(1, 7);
  page.play(game);
  expect([element.textContent, boards.length, titles]).toEqual(["7", 2, [""]]);
  match.board.title = "Desert";
  page.play(game);
  expect(titles).toEqual(["", "Desert"]);
});

test("an interpolated field changes with the ticks, and its view with the frames", () => {
  const { game, client, rival, seen } = startGame({ frameRate: 47 });
  const page = openPage();
  const fields = page.watch(() => useField(seen.rival, "x"));
  const views = page.watch(() => useWorld(client, () => client.view(seen.rival), { everyFrame: true }));
  for (let i = 0; i < 10; i++) {
    rival.x += 10;
    page.play(game, 1);
  }
  page.play(game);
  expect(fields.filter((x) => x % 10 !== 0)).toEqual([]);
  expect(views.some(({ x }) => x % 10 !== 0)).toBe(true);
  expect([views[0], views.at(-1)]).toEqual([{ x: 0 }, { x: 100 }]);
  const { length } = views;
  page.play(game);
  expect(views).toHaveLength(length);
});

test("what no change would be announced for is refused, with the cure", () => {
  const { hero, seen } = startGame();
  const render = (useValue: () => unknown) => () => renderToString(createElement(() => (useValue(), null)));
  expect(render(() => useField(seen.hero, "note"))).toThrow("Hero.note is neither a @sync field nor a getter. Mark it");
  expect(render(() => useField(hero, "health"))).toThrow(`the server's Hero ${hero.id}, and follows only clients`);
  expect(render(() => useField(new Hero(), "health"))).toThrow("This Hero is not in a world");
  expect(render(() => useField(seen.hero.skills as never, "leaves"))).toThrow("give useField the entity and its field");
});
