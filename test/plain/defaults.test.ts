import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { descriptionIn, generatedFolder } from "../codegen/generated-files.js";
import { protocol } from "../fixtures/initials/generated/index.js";
import { Bow, Gun, Scout } from "../fixtures/initials/schema/index.js";

test("plain data that is hidden again reads its initializer, also one with new, a bigint or undefined", () => {
  const game = createTestGame(protocol);
  const { client, player } = game.connect();
  const scout = game.server.spawn(Scout);
  Object.assign(scout, { mood: { kind: "calm" }, weapons: [], prices: new Map(), ranges: [], dice: [6] });
  scout.heights = new Int16Array(0);
  scout.diary.seen.clear();
  game.server.setOwner(scout, player);
  game.settle();
  const seen = client.entities(Scout)[0]!;
  expect([seen.mood, seen.weapons, seen.dice]).toEqual([{ kind: "calm" }, [], [6]]);

  game.server.setOwner(scout, null);
  game.settle();

  expect(seen.mood).toEqual({ kind: "angry", at: 5n });
  expect(seen.diary).toEqual({ seen: new Set(["wolf"]) });
  expect(seen.weapons).toStrictEqual([new Gun(), new Bow()]);
  expect(seen.prices).toEqual(new Map([["rope", 3]]));
  expect(seen.heights).toEqual(new Int16Array([-1, 7]));
  expect(seen.ranges).toEqual([Infinity, undefined, 2]);
  // A call is not constant.
  expect(seen.dice).toEqual([]);
});

test("the description of an initializer holds no member that is not sent", () => {
  expect(JSON.stringify(descriptionIn(generatedFolder("initials")))).not.toContain("never sent");
});
