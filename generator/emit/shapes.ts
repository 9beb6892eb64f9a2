/** Joins a value's layout to its type, as a tree whose scalars know their code and where they were declared. */
import { PAWN_REFERENCE } from "../../runtime/description/built-in-fields.js";
import { heldStruct, sentType } from "../../runtime/description/types.js";
import type { PlainLayout, Stored, ValueLayout, WordCode } from "../../runtime/wire/layout/layout.js";
import { isPair } from "../../runtime/wire/layout/leaves.js";
import type * as described from "../../runtime/world/schema/description.js";
import type { FieldDescription, PlainData, ValueType } from "../../runtime/world/schema/description.js";
import type { Code, Leaf } from "./leaves.js";
import { declarePlain } from "./plain.js";
import { plainScalar, scalarOf, type Scalar } from "./scalars.js";
import type { Scope } from "./scope.js";
import { capitalize, memberName, objectLiteral, stem, uncapitalize, type Key } from "./syntax.js";

type LayoutOf<Kind> = Extract<ValueLayout, { kind: Kind }>;

const PAWN = { name: "Pawn", module: "netgen", exportName: "Pawn" };
const QUATERNION_WORDS = ["Largest", "First", "Second", "Third"];

/** Where a value sits, and what it inherits from the values that hold it. */
export interface Position {
  readonly place: string;
  /** The end of the names of its locals, as in `missPosX`. A shape's is unique in its tree. */
  readonly name: string;
  /** The keys that lead to it from the root. */
  readonly path: readonly Key[];
  readonly interpolated: boolean;
  readonly lagCompensated: boolean;
  /** The path of the nearest nullable that holds it. */
  readonly nullable: readonly Key[] | null;
  /** Whether it is a member that may never have been set. */
  readonly mayBeUnset?: true;
}

interface Common extends Position {
  /** The start of the names of its constants. */
  readonly stem: string;
}

export interface ScalarShape extends Common {
  readonly kind: "scalar";
  readonly type: described.ScalarType | PlainData;
  readonly scalar: Scalar;
  readonly leaves: readonly Leaf[];
}

export interface AbsentShape extends Common {
  readonly kind: "absent";
  readonly absent: "null" | "undefined";
  /** Whether it is absent only if it was never set, which its type does not allow for. */
  readonly isUnset: boolean;
  readonly presence: Leaf;
  readonly initiallyPresent: boolean;
  readonly inner: Shape;
}

export interface ObjectShape extends Common {
  readonly kind: "object";
  /** A holder is an entity or a syncable, which generated code never makes. */
  readonly form: "holder" | "struct" | "foreign" | "tuple";
  readonly members: readonly Shape[];
  readonly struct?: described.StructType;
  readonly class?: string | undefined;
}

export interface ArrayShape extends Common {
  readonly kind: "array";
  readonly item: Shape;
  readonly maxItems: number;
}

export type Shape = ScalarShape | AbsentShape | ObjectShape | ArrayShape;

export function rootPosition(place: string): Position {
  return { place, name: "", path: [], interpolated: false, lagCompensated: false, nullable: null };
}

export function memberPosition(holder: Position, key: Key, field?: FieldDescription): Position {
  return {
    place: typeof key === "number" ? `${holder.place}[${key}]` : `${holder.place}.${key}`,
    name: holder.name + (typeof key === "number" ? `At${key}` : capitalize(stem(key))),
    path: [...holder.path, key],
    interpolated: holder.interpolated || field?.interpolated === true,
    lagCompensated: holder.lagCompensated || field?.lagCompensated === true,
    nullable: holder.nullable,
  };
}

export function keyOf(member: Shape): Key {
  return member.path.at(-1)!;
}

/** Builds the shapes of one tree. */
export class ShapeBuilder {
  private readonly names: Set<string> = new Set();

  constructor(private readonly scope: Scope) {}

  shape(type: ValueType, layout: ValueLayout, position: Position): Shape {
    const member = (index: number, name: string, inner: ValueType, field?: FieldDescription): Shape =>
      this.shape(inner, (layout as LayoutOf<"object">).members[index]!.value, memberPosition(position, name, field));
    switch (type.kind) {
      case "struct": {
        const { fields = [] } = heldStruct(this.scope.project.schema, type);
        const members = fields.map((field, n) => member(n, field.name, sentType(field), field));
        return { ...this.object("struct", position, members), struct: type };
      }
      case "object": {
        const members = (type.members ?? []).map((one, n) => member(n, one.name, sentType(one)));
        return { ...this.object("foreign", position, members), class: type.class };
      }
      case "tuple": {
        const { items } = layout as LayoutOf<"tuple">;
        const members = type.items.map((item, n) => this.shape(item, items[n]!, memberPosition(position, n)));
        return this.object("tuple", position, members);
      }
      case "array": {
        const { item, maxItems } = layout as LayoutOf<"array">;
        const each = { ...position, place: `${position.place}[]`, name: `${position.name}Entry` };
        return { ...this.common(position), kind: "array", item: this.shape(type.item, item, each), maxItems };
      }
      case "nullable":
      case "optional": {
        const flag = layout as LayoutOf<"nullable" | "optional">;
        const isUnset = "unset" in type;
        return {
          ...this.common({ ...position, name: `Maybe${position.name}` }),
          kind: "absent",
          absent: type.kind === "nullable" ? "null" : "undefined",
          isUnset,
          presence: this.leaves(flag, position.place, this.claim(`Has${position.name}`))[0]!,
          initiallyPresent: (flag.codes[0] as WordCode).initial === 1,
          inner: this.shape(type.inner, flag.inner, {
            ...position,
            ...(isUnset ? { mayBeUnset: true } : { nullable: position.path }),
          }),
        };
      }
      case "plain": {
        const { word, codes } = layout as LayoutOf<"plain">;
        const common = this.common(position);
        const plain = codes[0] as PlainLayout;
        const code: Code = { ...plain, type: declarePlain(type, plain, common.stem, this.scope) };
        const scalar = plainScalar(code.type, { ...common, scope: this.scope, classes: [] });
        return {
          ...common,
          kind: "scalar",
          type,
          scalar,
          leaves: this.leaves({ word, codes: [code] }, common.place, common.name),
        };
      }
      default: {
        const stored = layout as LayoutOf<typeof type.kind>;
        const common = this.common(position);
        const classes = type.kind === "reference" ? this.classesOf(type) : [];
        const scalar = scalarOf(stored, { ...common, scope: this.scope, classes });
        return { ...common, kind: "scalar", type, scalar, leaves: this.leaves(stored, common.place, common.name) };
      }
    }
  }

  object(form: ObjectShape["form"], position: Position, members: readonly Shape[]): ObjectShape {
    return { ...this.common(position), kind: "object", form, members };
  }

  private classesOf(type: Extract<ValueType, { kind: "reference" }>): string[] {
    return type === PAWN_REFERENCE
      ? [this.scope.declaration(PAWN)]
      : type.classes.map((name) => this.scope.class(name));
  }

  private common(position: Position): Common {
    const key = position.path.findLast((one) => typeof one === "string") ?? position.place.split(/[.(]/).at(-1)!;
    return { ...position, name: this.claim(position.name || "Whole"), stem: uncapitalize(stem(key)) };
  }

  private leaves({ word, codes }: Stored, place: string, name: string): Leaf[] {
    return codes.map((code, index) => {
      const parts = isPair(code) ? ["Low", "High"] : codes.length > 1 ? [QUATERNION_WORDS[index]!] : [];
      const words = parts.map((part) => this.claim(name + part));
      return {
        code: code as Code,
        word: word + index,
        place,
        name: codes.length > 1 ? words[0]! : name,
        wordNames: words.length > 0 ? words : [name],
      };
    });
  }

  private claim(wish: string): string {
    return this.scope.localName(wish, this.names);
  }
}

/** A shape and all that it holds, holders first. */
export function shapesIn(shape: Shape): Shape[] {
  if (shape.kind === "scalar") return [shape];
  const children = shape.kind === "object" ? shape.members : [shape.kind === "absent" ? shape.inner : shape.item];
  return [shape, ...children.flatMap(shapesIn)];
}

export function scalarsIn(shape: Shape): ScalarShape[] {
  return shapesIn(shape).filter((one) => one.kind === "scalar");
}

export function leavesIn(shape: Shape): Leaf[] {
  return shapesIn(shape).flatMap((one) =>
    one.kind === "scalar" ? one.leaves : one.kind === "absent" ? [one.presence] : [],
  );
}

export function plainsIn(shape: Shape): PlainData[] {
  return scalarsIn(shape).flatMap(({ type }) => (type.kind === "plain" ? [type] : []));
}

export function memberTypes(shape: ObjectShape, scope: Scope): string[] {
  return shape.members.map((member) => `${memberName(keyOf(member))}: ${typeOf(member, scope)}`);
}

export function typeOf(shape: Shape, scope: Scope): string {
  if (shape.kind === "scalar") return shape.scalar.typeName;
  if (shape.kind === "absent") return `${typeOf(shape.inner, scope)} | ${shape.absent}`;
  if (shape.kind === "array") return `Array<${typeOf(shape.item, scope)}>`;
  if (shape.struct && !shape.struct.fields) return `${scope.structModule(shape.struct)}.Fields`;
  if (shape.form === "holder" && shape.path.length === 0) return "Fields";
  if (shape.form === "tuple") return `[${shape.members.map((member) => typeOf(member, scope)).join(", ")}]`;
  return shape.members.length === 0 ? "object" : `{ ${memberTypes(shape, scope).join("; ")} }`;
}

/** An array or object literal with the members of a shape. */
export function compose(shape: ObjectShape, valueOf: (member: Shape) => string): string {
  if (shape.form === "tuple") return `[${shape.members.map(valueOf).join(", ")}]`;
  return objectLiteral(shape.members.map((member) => [keyOf(member), valueOf(member)]));
}

/** The default as plain data, which may be shared and is never written to. */
export function defaultOf(shape: Shape, scope: Scope): string {
  const plain = (part: Shape): string => {
    if (part.kind === "scalar") return part.scalar.initial;
    if (part.kind === "absent") return part.initiallyPresent ? plain(part.inner) : part.absent;
    return part.kind === "array" ? "[]" : compose(part, plain);
  };
  const value = plain(shape);
  return /^[[{]/.test(value) ? scope.constant(`${shape.stem}Default`, typeOf(shape, scope), value) : value;
}

/** A new value for a decoder to write into. With `plain`, a foreign object is made without its class. */
export function blankOf(shape: Shape, scope: Scope, plain: boolean = false): string {
  if (shape.kind === "absent") return shape.absent;
  if (shape.kind === "array") return "[]";
  const instance = (name: string): string => `instantiate<${typeOf(shape, scope)}>(${scope.class(name)})`;
  if (shape.kind === "scalar") {
    if (shape.type.kind === "bytes") return "new Uint8Array(0)";
    if (shape.type.kind !== "quaternion") return shape.scalar.initial;
    return shape.type.class ? instance(shape.type.class) : "{ x: 0, y: 0, z: 0, w: 1 }";
  }
  if (shape.struct?.fields) return `(${scope.structModule(shape.struct)}.create() as ${typeOf(shape, scope)})`;
  if (shape.struct) return `${scope.structModule(shape.struct)}.create()`;
  return shape.class && !plain ? instance(shape.class) : compose(shape, (member) => blankOf(member, scope, plain));
}
