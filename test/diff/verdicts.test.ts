// The oracle is the game itself: each verdict is checked against a real load, a real replay and a real bridged client.
import { play, record } from "netgen/recording";
import { bridge } from "netgen/releases";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { diffReleases } from "../../generator/diff/report.js";
import * as code1 from "../fixtures/diff-1/generated/index.js";
import * as classes1 from "../fixtures/diff-1/schema/index.js";
import * as code2 from "../fixtures/diff-2/generated/index.js";
import * as classes2 from "../fixtures/diff-2/schema/index.js";
import * as game1 from "../fixtures/release-1/generated/index.js";
import * as game2 from "../fixtures/release-2/generated/index.js";
import { releaseOf } from "./schemas.js";

const cards = (suits, faces) => [[...suits].flatMap((suit) => [...faces].map((face) => ({ suit, face })))];
const sword = { kind: "sword", edge: 255 };

/** For each class, what the game does with it in each release. A function acts, and anything else goes into `it`. */
const USES = {
  Widened: [[255], [65535]],
  Grown: [[1], [1]],
  Renamed: [[() => {}], [() => {}]],
  Forgetful: [[() => {}], [() => {}]],
  Retyped: [[7], ["seven"]],
  Nullable: [[1], [1, null]],
  Long: [[-32768], [2n ** 62n]],
  Text: [["four"], ["more than four"]],
  Literal: [["cross"], ["cross", "afraid"]],
  Reworded: [["cross"], ["angry"]],
  Ranked: [[1], [1, 2]],
  Bag: [
    [[sword, { kind: "potion", heal: 255 }]],
    [[sword, { kind: "axe" }, { kind: "potion", heal: 999, fizz: true }]],
  ],
  Cards: [cards("bc", "yz"), cards("abc", "xyz")],
  Listed: [[[255]], [({ it }) => it.push(65535)]],
  Keyed: [[{ a: 1 }], [new Map([["a", null]])]],
  Tally: [[{ word: 1 }], [{ 7: 1 }]],
  Pair: [[[1, 2]], [[1, 2, 3]]],
  Typed: [[Int8Array.of(-128)], [Int16Array.of(-32768)]],
  Tree: [[{ twigs: [{ twigs: [] }] }], [{ age: 1, twigs: [{ age: 2, twigs: [] }] }]],
  Friend: [
    [(friend) => (friend.it = friend.world.spawn(classes1.Widened))],
    [(friend) => (friend.it = friend.world.spawn(classes2.Long))],
  ],
  Linked: [[true], [null, (linked) => (linked.it = linked.world.spawn(classes2.Widened))]],
  Timed: [[1], [({ it }) => it.start(5)]],
  Secret: [[1], ["one"]],
  Caller: [[(caller) => caller.say("cross")], [(c) => c.say("cross", 1), (c) => c.say("afraid", 1), (c) => c.wave()]],
  Shop: [[() => {}], [() => {}]],
};

const SIDES = [
  { index: 0, code: code1, classes: classes1, release: releaseOf("diff-1") },
  { index: 1, code: code2, classes: classes2, release: releaseOf("diff-2") },
];

function use(game, { index, classes }, name) {
  for (const value of USES[name][index]) {
    const entity = game.server.spawn(classes[name]);
    game.step(2);
    if (typeof value === "function") value(entity);
    else entity.it = value;
  }
  game.step(10);
}

function pathsOf(findings, verdicts, name = "") {
  const found = findings.filter(({ verdict, path }) => verdicts.includes(verdict) && `${path}.`.startsWith(name));
  return [...new Set(found.map(({ path }) => path))].sort();
}

/** Follows the cure of each refusal, until the save loads. */
function load(save, protocol) {
  for (const forget = []; ;) {
    try {
      return {
        refused: forget.toSorted(),
        dropped: loadWorld(createTestGame(protocol).server, save, { forget }).dropped,
      };
    } catch (error) {
      const path = /forget: \["(.*)"\]/.exec(error.message)?.[1];
      if (!path || forget.includes(path)) throw error;
      forget.push(path);
    }
  }
}

function recordingOf(game, act) {
  const chunks = [];
  const recording = record(game.server, { write: (bytes) => void chunks.push(bytes.slice()) });
  act();
  recording.stop();
  return Buffer.concat(chunks);
}

describe.each([
  ["an upgrade", SIDES[0], SIDES[1]],
  ["the opposite change", SIDES[1], SIDES[0]],
])("in %s", (_, old, present) => {
  const report = diffReleases(old.release, present.release);
  const names = Object.keys(USES);

  function join() {
    const game = createTestGame(present.code.protocol, { release: 2, oldestRelease: 1 });
    return { game, ...game.connect({ protocol: old.code.protocol, release: 1, bridge }) };
  }

  test.each(names)("a save of %s loads as the diff says", (name) => {
    const game = createTestGame(old.code.protocol);
    use(game, old, name);
    const { refused, dropped } = load(saveWorld(game.server), present.code.protocol);
    expect(pathsOf(report.saves, ["refused"], `${name}.`)).toEqual(refused);
    expect(pathsOf(report.saves, ["dropped"], `${name}.`)).toEqual(dropped.toSorted());
  });

  test.each(names)("a recording of %s plays as the diff says", (name) => {
    const game = createTestGame(old.code.protocol);
    const file = recordingOf(game, () => use(game, old, name));
    const watch = () => play(present.code.createClient({ clock: { now: () => 0 } }), file).dropped;
    const refused = pathsOf(report.recordings, ["refused"], `${name}.`);
    if (refused.length === 0) return expect(watch()).toEqual(pathsOf(report.recordings, ["dropped"], `${name}.`));
    let message = "It plays.";
    try {
      watch();
    } catch (error) {
      message = error.message.replace(/#\d+/, "").replace(/\[[^\]]+\]/g, "[]");
    }
    expect(refused).toContain(/does not fit this schema: (\S+)/.exec(message)?.[1]);
  });

  test.each(["Widened", "Text", "Listed"])("a replay of %s is clamped if the diff says so", (name) => {
    const game = createTestGame(old.code.protocol);
    const file = recordingOf(game, () => use(game, old, name));
    let now = 0;
    const client = present.code.createClient({ clock: { now: () => now } });
    play(client, file);
    for (; now < 2000; now += 50) client.update();
    const valueIn = (world, { classes }) =>
      [world.entities(classes[name])[0].it].flatMap((it) => (typeof it === "object" ? [...it] : it)).join();
    const isClamped = pathsOf(report.recordings, ["clamped"], `${name}.`).length > 0;
    expect(valueIn(client, present) !== valueIn(game.server, old)).toBe(isClamped);
  });

  test.each(names.filter((name) => name !== "Shop"))("an old client drops of %s what the diff says", (name) => {
    const { game, client } = join();
    use(game, present, name);
    const dropped = client.dropped.filter((path) => path.startsWith(`${name}.`));
    expect([client.status, pathsOf(report.clients, ["dropped", "clamped", "refused"], `${name}.`)]).toEqual([
      "connected",
      dropped,
    ]);
  });

  test("an old client's requests are refused where the diff says", async () => {
    const { game, client, player } = join();
    game.server.setOwner(game.server.spawn(present.classes.Shop), player);
    game.settle();
    const [shop] = client.entities(old.classes.Shop);
    const calls =
      old.index === 0
        ? { "Shop.buy.count": shop.buy(255) }
        : { "Shop.buy.count": shop.buy(256), "Shop.sell": shop.sell() };
    const outcomes = Object.entries(calls).map(([path, call]) =>
      call.then(
        () => [],
        ({ code }) => (code === "refused" ? [path] : [code]),
      ),
    );
    for (let tick = 0; tick < 20; tick++) await new Promise(setImmediate).then(() => game.step());
    expect(pathsOf(report.clients, ["refused"])).toEqual((await Promise.all(outcomes)).flat());
  });

  test("with forget for each refusal, no save is refused", () => {
    const forget = pathsOf(report.saves, ["refused"]);
    const after = diffReleases(old.release, present.release, { forget, only: ["saves"] });
    expect([report.ok, after.ok, after.clients]).toEqual([false, true, undefined]);
    expect(pathsOf(after.saves, ["dropped"])).toEqual(expect.arrayContaining(forget));
  });
});

describe.each([
  ["release-1", "release-2", game1, game2],
  ["release-2", "release-1", game2, game1],
])("a whole game from %s to %s", (from, to, old, present) => {
  const report = diffReleases(releaseOf(from), releaseOf(to));
  const spawnAll = ({ server }, { entities }) => {
    for (const type of entities) if (!type.input) server.spawn(type.class);
  };

  test("its client drops nothing that the diff leaves out", () => {
    const game = createTestGame(present.protocol, { release: 2, oldestRelease: 1 });
    const { client } = game.connect({ protocol: old.protocol, release: 1, bridge });
    spawnAll(game, present.protocol);
    game.step(10);
    expect(client.dropped.length).toBeGreaterThan(5);
    expect(pathsOf(report.clients, ["dropped", "clamped", "refused"])).toEqual(
      expect.arrayContaining([...client.dropped]),
    );
  });

  test("its save is refused for nothing that the diff leaves out", () => {
    const game = createTestGame(old.protocol);
    spawnAll(game, old.protocol);
    const { refused } = load(saveWorld(game.server), present.protocol);
    expect(refused.length).toBeGreaterThan(1);
    expect(pathsOf(report.saves, ["refused"])).toEqual(expect.arrayContaining(refused));
  });
});

test("a key that would be clamped is dropped, for a replay as for a client", () => {
  const [wide, narrow] = [releaseOf("refit-1"), releaseOf("refit-2")];
  const paths = ["Atlas.mixed[]", "Atlas.plainWide[]", "Atlas.wideMap[]", "Atlas.wideSet[]"];
  for (const findings of [diffReleases(wide, narrow).recordings, diffReleases(narrow, wide).clients]) {
    expect(pathsOf(findings, ["dropped"])).toEqual(expect.arrayContaining(paths));
    // The one narrowed number that is no key.
    expect(pathsOf(findings, ["clamped"])).toEqual(["Atlas.scale"]);
  }
});

test("a value that reads null in the place of a reference is dropped, and not clamped", () => {
  const [plain, linked] = SIDES.map(({ release }) => release);
  const verdictsOf = (findings) => findings.filter(({ path }) => path === "Linked.it").map(({ verdict }) => verdict);
  expect(verdictsOf(diffReleases(linked, plain).clients)).toEqual(["dropped"]);
  expect(verdictsOf(diffReleases(plain, linked).recordings)).toEqual(["refused"]);
});
