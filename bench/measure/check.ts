import { type Workload, mutedUnitsOf } from "../workloads/definitions.js";
import type { Field, Scenario, Unit } from "../workloads/scenario.js";

/** What the server held after one tick, in the order of the scenario's bodies. */
export type Snapshot = readonly { readonly id: number; readonly values: Partial<Unit> }[];

/** Half of netgen's step. A Colyseus server holds its values rounded already. */
const TOLERANCES: Partial<Record<Field, number>> = { x: 0.005, y: 0.005, angle: Math.PI / 1024, extra: 0.005 };
/** Rounding decides whether a unit this close to the edge of a player's interest is inside. */
const EDGE = 0.05;

export function valuesOf(unit: Unit, fields: readonly Field[]): Partial<Unit> {
  return Object.fromEntries(fields.map((field) => [field, unit[field]]));
}

export function takeSnapshot({ bodies, fields }: Scenario, ids: { idOf(unit: Unit): number }): Snapshot {
  return bodies.map(({ unit }) => ({ id: ids.idOf(unit), values: valuesOf(unit, fields) }));
}

/** Throws unless a client has the units and fields that its player may see, and no others. */
export function checkDecoded(
  workload: Workload,
  player: number,
  snapshot: Snapshot,
  decoded: ReadonlyMap<number, Partial<Unit>>,
): void {
  const muted = workload.schema === "owned" ? mutedUnitsOf(player, workload) : [];
  const mismatch = (what: string): never => {
    throw new Error(`Player ${player} did not decode what the server holds: ${what}.`);
  };
  let matched = 0;
  for (const [index, { id, values }] of snapshot.entries()) {
    const unit = decoded.get(id);
    const beyond = workload.radius === null ? -Infinity : distance(values, snapshot[player]!.values) - workload.radius;
    if (unit ? beyond > EDGE : beyond < -EDGE) mismatch(`unit ${id} is ${unit ? "out of range" : "missing"}`);
    if (!unit) continue;
    matched++;
    for (const [field, value] of Object.entries(values) as [Field, number][]) {
      const hidden =
        field === (index === player ? "disguise" : "ammo") || (field === "signal" && muted.includes(index));
      const expected = hidden ? 0 : value;
      if (!isClose(field, unit[field] ?? 0, expected)) mismatch(`${field} of ${id} is ${unit[field]}, not ${expected}`);
    }
  }
  if (matched !== decoded.size) mismatch(`${decoded.size - matched} units do not exist`);
}

function distance(a: Partial<Unit>, b: Partial<Unit>): number {
  return Math.hypot(a.x! - b.x!, a.y! - b.y!);
}

function isClose(field: Field, actual: number, expected: number): boolean {
  const gap = Math.abs(actual - expected);
  return (field === "angle" ? Math.min(gap, Math.abs(2 * Math.PI - gap)) : gap) <= (TOLERANCES[field] ?? 0) + 1e-9;
}
