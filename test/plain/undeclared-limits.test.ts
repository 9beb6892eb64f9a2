import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { protocol } from "../fixtures/unbounded/generated/index.js";
import { type Json, Level, type Link, type Load, Note, Pad } from "../fixtures/unbounded/schema/level.js";
import { warningsOf } from "../game.js";

const LONG = 5000;
const text = "é".repeat(LONG);
const numbers = Array.from({ length: LONG }, (_, n) => n);
const bytes = Uint8Array.from(numbers);
const note = Object.assign(new Note(), { text });
const load = (): Load => ({
  text,
  bytes,
  numbers: [...numbers],
  floats: Float32Array.from(numbers),
  record: Object.fromEntries(numbers.map((n) => [`key${n}`, 1])),
  map: new Map(numbers.map((n) => [n, 2])),
  set: new Set(numbers),
});
/** `toEqual` takes quadratic time over a Map or a Set. */
const print = (value: unknown) =>
  JSON.stringify(value, (_key, part) => (part instanceof Map || part instanceof Set ? [...part] : part));
const chainOf = (length: number) => Array.from({ length }).reduce<Link | null>((next) => ({ next }), null)!;

function start() {
  const game = createTestGame(protocol);
  const problems: string[] = [];
  game.server.on("warning", (warning) => problems.push(warning));
  game.server.on("error", ({ message }) => problems.push(message));
  const level = game.server.spawn(Level);
  const { client, player } = game.connect();
  return { game, problems, level, client, player, seen: client.entities(Level)[0]! };
}

test("long values arrive whole in fields, collections, arguments and replies", async () => {
  const { game, problems, level, seen } = start();
  Object.assign(level, { text, bytes, load: load() });
  level.notes.set(text, note);
  const marks = Array<"x">(LONG).fill("x");
  level.tell(text, bytes, numbers, marks, load());
  game.step(10);
  level.load!.numbers.push(7);
  game.step(10);
  for (const copy of [seen, game.connect().client.entities(Level)[0]!]) {
    expect(print([copy.text, copy.bytes, copy.load, [...copy.notes]])).toBe(
      print([text, bytes, level.load, [[text, note]]]),
    );
  }
  expect(print(seen.heard)).toBe(print([text, bytes, numbers, marks, load()]));
  expect(print(await game.until(seen.fetch()))).toBe(print([note, level.load]));
  expect(problems).toEqual([]);
});

test("a limit that the game has declared still holds", () => {
  const { game, problems, level, seen } = start();
  level.short = "too long";
  game.step(10);
  expect([seen.short, problems]).toEqual(["too ", [expect.stringContaining("Level.short must be at most 4 bytes")]]);
});

test("data of 512 levels arrives whole, and so does a change at its end", () => {
  const { game, problems, level, seen } = start();
  const innermost = [1];
  level.chain = chainOf(512);
  level.json = Array.from({ length: 511 }).reduce<Json>((inner, _, n) => (n % 9 ? { inner } : [inner]), innermost);
  level.show(chainOf(512));
  game.step(10);
  innermost.push(2);
  game.step(10);
  expect(problems).toEqual([]);
  expect(print([seen.chain, seen.json, seen.heard])).toBe(print([level.chain, level.json, [level.chain]]));
});

test("deeper data is an error, and no part of it is sent", () => {
  const { game, problems, level, seen } = start();
  const cause = "is more than 512 levels deep";
  expect(() => level.show(chainOf(513))).toThrow(cause);
  level.chain = chainOf(513);
  game.step(10);
  expect([print([seen.chain, seen.heard]), problems[0]]).toEqual(["[null,[]]", expect.stringContaining(cause)]);
});

const TOO_MUCH: [string, Parameters<Level["post"]>][] = [
  ["Note.text must be at most 4096 bytes", [note]],
  ["must be at most 4096 items", [undefined, Array(4097).fill(0)]],
  ["must be at most 4096 items", [undefined, undefined, new Set(numbers.map((n) => n / LONG))]],
  ["must be at most 64 levels deep", [undefined, undefined, undefined, chainOf(200)]],
];

test.each(TOO_MUCH)("what a client sends stays bounded: %s", async (cause, args) => {
  const { game, seen } = start();
  await expect(game.until(seen.post(...args))).rejects.toThrow(cause);

  const { requests } = protocol.entities.find(({ name }) => name === "Level")!;
  const codec = requests.find(({ name }) => name === "post")!.args;
  const forged = new BitWriter();
  codec.write(forged, args, SILENT_GUARD);
  const input = Object.assign(BitReader.fromPayload(forged), { untrusted: true });
  expect(() => codec.read(input, { resolve: () => null, require: () => null })).toThrow(WireError);
});

test("a client may send more where the game has declared it", async () => {
  const { game, seen } = start();
  await expect(game.until(seen.upload(text))).resolves.toBeUndefined();
});

test("an input is cut at 4,096, with a warning", () => {
  const { game, client, player } = start();
  const warnings = warningsOf(client);
  const pad = game.server.spawnController(Pad, player, null as never);
  game.step(10);
  client.controller(Pad)!.pendingInput.chat = "x".repeat(LONG);
  game.step(10);
  expect(pad.currentInput.chat).toHaveLength(4096);
  expect(warnings).toEqual([expect.stringContaining("Keys.chat must be at most 4096 bytes")]);
});
