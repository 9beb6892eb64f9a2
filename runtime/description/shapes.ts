/** The types of a description in the form that the rules of saves work with: by name, with no ranges and no codes. */
import type * as described from "../world/schema/description.js";
import type { Declarations, EntityDescription, PlainData, PlainPart } from "../world/schema/description.js";
import type { ObjectShape, SavedClass, SavedMember, Shape } from "../world/schema/saved-shapes.js";
import { type FieldType, findStruct, heldStruct, sourceName } from "./types.js";

const NUMBER = { kind: "number" } as const;

/** Gives the class that a description names. A tool that has no classes gives anything. */
export type ClassOf<Class> = (name: string) => Class;

export class ShapeTable<Class> {
  readonly types: Shape<Class>[] = [];
  private readonly indexes: Map<unknown, number> = new Map();

  constructor(
    private readonly schema: Declarations,
    private readonly classOf: ClassOf<Class>,
  ) {}

  membersOf(members: readonly described.FieldDescription[] = []): SavedMember<Class>[] {
    return members.filter(({ save }) => save !== "never").map((member) => this.memberOf(member));
  }

  memberOf(member: described.Member<FieldType>): SavedMember<Class> {
    const { name, type, mayBeUnset, was } = member;
    return { name, ...(mayBeUnset && { mayBeUnset }), shape: this.shapeOf(type), ...(was && { was }) };
  }

  structShape({ name, fields, bare }: described.StructDescription): ObjectShape<Class> {
    return { ...this.objectShape(name, this.membersOf(fields)), ...(bare && { bare }) };
  }

  shapeOf(type: FieldType): Shape<Class> {
    switch (type.kind) {
      case "boolean":
      case "bigint":
      case "string":
      case "bytes":
      case "timer":
        return { kind: type.kind };
      case "integer":
      case "float":
      case "quantized":
      case "angle":
        return NUMBER;
      case "enum":
        return type;
      case "reference": {
        const inner = { kind: "reference", classes: type.classes.map(sourceName) } as const;
        return type.optional ? { kind: "nullable", inner } : inner;
      }
      case "nullable":
      case "optional":
        return { kind: type.kind, inner: this.shapeOf(type.inner) };
      case "quaternion":
        return this.objectShape(
          type.class,
          ["x", "y", "z", "w"].map((name) => ({ name, shape: NUMBER })),
        );
      case "struct": {
        const struct = heldStruct(this.schema, type);
        return this.define(struct, () => this.structShape(struct));
      }
      case "object":
        return this.objectShape(type.class, this.membersOf(type.members));
      case "tuple":
        return { kind: "tuple", items: type.items.map((item) => this.shapeOf(item)) };
      case "array":
        return { kind: "list", form: "Array", item: this.shapeOf(type.item) };
      case "list":
      case "set":
        return { kind: "list", form: type.kind === "list" ? "SyncList" : "SyncSet", item: this.shapeOf(type.item) };
      case "map":
        return { kind: "map", form: "SyncMap", key: this.shapeOf(type.key), item: this.shapeOf(type.item) };
      case "syncable":
        return this.objectShape(undefined, this.membersOf(type.fields));
      case "plain":
        return this.partOf(type.root, type);
    }
  }

  private objectShape(name: string | undefined, members: SavedMember<Class>[]): ObjectShape<Class> {
    return { kind: "object", ...(name !== undefined && { class: this.classOf(name) }), members };
  }

  /** A type gets its index before its parts are worked out, since it may hold itself. */
  private define(identity: unknown, shapeOf: () => Shape<Class>): Shape<Class> {
    if (!this.indexes.has(identity)) {
      const index = this.indexes.size;
      this.indexes.set(identity, index);
      this.types[index] = shapeOf();
    }
    return { kind: "named", index: this.indexes.get(identity)! };
  }

  private plainMemberOf({ name, enumName, type }: described.PlainMember, plain: PlainData): SavedMember<Class> {
    const inner = "unset" in type && type.unset ? type.inner : undefined;
    const shape = this.partOf(inner ?? type, plain);
    return { name, ...(enumName !== undefined && { label: enumName }), ...(inner && { mayBeUnset: true }), shape };
  }

  /** A struct is taken from the schema, because plain data lists only its synced members. */
  private partOf(part: PlainPart, plain: PlainData, isVariant: boolean = false): Shape<Class> {
    if ("inner" in part) return { kind: part.kind, inner: this.partOf(part.inner, plain) };
    if (part.kind !== "named") return this.shapeOf(part);
    const type = plain.types![part.index]!;
    const struct = type.kind === "object" ? findStruct(this.schema, type.class) : undefined;
    if (!struct) return this.define(type, () => this.compositeOf(type, plain));
    const { name, was = [] } = struct;
    if (!isVariant) return this.shapeOf({ kind: "struct", name });
    return this.define(name, () => ({ ...this.structShape(struct), name, was }));
  }

  private compositeOf(type: described.PlainDefinition, plain: PlainData): Shape<Class> {
    const partOf = (part: PlainPart): Shape<Class> => this.partOf(part, plain);
    switch (type.kind) {
      case "object":
        return this.objectShape(
          type.class,
          (type.members ?? []).map((member) => this.plainMemberOf(member, plain)),
        );
      case "tuple":
        return { kind: "tuple", items: type.items.map(partOf) };
      case "union":
        return {
          kind: "union",
          variants: type.variants.map((each) => this.partOf(each, plain, true)),
          initial: type.initial,
        };
      case "list": {
        const form = type.form.replace(/^[a-z]/, (first) => first.toUpperCase());
        const made = type.class !== undefined && { class: this.classOf(type.class) };
        if (form !== "Map" && form !== "Record") return { kind: "list", form, ...made, item: partOf(type.item) };
        const { items } = plain.types![(type.item as { index: number }).index] as { items: readonly PlainPart[] };
        return { kind: "map", form, ...made, key: partOf(items[0]!), item: partOf(items[1]!) };
      }
    }
  }
}

/** The name of a class, and those of all that it extends. */
export function classNamesOf(entity: EntityDescription): string[] {
  return [...new Set([entity.name, ...(entity.extends ?? []), entity.base, "Entity"])];
}

/** What a save holds of a class. `schema` must have its private part. */
export function savedClass<Class>(
  schema: Declarations,
  entity: EntityDescription,
  classOf: ClassOf<Class>,
): SavedClass<Class> {
  const isSaved = entity.save !== "never";
  const table = new ShapeTable(schema, classOf);
  const input = findStruct(schema, entity.input);
  return {
    name: entity.name,
    was: entity.was ?? [],
    is: classNamesOf(entity),
    isSaved,
    members: isSaved ? table.membersOf(entity.fields) : [],
    input: isSaved && input ? table.structShape(input) : null,
    types: table.types,
  };
}
