/** A few of the pairs of releases that `npm run fuzz` plays, and proof that they notice a bridge that is wrong. */
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { BridgedCollections } from "../../runtime/releases/bridged-collections.js";
import { BridgedKind } from "../../runtime/releases/bridged-kind.js";
import { Fitter } from "../../runtime/releases/fitter.js";
import { Regrid } from "../../runtime/releases/regrid.js";
import { Counts } from "../model/counts.js";
import { playAcross } from "./random/play.js";
import { type ReleasePair, randomReleases } from "./random/releases.js";

const { pair, convert } = Fitter.prototype;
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
  ]) {
    expect(counts.of(`checked: ${what}`), what).toBeGreaterThan(5);
  }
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
};

test.each(Object.entries(SABOTAGES))("they notice a bridge that %s", async (_, sabotage) => {
  sabotage();
  await expect(playAll()).rejects.toThrow(/^The client of release/);
});
