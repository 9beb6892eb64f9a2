/** Expands a type into a tree whose scalars know their words, their defaults and where they were declared. */
import type { ClassRef, Constant, FieldModel, StructModel, ValueType } from "../model.js";
import { isPair, type Leaf } from "./leaves.js";
import { scalarOf, wordCode, type Scalar, type ScalarType } from "./scalars.js";
import type { Scope } from "./scope.js";
import { memberName, objectLiteral, stem, uncapitalize, type Key } from "./syntax.js";

/** Where a value sits, and what it inherits from the values that hold it. */
export interface Position {
  readonly place: string;
  /** The keys that lead to it from the root. */
  readonly path: readonly Key[];
  readonly interpolated: boolean;
  readonly lagCompensated: boolean;
  /** The path of the nearest nullable that holds it. */
  readonly nullable: readonly Key[] | null;
}

interface Common extends Position {
  /** Unique in its tree, for the names of locals. */
  readonly id: number;
  /** The start of the names of its constants. */
  readonly stem: string;
}

export interface ScalarShape extends Common {
  readonly kind: "scalar";
  readonly type: ScalarType;
  readonly scalar: Scalar;
  readonly leaves: readonly Leaf[];
}

export interface AbsentShape extends Common {
  readonly kind: "absent";
  readonly absent: "null" | "undefined";
  readonly presence: Leaf;
  readonly initiallyPresent: boolean;
  readonly inner: Shape;
}

export interface ObjectShape extends Common {
  readonly kind: "object";
  /** A holder is an entity or a syncable, which generated code never makes. */
  readonly form: "holder" | "struct" | "foreign" | "tuple";
  readonly members: readonly Shape[];
  readonly struct?: StructModel;
  readonly class?: ClassRef | null;
}

export interface ArrayShape extends Common {
  readonly kind: "array";
  readonly item: Shape;
  readonly maxItems: number;
}

export type Shape = ScalarShape | AbsentShape | ObjectShape | ArrayShape;

export function rootPosition(place: string): Position {
  return { place, path: [], interpolated: false, lagCompensated: false, nullable: null };
}

export function memberPosition(holder: Position, key: Key, field?: FieldModel): Position {
  return {
    place: typeof key === "number" ? `${holder.place}[${key}]` : `${holder.place}.${key}`,
    path: [...holder.path, key],
    interpolated: holder.interpolated || field?.interpolated === true,
    lagCompensated: holder.lagCompensated || field?.lagCompensated === true,
    nullable: holder.nullable,
  };
}

export function keyOf(member: Shape): Key {
  return member.path.at(-1)!;
}

export function partOf(constant: Constant, key: Key): Constant {
  if (typeof constant !== "object" || constant === null || !Object.hasOwn(constant, key)) return undefined;
  return (constant as Record<Key, Constant>)[key];
}

/** `outer`, with what it leaves undefined taken from `inner`. */
export function overlay(outer: Constant, inner: Constant): Constant {
  if (outer === undefined) return inner;
  if (typeof outer !== "object" || typeof inner !== "object" || outer === null || inner === null) return outer;
  const keys = Object.keys({ ...inner, ...outer });
  return Object.fromEntries(keys.map((key) => [key, overlay(partOf(outer, key), partOf(inner, key))]));
}

/** Builds the shapes of one tree, and gives out its words in order. */
export class ShapeBuilder {
  size: number = 0;
  private count: number = 0;

  constructor(private readonly scope: Scope) {}

  shape(type: ValueType, position: Position, initial: Constant): Shape {
    const common = this.common(position);
    const member = (key: Key, inner: ValueType, field?: FieldModel): Shape =>
      this.shape(inner, memberPosition(position, key, field), overlay(partOf(initial, key), field?.initial));
    switch (type.kind) {
      case "struct": {
        const members = type.struct.fields.map((field) => member(field.name, field.type as ValueType, field));
        return { ...common, kind: "object", form: "struct", struct: type.struct, members };
      }
      case "foreign": {
        const members = type.members.map((one) => member(one.name, one.type));
        return { ...common, kind: "object", form: "foreign", class: type.class, members };
      }
      case "tuple":
        return {
          ...common,
          kind: "object",
          form: "tuple",
          members: type.items.map((item, index) => member(index, item)),
        };
      case "array": {
        const item = this.shape(type.item, { ...position, place: `${position.place}[]` }, undefined);
        return { ...common, kind: "array", item, maxItems: type.maxItems };
      }
      case "nullable":
      case "optional": {
        const initiallyPresent = initial !== null && initial !== undefined;
        const presence = this.leaf(wordCode(1, initiallyPresent ? 1 : 0), position);
        const inner = this.shape(type.inner, { ...position, nullable: position.path }, initial ?? undefined);
        const absent = type.kind === "nullable" ? "null" : "undefined";
        return { ...common, kind: "absent", absent, presence, initiallyPresent, inner };
      }
      default: {
        const scalar = scalarOf(type, { ...common, scope: this.scope, initial });
        return {
          ...common,
          kind: "scalar",
          type,
          scalar,
          leaves: scalar.codes.map((code) => this.leaf(code, position)),
        };
      }
    }
  }

  object(form: "holder" | "tuple", position: Position, members: readonly Shape[]): ObjectShape {
    return { ...this.common(position), kind: "object", form, members };
  }

  private common(position: Position): Common {
    const name = position.path.findLast((key) => typeof key === "string") ?? position.place.split(/[.(]/).at(-1)!;
    return { ...position, id: this.count++, stem: uncapitalize(stem(name)) };
  }

  private leaf(code: Leaf["code"], { place }: Position): Leaf {
    const word = this.size;
    this.size += isPair(code) ? 2 : 1;
    return { code, word, place };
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

export function memberTypes(shape: ObjectShape, scope: Scope): string[] {
  return shape.members.map((member) => `${memberName(keyOf(member))}: ${typeOf(member, scope)}`);
}

export function typeOf(shape: Shape, scope: Scope): string {
  if (shape.kind === "scalar") return shape.scalar.typeName;
  if (shape.kind === "absent") return `${typeOf(shape.inner, scope)} | ${shape.absent}`;
  if (shape.kind === "array") return `Array<${typeOf(shape.item, scope)}>`;
  if (shape.struct) return `${scope.structModule(shape.struct)}.Fields`;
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
  const instance = (type: ClassRef): string => `instantiate<${typeOf(shape, scope)}>(${scope.declaration(type)})`;
  if (shape.kind === "scalar") {
    if (shape.type.kind === "bytes") return "new Uint8Array(0)";
    if (shape.type.kind !== "quaternion") return shape.scalar.initial;
    return shape.type.class ? instance(shape.type.class) : "{ x: 0, y: 0, z: 0, w: 1 }";
  }
  if (shape.struct) return `${scope.structModule(shape.struct)}.create()`;
  return shape.class && !plain ? instance(shape.class) : compose(shape, (member) => blankOf(member, scope, plain));
}
