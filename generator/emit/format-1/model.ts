/**
 * A recording of format 1 holds only a hash of its schema, so the generator works out what that format made of a schema.
 * This folder is frozen. It copies from the present model only what format 1 knew, so an addition cannot reach the hash.
 */
import { createHash } from "node:crypto";
import type { EntityModel, FieldModel, NamedType, RpcModel, SchemaModel, StructModel } from "../../model.js";
import type { Constant, Recipients } from "../../model.js";

/** What a string, bytes or an array had where the schema declared no limit. */
const DEFAULT_LIMIT = 4096;
/** The present model spells such a limit as this or more. */
const UNDECLARED = 2 ** 32 - 2;

interface Named {
  readonly name: string;
}

export interface Member extends Named {
  readonly type: Type;
}

export interface Field extends Member {
  readonly initial: Constant;
  readonly to: Recipients;
  readonly group: string | null;
  readonly interpolated: boolean;
  readonly lagCompensated: boolean;
  readonly rollback: "always" | "never" | null;
}

export interface Rpc extends Named {
  readonly parameters: readonly Member[];
  readonly to: Recipients;
  readonly group: string | null;
  readonly predicted: boolean;
  readonly onServer: boolean;
}

export interface Holder {
  readonly fields: readonly Field[];
  readonly rpcs: readonly Rpc[];
}

interface Struct {
  readonly class: Named;
  readonly fields: readonly Field[];
}

export type Type =
  | { readonly kind: "boolean" | "bigint" }
  | { readonly kind: "integer"; readonly min: number; readonly max: number }
  | { readonly kind: "float"; readonly bits: 32 | 64; readonly range: { min: number; max: number } | null }
  | { readonly kind: "quantized"; readonly min: number; readonly max: number; readonly step: number }
  | { readonly kind: "angle"; readonly bits: number }
  | { readonly kind: "quaternion"; readonly bits: number; readonly class: Named | null }
  | { readonly kind: "string" | "bytes"; readonly maxLength: number }
  | { readonly kind: "enum"; readonly values: readonly (string | number | boolean)[] }
  | { readonly kind: "nullable" | "optional"; readonly inner: Type }
  | { readonly kind: "struct"; readonly struct: Struct }
  | { readonly kind: "foreign"; readonly class: Named | null; readonly members: readonly Member[] }
  | { readonly kind: "tuple"; readonly items: readonly Type[] }
  | { readonly kind: "reference"; readonly classes: readonly Named[]; readonly optional: boolean }
  | { readonly kind: "array"; readonly item: Type; readonly maxItems: number }
  | { readonly kind: "list" | "set"; readonly item: Type }
  | { readonly kind: "map"; readonly key: Type; readonly item: Type }
  | ({ readonly kind: "syncable" } & Named & Holder);

export interface Entity extends Holder {
  readonly class: Named;
  readonly base: string;
  readonly to: Recipients;
  readonly input: Struct | null;
  readonly requests: readonly object[];
}

export interface Schema {
  readonly entities: readonly Entity[];
  readonly structs: readonly Struct[];
  readonly groups: readonly string[];
}

class LaterFeature extends Error {}

function pick<T, Key extends keyof T>(from: T, ...keys: Key[]): Pick<T, Key> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Pick<T, Key>;
}

function limitOf(limit: number): number {
  return limit >= UNDECLARED ? DEFAULT_LIMIT : limit;
}

function compareLiterals(a: string | number | boolean, b: string | number | boolean): number {
  const [left, right] = typeof a === typeof b ? [a, b] : [typeof a, typeof b];
  return left < right ? -1 : 1;
}

function typeOf(type: FieldModel["type"]): Type {
  switch (type.kind) {
    case "boolean":
    case "bigint":
      return { kind: type.kind };
    case "integer":
      return pick(type, "kind", "min", "max");
    case "float":
      return { ...pick(type, "kind", "bits"), range: type.range && pick(type.range, "min", "max") };
    case "quantized":
      return pick(type, "kind", "min", "max", "step");
    case "angle":
      return pick(type, "kind", "bits");
    case "quaternion":
      return { ...pick(type, "kind", "bits"), class: type.class && pick(type.class, "name") };
    case "string":
    case "bytes":
      return { kind: type.kind, maxLength: limitOf(type.maxLength) };
    case "enum":
      return { kind: type.kind, values: [...type.values].sort(compareLiterals) };
    case "nullable":
    case "optional":
      return { kind: type.kind, inner: typeOf(type.inner) };
    case "struct":
      return { kind: type.kind, struct: structOf(type.struct) };
    case "foreign":
      return { kind: type.kind, class: type.class && pick(type.class, "name"), members: type.members.map(memberOf) };
    case "tuple":
      return { kind: type.kind, items: type.items.map(typeOf) };
    case "reference":
      return { ...pick(type, "kind", "optional"), classes: type.classes.map((each) => pick(each, "name")) };
    case "array":
      return { kind: type.kind, item: typeOf(type.item), maxItems: limitOf(type.maxItems) };
    case "list":
    case "set":
      return { kind: type.kind, item: typeOf(type.item) };
    case "map":
      return { kind: type.kind, key: typeOf(type.key), item: typeOf(type.item) };
    case "syncable":
      return { ...pick(type, "kind", "name"), fields: type.fields.map(fieldOf), rpcs: type.rpcs.map(rpcOf) };
    default:
      throw new LaterFeature();
  }
}

function memberOf({ name, type }: NamedType): Member {
  return { name, type: typeOf(type) };
}

function fieldOf(field: FieldModel): Field {
  const options = pick(field, "name", "initial", "to", "group", "interpolated", "lagCompensated", "rollback");
  return { ...options, type: typeOf(field.type) };
}

function rpcOf(rpc: RpcModel): Rpc {
  return { ...pick(rpc, "name", "to", "group", "predicted", "onServer"), parameters: rpc.parameters.map(memberOf) };
}

function structOf(struct: StructModel): Struct {
  if (struct.bare) throw new LaterFeature();
  return { class: pick(struct.class, "name"), fields: struct.fields.map(fieldOf) };
}

function entityOf(entity: EntityModel): Entity {
  if (entity.predict) throw new LaterFeature();
  return {
    ...pick(entity, "base", "to"),
    class: pick(entity.class, "name"),
    input: entity.input && structOf(entity.input),
    fields: entity.fields.map(fieldOf),
    rpcs: entity.rpcs.map(rpcOf),
    requests: entity.requests.map(({ name, from, parameters, reply }) => ({
      name,
      from,
      parameters: parameters.map(memberOf),
      reply: typeof reply === "string" ? reply : typeOf(reply),
    })),
  };
}

/** Null for a schema with something that format 1 could not hold, of which there can be no such recording. */
export function formatOneModel(model: SchemaModel): Schema | null {
  const { entities, structs, groups } = model.formatOne ?? model;
  try {
    return { entities: entities.map(entityOf), structs: structs.map(structOf), groups };
  } catch (error) {
    if (error instanceof LaterFeature) return null;
    throw error;
  }
}

/** Spells data with sorted keys. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  const members = entries.map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`);
  return `{${members.sort().join()}}`;
}

function digest(value: unknown): string {
  return createHash("sha256")
    .update(canonical([1, value]))
    .digest("hex");
}

export function formatOneHash({ entities, structs, groups }: Schema): string {
  return digest([entities.map(digest), structs.map(digest), groups]).slice(0, 16);
}
