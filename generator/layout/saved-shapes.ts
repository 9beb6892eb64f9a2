/** Works out what a save holds of a class. */
import type { ObjectShape, SavedClass, SavedMember, Shape } from "../../runtime/world/schema/saved-shapes.js";
import type { ClassRef, Declaration, EntityModel, FieldModel, PlainDefinition, PlainModel } from "../model.js";
import type { NamedType, PlainPart, StructModel } from "../model.js";
import { sentType } from "./unset.js";

type Part = Shape<ClassRef>;
type PlainMember = Extract<PlainDefinition, { kind: "object" }>["members"][number];

interface Holder {
  readonly declared: Declaration | null;
  readonly fields: readonly FieldModel[];
  readonly saved?: readonly FieldModel[];
}

const NUMBER = { kind: "number" } as const;

function objectShape(ref: ClassRef | null, members: SavedMember<ClassRef>[]): ObjectShape<ClassRef> {
  return { kind: "object", ...(ref && { class: ref }), members };
}

export class ShapeTable {
  readonly types: Part[] = [];
  private readonly indexes: Map<unknown, number> = new Map();

  /** `members` says which members of a struct or a syncable count. */
  constructor(
    private readonly structs: readonly StructModel[],
    private readonly members: "saved" | "sent" = "saved",
  ) {}

  membersOf({ declared, fields, saved = [] }: Holder): SavedMember<ClassRef>[] {
    return (declared?.members ?? []).flatMap(({ name, options }) => {
      const candidates = this.members === "sent" ? fields : options.save === false ? [] : [...fields, ...saved];
      const field = candidates.find((each) => each.name === name);
      if (!field) return [];
      const was = options.was !== undefined && { was: [options.was].flat() as string[] };
      return { ...this.memberOf(field), ...was };
    });
  }

  memberShape(member: FieldModel | NamedType): Part {
    return this.shapeOf(this.members === "sent" ? sentType(member) : member.type);
  }

  private memberOf(member: FieldModel | NamedType): SavedMember<ClassRef> {
    const unset = member.mayBeUnset && this.members === "saved" && { mayBeUnset: true };
    return { name: member.name, ...unset, shape: this.memberShape(member) };
  }

  private plainMemberOf({ name, label, value }: PlainMember, plain: PlainModel): SavedMember<ClassRef> {
    if (this.members === "sent") return { name, shape: this.partOf(value, plain) };
    const inner = "unset" in value && value.unset ? value.inner : undefined;
    const shape = this.partOf(inner ?? value, plain);
    return { name, ...(label !== undefined && { label }), ...(inner && { mayBeUnset: true }), shape };
  }

  structShape(struct: StructModel): ObjectShape<ClassRef> {
    return { ...objectShape(struct.class, this.membersOf(struct)), ...(struct.bare && { bare: true }) };
  }

  /** A type gets its index before its parts are worked out, since it may hold itself. */
  private define(identity: unknown, shapeOf: () => Part): Part {
    if (!this.indexes.has(identity)) {
      const index = this.indexes.size;
      this.indexes.set(identity, index);
      this.types[index] = shapeOf();
    }
    return { kind: "named", index: this.indexes.get(identity)! };
  }

  shapeOf(type: FieldModel["type"]): Part {
    switch (type.kind) {
      case "boolean":
      case "bigint":
      case "string":
      case "bytes":
        return { kind: type.kind };
      case "integer":
      case "float":
      case "quantized":
      case "angle":
        return NUMBER;
      case "enum":
        return {
          kind: "enum",
          values: type.values,
          ...(type.names && this.members === "saved" && { names: type.names }),
        };
      case "reference": {
        const inner = { kind: "reference", classes: type.classes.map(({ name }) => name) } as const;
        return type.optional ? { kind: "nullable", inner } : inner;
      }
      case "nullable":
      case "optional":
        return { kind: type.kind, inner: this.shapeOf(type.inner) };
      case "quaternion":
        return objectShape(
          type.class,
          ["x", "y", "z", "w"].map((name) => ({ name, shape: NUMBER })),
        );
      case "struct":
        return this.define(type.struct, () => this.structShape(type.struct));
      case "foreign":
        return objectShape(
          type.class,
          type.members.map((member) => this.memberOf(member)),
        );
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
        return type.declared ? objectShape(null, this.membersOf(type)) : { kind: "timer" };
      case "plain":
        return this.partOf(type.root, type);
    }
  }

  /** A struct is taken from the schema, because plain data lists only its synced members. */
  private partOf(part: PlainPart, plain: PlainModel, isVariant: boolean = false): Part {
    if ("inner" in part) return { kind: part.kind, inner: this.partOf(part.inner, plain) };
    if (part.kind !== "named") return this.shapeOf(part);
    const type = plain.types[part.index]!;
    const ref = type.kind === "object" ? type.class : null;
    const struct = ref && this.structs.find((each) => each.class.name === ref.name && each.class.module === ref.module);
    if (!struct) return this.define(type, () => this.compositeOf(type, plain));
    if (!isVariant) return this.shapeOf({ kind: "struct", struct });
    return this.define(ref.name, () => ({ ...this.structShape(struct), name: ref.name, was: struct.was ?? [] }));
  }

  private compositeOf(type: PlainDefinition, plain: PlainModel): Part {
    const partOf = (part: PlainPart): Part => this.partOf(part, plain);
    switch (type.kind) {
      case "object":
        return objectShape(
          type.class,
          type.members.map((member) => this.plainMemberOf(member, plain)),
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
        if (form !== "Map" && form !== "Record") return { kind: "list", form, item: partOf(type.item) };
        const entry = plain.types[(type.item as { index: number }).index] as Extract<
          PlainDefinition,
          { kind: "tuple" }
        >;
        return { kind: "map", form, key: partOf(entry.items[0]!), item: partOf(entry.items[1]!) };
      }
    }
  }
}

/** The name of a class, and those of all that it extends. */
export function classNamesOf(entity: EntityModel): string[] {
  return [...new Set([entity.class.name, ...(entity.ancestors ?? []), entity.base, "Entity"])];
}

export function savedClassOf(entity: EntityModel, structs: readonly StructModel[]): SavedClass<ClassRef> {
  const { name } = entity.class;
  const isSaved = entity.declared.options.save !== false;
  const table = new ShapeTable(structs);
  return {
    name,
    was: entity.was ?? [],
    is: classNamesOf(entity),
    isSaved,
    members: isSaved ? table.membersOf(entity) : [],
    input: isSaved && entity.input ? table.structShape(entity.input) : null,
    types: table.types,
  };
}
