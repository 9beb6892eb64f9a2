import fc from "fast-check";
import { expect, test } from "vitest";
import { FieldMeter } from "../../runtime/released/field-meter.js";
import { BLOCK } from "../../runtime/wire/decoder/row-decoder.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { admits } from "../../runtime/wire/access.js";
import { Rig, ACCESSES, SPECIMENS, readerOf } from "../wire/values-rig.js";
import { protocol } from "../fixtures/released/compatibility/index.js";

const specimen = protocol.entities.find(({ name }) => name === "Specimen")!;
const nudge = fc.integer({ min: 10, max: 13 });
/** Steps this short make tiny and small blocks. */
const NUDGED = fc.record({ byte: nudge, short: nudge, signedWord: nudge, ammo: nudge });

test("for every type of field, each bit of a delta is charged once, and none to a hidden field", () => {
  const meter = new FieldMeter(specimen.codec, 1);
  const states = fc.oneof(fc.tuple(SPECIMENS, SPECIMENS, SPECIMENS), fc.tuple(NUDGED, NUDGED, NUDGED));
  const property = fc.property(states, fc.constantFrom(...ACCESSES), (values, access) => {
    const rig = new Rig(specimen);
    const [older, base, now] = values.map((each) => rig.capture(each)) as [number, number, number];
    const out = new BitWriter();
    specimen.codec.writeDelta(out, rig.rows, now, base, older, 256, access);
    let total = 0;
    const delta = { rows: rig.rows, to: rig.allocate(), base, older, slope: 256 };
    meter.readDelta(readerOf(out), delta, access, (word, bits) => {
      const field = specimen.fields.find(({ words }) => words[0] <= word && word < words[1]);
      expect(bits === 0 || (bits > 0 && (word === BLOCK || admits(field!.audience, access)))).toBe(true);
      total += bits;
    });
    expect(total).toBe(out.bitLength);
  });

  fc.assert(property, { seed: 7, numRuns: 300 });
});
