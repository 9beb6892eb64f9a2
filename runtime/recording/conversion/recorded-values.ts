/** Gives recorded values the form that they would have in a save, so that the rules of saves can take them. */
import { enumForms } from "../../saves/enums.js";
import { escapeKey, put, writeBigint, writeBytes, writeNumber } from "../../saves/tags.js";
import type { Rows } from "../../store/rows.js";
import type { BitReader } from "../../wire/bits/bit-reader.js";
import { fieldValue, readValue } from "../../wire/decoder/plain-values.js";
import type { FieldLayout, PlainLayout, PlainNode, ScalarMeaning, ValueLayout } from "../../wire/layout/layout.js";
import { flatten } from "../../wire/plain/pages.js";
import { scalarValue, setRotation } from "../../wire/plain/scalars.js";
import { type ListTree, type Snapshot, type Tree, absentOf, partOf } from "../../wire/plain/tree.js";
import type { EnumShape } from "../../world/schema/saved-shapes.js";

const UNDEFINED = { $undefined: true };

const ENUM_FORMS = /* @__PURE__ */ new WeakMap<EnumShape, ReadonlyMap<unknown, unknown>>();

const keepSnapshot = (_layout: PlainLayout, snapshot: Snapshot): Snapshot => snapshot;

/** Members that are `undefined` are left out. */
export function objectJson(members: Iterable<readonly [name: string, json: unknown]>): Record<string, unknown> {
  const object = {};
  for (const [name, json] of members) if (json !== undefined) put(object, escapeKey(name), json);
  return object;
}

/** For a value that may be left out. */
export function unlessUndefined(json: unknown): unknown {
  return json === UNDEFINED ? undefined : json;
}

function referenceJson(id: number, optional: boolean): unknown {
  return id === 0 && optional ? null : { $entity: id >>> 0 };
}

function scalarJson(value: unknown): unknown {
  if (typeof value === "number") return writeNumber(value);
  if (typeof value === "bigint") return writeBigint(value);
  return value instanceof Uint8Array ? writeBytes(value) : value;
}

/** A layout has the names of an enum's members from format 3 on. */
function enumJson(type: EnumShape, value: unknown): unknown {
  if (!ENUM_FORMS.has(type)) ENUM_FORMS.set(type, enumForms(type));
  return ENUM_FORMS.get(type)!.get(value);
}

function leafJson(type: ScalarMeaning, tree: Tree): unknown {
  if (type.kind === "reference") return referenceJson(tree as number, type.optional);
  if (type.kind === "quaternion") return setRotation({ x: 0, y: 0, z: 0, w: 1 }, tree, type.bits);
  const value = scalarValue(type, tree, undefined);
  return type.kind === "enum" ? enumJson(type, value) : scalarJson(value);
}

export class RecordedValues {
  constructor(private readonly structs: readonly string[]) {}

  /** With the owner's `exact` values, its numbers are not rounded. */
  ofField(field: FieldLayout, rows: Rows, at: number, exact?: Float64Array): unknown {
    return this.json(field.value, fieldValue(field, rows, at, exact, keepSnapshot));
  }

  /** Reads an argument, or a key or an item of a collection. */
  read(input: BitReader, layout: ValueLayout): unknown {
    return this.json(layout, readValue(input, layout, keepSnapshot));
  }

  private json(layout: ValueLayout, value: unknown): unknown {
    switch (layout.kind) {
      case "nullable":
        return value === null ? null : this.json(layout.inner, value);
      case "optional":
        return value === undefined ? UNDEFINED : this.json(layout.inner, value);
      case "object": {
        const members = value as Record<string, unknown>;
        return objectJson(layout.members.map(({ name, value: member }) => [name, this.json(member, members[name])]));
      }
      case "tuple":
        return layout.items.map((item, index) => this.json(item, (value as unknown[])[index]));
      case "array":
        return (value as unknown[]).map((item) => this.json(layout.item, item));
      case "reference":
        return referenceJson((value as { id: number } | null)?.id ?? 0, layout.optional);
      case "enum":
        return enumJson(layout, value);
      case "plain": {
        const plain = layout.codes[0] as PlainLayout;
        return this.plainJson(plain, plain.root, (value as Snapshot)[0]);
      }
      default:
        return scalarJson(value);
    }
  }

  private plainJson(plain: PlainLayout, node: PlainNode, tree: Tree, isVariant: boolean = false): unknown {
    if ("inner" in node) {
      if (tree !== absentOf(node)) return this.plainJson(plain, node.inner, tree);
      return tree === null ? null : UNDEFINED;
    }
    if (node.kind !== "named") return leafJson(node, tree);
    const type = plain.types[node.index]!;
    const branch = flatten(tree as ListTree);
    if (type.kind === "union") return this.plainJson(plain, type.variants[branch[0] as number]!, branch[1], true);
    const parts = branch.map((part, index) => this.plainJson(plain, partOf(type, index), part));
    if (type.kind === "object") {
      const memberAt = (index: number): unknown => (type.class ? parts[index] : unlessUndefined(parts[index]));
      const members = objectJson(type.members.map(({ name, enumName = name }, index) => [enumName, memberAt(index)]));
      return isVariant && this.structs.includes(type.class!) ? { $class: type.class, ...members } : members;
    }
    if (type.kind === "tuple" || type.form !== "record") return parts;
    // Of the keys that round to one value, the first counts.
    const entries = (parts as [unknown, unknown][]).map(([key, item]) => [recordKeyOf(key), item] as const);
    return objectJson(new Map([...entries, ...entries.toReversed()]));
  }
}

function recordKeyOf(json: unknown): string {
  return String(typeof json === "object" ? Number((json as { $number: string }).$number) : json);
}
