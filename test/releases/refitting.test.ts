// A bridged client and a replay follow the same rules, so each scene is shown to both.
import type { Client, Server } from "netgen";
import { play, record } from "netgen/recording";
import { bridge } from "netgen/releases";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import * as first from "../fixtures/refit-1/generated/index.js";
import * as v1 from "../fixtures/refit-1/schema/index.js";
import * as second from "../fixtures/refit-2/generated/index.js";
import * as v2 from "../fixtures/refit-2/schema/index.js";

type Scene = (server: Server, pause: () => void) => void;

function bridged(scene: Scene, listen = (_: Client) => {}) {
  const game = createTestGame(first.protocol, { release: 1, oldestRelease: 1 });
  const { client } = game.connect({ protocol: second.protocol, release: 2, bridge });
  listen(client);
  scene(game.server, () => game.settle());
  game.settle();
  return { client, dropped: client.dropped.filter((path) => !path.startsWith("Command.")) };
}

function replayed(scene: Scene, listen = (_: Client) => {}) {
  const game = createTestGame(first.protocol);
  const pieces: Uint8Array[] = [];
  const recording = record(game.server, { write: (bytes) => pieces.push(bytes) });
  scene(game.server, () => game.step(3));
  game.step(3);
  recording.stop();
  let nowMs = 0;
  const client: Client = second.createClient({ clock: { now: () => nowMs } });
  listen(client);
  const { dropped } = play(client, Buffer.concat(pieces));
  for (; nowMs < 1000; nowMs += 16) client.update();
  return { client, dropped };
}

function writeLetter(server: Server, pause: () => void) {
  const letter = server.spawn(v1.Letter);
  pause();
  letter.stamp = { kind: "round", radius: 9 };
  letter.other = { kind: "square", side: 9 };
  letter.made.stamp = { ...letter.other };
  letter.cover!.width = 9;
  letter.pair = [9];
}

const LETTER = {
  stamp: { kind: "round", radius: 9, ink: 2 },
  made: { stamp: { kind: "square", side: 9, glue: 3 } },
  other: { kind: "square", side: 9, glue: 0 },
  seal: { wax: 1, rings: 5 },
  sheet: { width: 1, depth: 6 },
  cover: { width: 9, depth: 5 },
  pair: [9, 7],
};

describe.each([bridged, replayed].map((show) => [show.name, show] as const))("%s", (_, show) => {
  test("a missing field has what its initializer makes", () => {
    const { client } = show((server) => [server.spawn(v1.Hero), server.spawn(v1.Hero)]);
    const [hero, other] = client.entities(v2.Hero);
    expect(hero).toMatchObject({ lives: 2, chest: { items: ["rope"], slots: 8, belt: { worn: true, holes: 5 } } });
    expect([...hero!.titles]).toEqual(["novice"]);
    expect(hero!.chest).not.toBe(other!.chest);
  });

  test("so has a missing part of a field", () => {
    const { client } = show((server, pause) => {
      const hero = server.spawn(v1.Hero);
      pause();
      hero.bag.items.push("map");
    });
    const { bag, pouch } = client.entities(v2.Hero)[0]!;
    expect(bag).toEqual({ items: ["map"], slots: 8, belt: { worn: false, holes: 5 } });
    expect(pouch).toEqual({ items: [], slots: 2 });
  });

  test("so has a missing part of a variant, if the initializer makes that variant", () => {
    const { client } = show(writeLetter);
    expect(client.entities(v2.Letter)[0]).toMatchObject(LETTER);
  });

  test("so has a member that an object has beside the axes of a quaternion", () => {
    const { client } = show((server) => server.spawn(v1.Letter));
    expect(client.entities(v2.Letter)[0]!.tilt).toEqual({ x: 0, y: 0, z: 0, w: 1, scale: 8 });
  });

  test("so has a missing member of a struct, wherever that travels", () => {
    const gifts: unknown[] = [];
    const charm = Object.assign(new v1.Charm(), { power: 9 });
    const { client } = show(
      (server, pause) => {
        const hero = server.spawn(v1.Hero);
        pause();
        hero.charms.push(charm);
        hero.spares.push(charm);
        hero.gift(charm);
      },
      (client) => client.onRpc(v2.Hero, "gift", (_, gift) => gifts.push(gift)),
    );
    const { charms, spares } = client.entities(v2.Hero)[0]!;
    expect([...charms, ...spares, ...gifts]).toEqual(Array(3).fill({ power: 9, runes: ["fehu", "fehu"] }));
  });

  test("a key that would be clamped is left out and listed", () => {
    const { client, dropped } = show((server, pause) => {
      const atlas = server.spawn(v1.Atlas);
      for (const key of [255, 300]) {
        for (const map of [atlas.wideMap, atlas.plainWide]) map.set(key, `${key}`);
        atlas.wideSet.add(key + 45);
        atlas.mixed.add(key + 45).add("any");
        pause();
      }
    });
    const { wideMap, plainWide, wideSet, mixed } = client.entities(v2.Atlas)[0]!;
    expect([[...wideMap], [...plainWide]]).toEqual([[[255, "255"]], [[255, "255"]]]);
    expect([[...wideSet], [...mixed]]).toEqual([[], ["any"]]);
    expect(dropped).toEqual(["Atlas.mixed[]", "Atlas.plainWide[]", "Atlas.wideMap[]", "Atlas.wideSet[]"]);
  });

  test.each([[[1, 1.2, 2.2, 2.4]], [[1.2, 1, 2.2, 2.4]]])(
    "of the keys %o, one that is rounded gives way to another",
    (keys) => {
      const { client, dropped } = show((server, pause) => {
        const atlas = server.spawn(v1.Atlas);
        for (const key of keys) {
          for (const map of [atlas.fineMap, atlas.plainFine]) map.set(key, `${key}`);
          atlas.fineSet.add(key);
          pause();
        }
      });
      const { fineMap, plainFine, fineSet } = client.entities(v2.Atlas)[0]!;
      for (const map of [fineMap, plainFine]) expect(Object.fromEntries(map)).toEqual({ 1: "1", 2: "2.2" });
      expect([...fineSet]).toEqual([1, 2]);
      expect(dropped).toEqual(["Atlas.fineMap[]", "Atlas.fineSet[]", "Atlas.plainFine[]"]);
    },
  );

  test("a key that gave way comes back when the other goes", () => {
    const { client } = show((server, pause) => {
      const { fineMap } = server.spawn(v1.Atlas);
      fineMap.set(1, "whole").set(1.2, "rounded");
      pause();
      fineMap.delete(1);
    });
    expect([...client.entities(v2.Atlas)[0]!.fineMap]).toEqual([[1, "rounded"]]);
  });

  test("keys that are far apart in a long map do not merge", () => {
    const { client, dropped } = show((server) => {
      const { plainFine } = server.spawn(v1.Atlas);
      for (let key = 0; key < 3000; key++) plainFine.set(key, "whole");
      plainFine.set(0.2, "rounded");
    });
    const { plainFine } = client.entities(v2.Atlas)[0]!;
    expect([plainFine.size, plainFine.get(0), dropped]).toEqual([3000, "whole", ["Atlas.plainFine[]"]]);
  });

  test("nor do two members of an enum that have become one", () => {
    const { client, dropped } = show((server) => {
      server.spawn(v1.Atlas).metals.set(v1.Metal.Tin, "tin").set(v1.Metal.Pewter, "pewter");
    });
    expect([[...client.entities(v2.Atlas)[0]!.metals], dropped]).toEqual([[[v2.Metal.Tin, "tin"]], ["Atlas.metals[]"]]);
  });

  test.each([1, 3000])("of two pairs with one key, %i apart, a map takes the last and lists the other", (gap) => {
    const { client, dropped } = show((server) => {
      const { pairs } = server.spawn(v1.Atlas);
      for (let key = 0; key < gap; key++) pairs.push([key, "first"]);
      pairs.push([0, "last"]);
    });
    const { pairs } = client.entities(v2.Atlas)[0]!;
    expect([pairs.size, pairs.get(0), dropped]).toEqual([gap, "last", ["Atlas.pairs[]"]]);
  });

  test("NaN in a field that has become an integer reads the field's default", () => {
    const { client } = show((server) => (server.spawn(v1.Atlas).scale = NaN));
    expect(client.entities(v2.Atlas)[0]!.scale).toBe(5);
  });

  test("a record's key that spells a number is that number", () => {
    const { client, dropped } = show((server) => (server.spawn(v1.Atlas).numbered = { 7: "seven" }));
    expect([client.entities(v2.Atlas)[0]!.numbered, dropped]).toEqual([{ 7: "seven" }, []]);
  });
});

test("a save takes the missing parts of a variant from the initializer too, and leaves its objects alone", () => {
  const [old, next] = [first, second].map(({ protocol }) => createTestGame(protocol));
  writeLetter(old.server, () => old.step());
  loadWorld(next.server, saveWorld(old.server));
  expect(next.server.entities(v2.Letter)[0]).toMatchObject(LETTER);
  expect(next.server.entities(v2.Letter)[0].cover).not.toBe(v2.FOLIO);
});

test("the parts that a save takes from a constant are the entity's own", () => {
  const [old, next] = [first, second].map(({ protocol }) => createTestGame(protocol));
  Object.assign(old.server.spawn(v1.Shelf), { album: new v1.Album(), spare: { text: "" }, slot: [0] });
  loadWorld(next.server, saveWorld(old.server));
  const { album, label, spare, slot } = next.server.entities(v2.Shelf)[0] as v2.Shelf;
  expect({ album, label, spare, slot }).toStrictEqual({ ...v2.BLANKS, spare: v2.BLANKS.label });
  const before = structuredClone(v2.BLANKS);
  album!.size.depth++;
  for (const list of [album!.pages, label.marks.get("a")!, spare!.marks.get("a")!, slot![1], label.dots]) list[0]!++;
  expect(structuredClone(v2.BLANKS)).toEqual(before);
});

test("a value with no place reads what the field's initializer makes", () => {
  const { client } = bridged((server) => (server.spawn(v1.Hero).mood = "bored"));
  expect(client.entities(v2.Hero)[0]!.mood).toBe("cross");
});

test("an input field that the client lacks has what the server's initializer makes", () => {
  const game = createTestGame(second.protocol, { release: 2, oldestRelease: 1 });
  const { client, player } = game.connect({ protocol: first.protocol, release: 1, bridge });
  const pad = game.server.spawnController(v2.Pad, player, game.server.spawn(v2.Hero));
  game.settle();
  client.controller(v1.Pad)!.pendingInput.run = true;
  game.step(30);
  expect(pad.currentInput).toEqual({ run: true, pace: 3, gear: [4, 4] });
});

test("what an argument lacks inside a struct's member comes from that member's constant initializer", async () => {
  const game = createTestGame(second.protocol, { release: 2, oldestRelease: 1 });
  const { client } = game.connect({ protocol: first.protocol, release: 1, bridge });
  const post = game.server.spawn(v2.Post);
  game.settle();
  const parcel = Object.assign(new v1.Parcel(), { seal: { wax: 2 }, spare: { wax: 3 } });
  await game.until(client.entities(v1.Post)[0]!.send(parcel, [parcel]));
  const expected = {
    seal: { wax: 2, rings: 7 },
    spare: { wax: 3, rings: 8 },
    stamp: { kind: "round", radius: 1, ink: 6 },
    size: { width: 1, depth: 9 },
    // Its initializer is a call, so the struct's own default counts.
    box: { size: { width: 1, depth: 4 } },
  };
  expect(post.received).toEqual([expected, expected]);
});
