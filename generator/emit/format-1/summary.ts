/** Spells the summary from which `netgen/recording` lays out a recording of format 1. */
import { fitString } from "../../../runtime/wire/values/blob-codes.js";
import { SILENT_GUARD } from "../../../runtime/wire/values/guard.js";
import type * as summary from "../../../runtime/world/schema/format-1.js";
import { overlay, partOf } from "../../../runtime/description/value-layout.js";
import type { Constant, SchemaModel } from "../../model.js";
import { indent, literal } from "../syntax.js";
import {
  type Entity,
  type Field,
  type Holder,
  type Member,
  type Type,
  formatOneHash,
  formatOneModel,
} from "./model.js";

const LINE_WIDTH = 100;
const ROLES = { all: 7, owner: 1, team: 3, others: 6 };

/** What a value takes from the fields that hold it. */
interface Given {
  readonly initial: Constant;
  readonly interpolated: boolean;
  /** Outside a row, a struct is coded against its own defaults. */
  readonly isInRow: boolean;
}

const PAYLOAD: Given = { initial: undefined, interpolated: false, isInRow: false };

function givenTo(field: Field, holder: Given): Given {
  const initial = overlay(holder.isInRow ? partOf(holder.initial, field.name) : undefined, field.initial);
  return { ...holder, initial, interpolated: holder.interpolated || field.interpolated };
}

function valueOf(type: Type, given: Given): summary.Value {
  const { initial } = given;
  const part = (key: string | number): Given => ({ ...given, initial: partOf(initial, key) });
  const number = typeof initial === "number" ? initial : 0;
  switch (type.kind) {
    case "boolean":
      return ["boolean", initial === true];
    case "bigint":
      return ["bigint", typeof initial === "bigint" ? String(initial) : "0"];
    case "integer":
      return ["integer", number, type.min, type.max, given.interpolated];
    case "quantized":
      return ["quantized", number, type.min, type.max, type.step];
    case "float":
      return type.range ? ["float", number, type.bits, type.range.min, type.range.max] : ["float", number, type.bits];
    case "angle":
      return ["angle", number, type.bits];
    case "quaternion": {
      const parts = ["x", "y", "z", "w"].map((axis) => (partOf(initial, axis) as number) ?? Number(axis === "w"));
      return ["quaternion", parts, type.bits];
    }
    case "string":
      return ["string", fitString(SILENT_GUARD, "", initial, type.maxLength, "")];
    case "bytes":
      return ["bytes"];
    case "enum": {
      const choices = [type.values.findIndex((value) => value === initial), type.values.findIndex((value) => !value)];
      return ["enum", choices.find((index) => index >= 0) ?? 0, type.values];
    }
    case "reference":
      return ["reference", type.optional];
    case "nullable":
    case "optional":
      return [type.kind, (initial ?? null) !== null, valueOf(type.inner, { ...given, initial: initial ?? undefined })];
    case "struct":
      return ["object", type.struct.fields.map((field) => memberOf(field, givenTo(field, given)))];
    case "foreign":
      return ["object", type.members.map((member) => memberOf(member, part(member.name)))];
    case "tuple":
      return ["tuple", type.items.map((item, index) => valueOf(item, part(index)))];
    case "array":
      return ["array", valueOf(type.item, { ...PAYLOAD, isInRow: given.isInRow }), type.maxItems];
    default:
      throw new Error(`A ${type.kind} is no value.`);
  }
}

function memberOf({ name, type }: Member, given: Given): summary.Member {
  return [name, valueOf(type, given)];
}

function typeOf(type: Type, given: Given): summary.Value | summary.Syncable {
  if (type.kind === "syncable" && type.name === "SyncTimer" && !given.interpolated) return ["timer"];
  if (type.kind === "syncable") return ["syncable", ...membersOf(type, given)];
  if (type.kind === "map") return ["map", valueOf(type.item, PAYLOAD), valueOf(type.key, PAYLOAD)];
  return type.kind === "list" || type.kind === "set" ? [type.kind, valueOf(type.item, PAYLOAD)] : valueOf(type, given);
}

function fieldOf(field: Field, holder: Given): summary.Field {
  const { name, to, group, rollback } = field;
  const type = typeOf(field.type, givenTo(field, holder));
  return to === "all" && group === null && rollback === null ? [name, type] : [name, type, ROLES[to], group, rollback];
}

function membersOf({ fields, rpcs }: Holder, given: Given): [summary.Field[], summary.Rpc[]] {
  const parameterOf = (parameter: Member): summary.Member => memberOf(parameter, PAYLOAD);
  return [fields.map((field) => fieldOf(field, given)), rpcs.map((rpc) => [rpc.name, rpc.parameters.map(parameterOf)])];
}

/** A list that is too long for a line has one for each item. */
function spell(value: unknown): string {
  const line = literal(value as Constant);
  if (line.length <= LINE_WIDTH || !Array.isArray(value)) return line;
  if (typeof value[0] === "string") return `[${value.map(spell).join(", ")}]`;
  return ["[", ...indent(value.map((item) => `${spell(item)},`)), "]"].join("\n");
}

function classOf(entity: Entity): summary.FormatOneSchema[1][number] {
  const [fields, rpcs] = membersOf(entity, { ...PAYLOAD, isInRow: true });
  if (entity.base.endsWith("Controller")) fields.unshift(["pawn", ["reference", true]]);
  return [entity.class.name, fields, rpcs];
}

/** What the template of format-1.ts needs. Null if there can be no such recording of this schema. */
export function formatOneFile(present: SchemaModel): object | null {
  const model = formatOneModel(present);
  return model && { summary: spell([formatOneHash(model), model.entities.map(classOf)]) };
}
