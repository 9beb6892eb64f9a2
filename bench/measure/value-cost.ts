import { Rows } from "../../runtime/store/rows.js";
import { type Access, STRANGER } from "../../runtime/wire/access.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { slopeOf } from "../../runtime/wire/messages/delta.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import type { EntityType } from "../../runtime/world/schema/protocol.js";
import { type Job, type ValueCost, scaled } from "../jobs.js";
import { SCHEMAS } from "../sides/netgen-stage.js";
import { WORKLOADS } from "../workloads/definitions.js";
import { Jerky } from "../workloads/jerky.js";
import type { Field, Unit } from "../workloads/scenario.js";

const ACCESS: Access = { role: STRANGER, groups: [] };
const WIDTHS: Partial<Record<Field, number>> = { x: 17, y: 17, angle: 10, hp: 8, kind: 8, score: 16 };
/** The mode of a block in the general form, which belongs to no one value. See docs/wire-values.md. */
const MODE_BITS = 2;
const TICKS = 60;
/** How many ticks back the base and the older state are: on a stream, and with new and old acks on datagrams. */
const BASES = [
  [1, 2],
  [2, 3],
  [9, 14],
] as const;

/** Finds the bits of one value by coding it in an entity whose other fields rest at their defaults, for a bit each. */
class Scales {
  private readonly out: BitWriter = new BitWriter();
  private readonly defaults: number;
  private readonly lone: readonly [now: number, base: number, older: number];

  constructor(
    private readonly rows: Rows,
    readonly type: EntityType,
  ) {
    const allocate = (): number => rows.allocate(type.codec.size);
    this.lone = [allocate(), allocate(), allocate()];
    type.codec.fillDefaults(rows, (this.defaults = allocate()));
  }

  capture(unit: Unit): number {
    const row = this.rows.allocate(this.type.codec.size);
    this.type.codec.capture(unit, this.rows, this.defaults, row, SILENT_GUARD);
    return row;
  }

  /** `versions` are the rows now, at the base and before it. Returns null for a value that has not changed. */
  weigh(field: number, versions: readonly number[], slope: number): number | null {
    const { rows, out, lone } = this;
    const { codec, fields } = this.type;
    for (const [i, row] of lone.entries()) {
      codec.fillDefaults(rows, row);
      rows.copy(codec, versions[i]!, row, ...fields[field]!.words);
    }
    if (rows.equal(codec, lone[0], lone[1])) return null;
    const restBits = fields.length - 1;
    codec.writeDelta(out.reset(), rows, ...lone, slope, ACCESS);
    return out.bitLength - restBits - MODE_BITS;
  }
}

/** Codes every change of the jerky workload with the generated codecs. */
export function measureValueCost(job: Job): ValueCost {
  const { protocol, classes } = SCHEMAS.jerky;
  const rows = new Rows();
  const scalesByClass = classes.map(
    (type) =>
      new Scales(
        rows,
        protocol.entities.find((each) => each.class === type)!,
      ),
  );
  const tracks: { scales: Scales; versions: number[] }[] = [];
  const spawn = (classIndex: number, values: Partial<Unit>): Unit => {
    tracks.push({ scales: scalesByClass[classIndex]!, versions: [] });
    return values as Unit;
  };
  const scenario = new Jerky(WORKLOADS.jerky, { spawn, destroy() {}, sleep() {}, wake() {} });
  const cost = { values: 0, overWidth: -Infinity };

  for (let tick = 0; tick < BASES.at(-1)![1] + scaled(TICKS, job); tick++) {
    scenario.move();
    for (const [index, { unit, extra }] of scenario.bodies.entries()) {
      const { scales, versions } = tracks[index]!;
      versions.push(scales.capture(unit));
      for (const [baseAge, olderAge] of BASES.filter(([, age]) => age <= tick)) {
        const ticks = [tick, tick - baseAge, tick - olderAge] as const;
        const three = ticks.map((each) => versions[each]!);
        for (const [field, { name }] of scales.type.fields.entries()) {
          const bits = scales.weigh(field, three, slopeOf(...ticks));
          if (bits === null) continue;
          cost.values++;
          cost.overWidth = Math.max(cost.overWidth, bits - (WIDTHS[name as Field] ?? extra.bits));
        }
      }
    }
  }
  return cost;
}
