import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { protocol } from "../fixtures/unbounded/generated/index.js";
import { Blank, Fighter, Pad, Size } from "../fixtures/unbounded/schema/level.js";
import { warningsOf } from "../game.js";

const ZEROS = {
  x: 0,
  y: 0,
  side: "north",
  ready: false,
  name: "",
  big: 0n,
  image: new Uint8Array(0),
  target: null,
  rival: null,
  items: [],
  later: 0,
};
const NOTHING = Object.fromEntries(Object.keys(ZEROS).map((name) => [name, undefined]));
const fieldsOf = (blank: Blank) => Object.fromEntries(Object.keys(ZEROS).map((key) => [key, Reflect.get(blank, key)]));

function start(isOwned = false) {
  const game = createTestGame(protocol);
  const warnings = warningsOf(game.server);
  const blank = game.server.spawn(Blank);
  const { client, player } = game.connect({ latencyMs: 50 });
  const pad = isOwned ? game.server.spawnController(Pad, player, blank) : null;
  game.step(30);
  return { game, warnings, blank, pad, client, seen: client.entities(Blank)[0]! };
}

test.each([false, true])("a field is undefined until it is set, and a zero is a value (owned: %s)", (isOwned) => {
  const { game, warnings, blank, client, seen } = start(isOwned);
  expect(fieldsOf(seen)).toEqual(NOTHING);
  for (const values of [ZEROS, NOTHING]) {
    Object.assign(blank, values);
    game.step(30);
    expect(fieldsOf(seen)).toEqual(values);
    expect(game.differences(client)).toEqual([]);
  }
  expect(warnings).toEqual([]);
});

test("an unset member stays unset in structs, syncables, containers, collections, arguments and replies", async () => {
  const { game, warnings, blank, seen } = start();
  const half = () => Object.assign(new Fighter(), { score: 3 });
  blank.fighter.score = 3;
  blank.rival = half();
  blank.fighters.set("a", half());
  blank.queue.push(half());
  blank.introduce(half());
  blank.sizes.push(new Size());
  game.step(30);
  const fighters = [seen.fighter, seen.rival!, seen.fighters.get("a")!, seen.queue.at(0)!, seen.heard[0]!];
  expect(fighters.map(({ side, score }) => [side, score])).toEqual(Array(5).fill([undefined, 3]));
  const { side } = await game.until(seen.enlist());
  expect([side, seen.purse.coins, seen.size.width, seen.sizes[0]!.width]).toEqual(Array(4).fill(undefined));
  expect(warnings).toEqual([]);
});

test("a hidden field reads zero, whether or not it is set", () => {
  const { game, blank, seen } = start();
  expect(seen.ammo).toBe(0);
  blank.ammo = 5;
  game.step(30);
  expect(seen.ammo).toBe(0);
});

test("a field with no initializer is still interpolated", () => {
  const { game, blank, client, seen } = start();
  blank.x = 10;
  game.step(30);
  expect(client.view(seen).x).toBe(10);
});

test("a request cannot bring an unset member to a handler", async () => {
  const { game, seen } = start();
  const { args: codec } = protocol.entities.find(({ name }) => name === "Blank")!.requests[0]!;
  for (const args of [[new Fighter()], [undefined, new Set([new Fighter()])]] as Parameters<Blank["enlist"]>[]) {
    await expect(game.until(seen.enlist(...args))).rejects.toThrow(/side must be/);
    const forged = new BitWriter();
    codec.write(forged, args, SILENT_GUARD);
    const input = Object.assign(BitReader.fromPayload(forged), { untrusted: true });
    expect(() => codec.read(input, { resolve: () => null, require: () => null })).toThrow("a member is not set");
  }
});

test("an input's unset members reach the server as zeros", () => {
  const { game, client, pad } = start(true);
  client.on("warning", () => {});
  Object.assign(client.controller(Pad)!.pendingInput, { speed: undefined, team: [new Fighter()] });
  game.step(30);
  const zero = { side: "north", score: 0 };
  expect(pad!.currentInput).toMatchObject({ speed: 0, fighter: zero, team: [zero] });
});
