import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { watch } from "../../runtime/world/simulation/rewind.js";
import type { SpecimenView } from "../fixtures/values/generated/index.js";
import { Mount } from "../fixtures/values/schema/parts.js";
import { RESOLVER, Rig, SPECIMENS, entityType, type Values } from "./values-rig.js";

const specimen = entityType("Specimen");
const view = specimen.view!;

function blended(sample: (side: 0 | 1, out: Float64Array, at: number) => void, fraction: number): SpecimenView {
  const samples = new Float64Array(2 * view.parts.length);
  sample(0, samples, 0);
  sample(1, samples, view.parts.length);
  const result = view.create();
  view.blend(result, samples, fraction);
  return result as SpecimenView;
}

function between(ends: [Values, Values], fraction: number): SpecimenView {
  return blended((side, out, at) => view.sampleEntity(new Rig(specimen).create(ends[side]), out, at), fraction);
}

describe("a view", () => {
  test("blends the interpolated parts of objects, tuples and syncables", () => {
    const { pos, pair, shield } = between(
      [{}, { pos: { x: 4, y: 8, z: -4 }, pair: [9, true], shield: { charge: 0 } }],
      0.25,
    );
    expect({ pos, pair, shield }).toEqual({ pos: { x: 1, y: 2, z: -1 }, pair: [6, null], shield: { charge: 75 } });
  });

  test("turns an angle the short way", () => {
    expect(between([{ heading: 0.1 }, { heading: 2 * Math.PI - 0.3 }], 0.5).heading).toBeCloseTo(2 * Math.PI - 0.1, 12);
  });

  test("turns a quaternion the short way, at a steady rate", () => {
    const { z, w } = between([{}, { rotation: { x: 0, y: 0, z: -Math.sin(1), w: -Math.cos(1) } }], 0.25).rotation;
    expect(Math.atan2(z, w)).toBeCloseTo(0.25, 12);
  });
});

test("a rewind gives the numbers of a view to the last bit, and is undone", () => {
  const fractions = fc.integer({ min: 0, max: 65536 }).map((n) => n / 65536);
  const property = fc.property(SPECIMENS, SPECIMENS, SPECIMENS, fractions, (first, second, present, fraction) => {
    const rig = new Rig(specimen);
    const rows = [rig.capture(first), rig.capture(second)] as const;
    const seen = blended((side, out, at) => view.sampleRow(rig.rows, rows[side], out, at), fraction);
    const presentRow = rig.capture(present);
    const target = rig.apply(presentRow);
    const held = specimen.rewind!.hold(target);
    specimen.rewind!.rewind(target, rig.rows, ...rows, fraction, RESOLVER);
    specimen.rewind!.mark(target, held, watch);
    for (const name of ["pos", "short", "single", "double", "heading", "rotation"] as const)
      expect(target[name], name).toEqual(seen[name]);
    for (const name of ["stance", "data", "fuse"]) expect(target[name], name).toEqual(rig.apply(rows[0])[name]);
    specimen.rewind!.restore(target, held);
    expect(target).toEqual(rig.apply(presentRow));
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("exact values undo the rounding of a row, but not its clamping", () => {
  const rig = new Rig(specimen);
  const exact = specimen.exact!;
  const values = { single: 0.1, heading: -7, fuse: 1.01, rotation: { x: 0.1, y: 0.2, z: 0.3, w: -0.9 }, spare: null };
  const source = { ...values, offGrid: 3, ping: 0.1 };
  const numbers = new Float64Array(exact.count).fill(9);
  exact.capture(rig.create(source), numbers);
  const target = rig.apply(rig.capture(source), rig.create({ spare: new Mount() }));
  exact.apply(target, numbers);
  expect(target).toMatchObject({ ...values, offGrid: 0.97, ping: Math.fround(0.1) });
  expect([...numbers.subarray(...specimen.fields.find(({ name }) => name === "spare")!.exact)]).toEqual([
    0, 0, 0, 0, 0, 0,
  ]);
});

test("a position has three numbers, in 2D too", () => {
  const out = new Float64Array(6).fill(9);
  specimen.position!.read({ pos: { x: 1, y: 2, z: 3 } }, out, 0);
  entityType("Unit").position!.read({ x: 4, y: 5 }, out, 3);
  expect([...out]).toEqual([1, 2, 3, 4, 5, 0]);
});
