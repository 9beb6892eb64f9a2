import { type FieldBuilder, type MapSchema, type Schema, schema, t } from "@colyseus/schema";
import type { Workload } from "../workloads/definitions.js";
import { type Extra, JERKY_CLASSES, extraOf } from "../workloads/jerky.js";
import { TRACE_RANGE_CM } from "../workloads/trace.js";

export const OWNER_TAG = 1;
export const OTHERS_TAG = 2;
export const RADAR_TAG = 4;

export type State = Schema & { readonly units: MapSchema<Schema> };
type UnitClass = new () => Schema;

export interface Schemas {
  readonly State: new () => State;
  readonly classes: readonly UnitClass[];
}

/** Defines only what the workload uses, since one view tag anywhere makes the serializer take its filtered path. */
export function defineSchemas(workload: Workload): Schemas {
  const { base, classes } = defineUnits(workload);
  const units = workload.radius === null ? t.map(base) : t.map(base).view();
  return { State: schema({ units }, "State"), classes };
}

/** Positions take 16 bits, the nearest that Colyseus offers. That is a little coarser than netgen's step. */
function defineUnits({ schema: name, size }: Workload): { base: UnitClass; classes: UnitClass[] } {
  const only = (base: UnitClass): { base: UnitClass; classes: UnitClass[] } => ({ base, classes: [base] });
  const range = name === "trace" ? { min: -TRACE_RANGE_CM, max: TRACE_RANGE_CM } : { min: 0, max: size };
  const position = { x: t.quantized(range), y: t.quantized(range) };
  if (name === "trace") return only(schema(position, "Person"));
  const fields = { ...position, angle: t.angle(), hp: t.uint8(), kind: t.uint8(), score: t.uint16() };
  if (name === "owned") {
    const tagged = (tag: number): FieldBuilder<number> => t.uint8().view(tag);
    const secrets = { ammo: tagged(OWNER_TAG), disguise: tagged(OTHERS_TAG), signal: tagged(RADAR_TAG) };
    return only(schema({ ...fields, ...secrets }, "OwnedUnit"));
  }
  const base = schema(fields, "Unit");
  if (name !== "jerky") return only(base);
  const subclass = (_: unknown, i: number): UnitClass => base.extend({ extra: fieldFor(extraOf(i)) }, `Jerky${i}`);
  return { base, classes: Array.from({ length: JERKY_CLASSES }, subclass) };
}

function fieldFor({ type }: Extra): FieldBuilder<number> {
  return type === "percent" ? t.quantized({ min: 0, max: 100 }) : t[type]();
}
