/** A few of the pairs of releases that `npm run fuzz` plays, and proof that they notice a bridge that is wrong. */
import type { Live } from "netgen/codegen/v2";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { Traffic } from "../../generator/diff/traffic.js";
import { BridgedCollections } from "../../runtime/releases/bridged-collections.js";
import { BridgedKind } from "../../runtime/releases/bridged-kind.js";
import { Fitter } from "../../runtime/releases/fitter.js";
import { Regrid } from "../../runtime/releases/regrid.js";
import { Rewinder } from "../../runtime/world/simulation/rewind.js";
import { Counts } from "../model/counts.js";
import { playAcross } from "./random/play.js";
import { type ReleasePair, randomReleases } from "./random/releases.js";

const { pair, convert } = Fitter.prototype;
const [{ move }, { run }] = [Regrid.prototype, Rewinder.prototype];
let pairs: ReleasePair[];

async function playAll(counts = new Counts()) {
  for (const each of pairs) await playAcross(each, counts);
}

beforeAll(async () => void (pairs = await randomReleases([1, 2, 3])));
afterEach(() => void vi.restoreAllMocks());

test("clients of two random releases play on each other's servers as the manual says", async () => {
  const counts = new Counts();
  await playAll(counts);
  for (const what of [
    "field",
    "arguments of an RPC",
    "input",
    "tap",
    "outcome of a request",
    "prediction",
    "predicted spawn",
    "rewind on the server",
    "rewind on the client",
  ]) {
    expect(counts.of(`checked: ${what}`), what).toBeGreaterThan(5);
  }
  for (const what of [
    "met: an entity that waits",
    "met: an entity that is too far",
    "checked in the diff: a refused request",
  ])
    expect(counts.of(what), what).toBeGreaterThan(0);
});

const SABOTAGES = {
  "ignores was": () =>
    vi.spyOn(Fitter.prototype, "pair").mockImplementation(function (from, to, holder) {
      return pair
        .call(this, from, to, holder)
        .map((source, index) => (source?.name === to[index].name ? source : undefined));
    }),
  "lists nothing that it lacks": () =>
    vi.spyOn(Fitter.prototype, "pair").mockImplementation(function (...args) {
      return pair.apply(Object.create(this, { drop: { value: () => {} } }), args);
    }),
  "lists no value": () =>
    vi.spyOn(Fitter.prototype, "convert").mockImplementation(function (...args) {
      return convert.apply(Object.assign(Object.create(this), { drop: () => {}, notes: [] }), args);
    }),
  "lists values that fit": () =>
    vi.spyOn(Fitter.prototype, "convert").mockImplementation(function (...args) {
      this.drop(args[0].path);
      return convert.apply(this, args);
    }),
  "gives an owner no exact values": () => vi.spyOn(BridgedKind.prototype, "fitExact").mockImplementation(() => {}),
  "leaves a number with a new range as it is": () => vi.spyOn(Regrid.prototype, "move").mockReturnValue(true),
  "loses the edits of a changed collection": () =>
    vi.spyOn(BridgedCollections.prototype, "takeEdit").mockReturnValue(undefined),
  "takes an angle's word for the same at any number of bits": () =>
    vi.spyOn(Regrid.prototype, "move").mockImplementation(function (this: Live, words, row) {
      if (this.from.max !== 0) return move.call(this, words, row);
      words[row + this.toWord] = words[row + this.fromWord]!;
      return true;
    }),
  "is rewound to whole states": () =>
    vi.spyOn(Rewinder.prototype, "run").mockImplementation(function (targets, pastOf, action) {
      const earlier = (replica: Live) => pastOf(replica) && { ...pastOf(replica)!, fraction: 0 };
      return run.call(this, targets, earlier, action);
    }),
  "loses more than the diff says": () => vi.spyOn(Traffic.prototype, "follow").mockImplementation(() => {}),
};

test.each(Object.entries(SABOTAGES))("they notice a bridge that %s", async (_, sabotage) => {
  sabotage();
  await expect(playAll()).rejects.toThrow(/^The client of release/);
});
