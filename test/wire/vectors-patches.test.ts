/** Runs the `patches` section of docs/wire-vectors.json against a real server's edits, and a real client's collections. */
import { createTestGame } from "netgen/testing";
import { expect, test, vi } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { replicationOf } from "../../runtime/world/collection-port.js";
import { protocol } from "../fixtures/patch-vectors/generated/index.js";
import { Crate, Shelf } from "../fixtures/patch-vectors/schema/index.js";
import { copyIn } from "../game.js";
import { bytesOf, hexOf, vectors } from "./vectors.js";

type Vector = typeof vectors;
const { cases, refused } = vectors.patches;

const listOf = ({ length = 0, ...items }: Vector = {}) => Array.from({ length }, (_, n) => items[n] ?? 0);

function fill(crate: Crate, { label = "", bytes, stops }: Vector, shelf: Shelf) {
  return Object.assign(crate, {
    label,
    bytes: Uint8Array.from(listOf(bytes)),
    stops: listOf(stops).map((id) => (id === shelf.id ? shelf : null)),
  });
}

function start({ collection, before }: Vector) {
  const game = createTestGame(protocol);
  const shelf = game.server.spawn(Shelf);
  shelf.list.push(fill(new Crate(), before, shelf));
  shelf.map.set(0, fill(new Crate(), before, shelf));
  const { client } = game.connect();
  game.settle();
  const copy = copyIn(client, shelf)!;
  return { game, shelf, copy, inside: replicationOf(copy[collection as "list" | "map"])! };
}

test.each<Vector>(cases)("a server writes $name", (vector) => {
  const { game, shelf, inside } = start(vector);
  const edits: string[] = [];
  vi.spyOn(inside, "receive").mockImplementation(
    (input) =>
      void edits.push(
        hexOf(
          Uint8Array.from({ length: Math.ceil(input.bitsLeft / 8) }, () => input.readBits(Math.min(8, input.bitsLeft))),
        ),
      ),
  );
  shelf[vector.collection as "list" | "map"].edit(0, (crate) => fill(crate, vector.after, shelf));
  game.step(5);
  expect(edits).toEqual([vector.hex]);
});

test.each<Vector>(cases)("a client reads $name", (vector) => {
  const { copy, inside } = start(vector);
  inside.receive(BitReader.fromBytes(bytesOf(vector.hex)));
  expect(copy[vector.collection as "list" | "map"].get(0)).toEqual(fill(new Crate(), vector.after, copy));
});

test.each<Vector>(refused)("a client refuses $name", (vector) => {
  const { inside } = start(vector);
  expect(() => inside.receive(BitReader.fromBytes(bytesOf(vector.hex)))).toThrow(WireError);
});
