import type { ObjectShape, Shape } from "../world/schema/saved-shapes.js";
import { emptyContainer, fill } from "./conversions.js";
import { LiveVariants } from "./live-variants.js";
import { isObject, isPlain, put } from "./tags.js";
import type { AnyShape } from "./variants.js";

export type Parts = Readonly<Record<string | number, unknown>>;

/** As far as its surface says. */
function mayHold(shape: AnyShape, value: unknown): boolean {
  if (shape.kind === "enum") return shape.values.includes(value as string);
  if (["boolean", "number", "bigint", "string"].includes(shape.kind)) return typeof value === shape.kind;
  return value !== undefined || shape.kind === "optional";
}

function isOfShape(shape: AnyShape, value: Parts): boolean {
  if (shape.kind === "tuple") {
    const { items } = shape;
    return Array.isArray(value) && value.length === items.length && items.every((item, n) => mayHold(item, value[n]));
  }
  if (shape.kind !== "object") return false;
  if (typeof shape.class === "function") return Object.getPrototypeOf(value) === shape.class.prototype;
  return isPlain(value) && shape.members.every((member) => mayHold(member.shape, value[member.name]));
}

export function createObject({ class: type, bare }: ObjectShape<unknown>): object {
  if (typeof type !== "function") return {};
  return bare ? (Object.create(type.prototype as object) as object) : new (type as new () => object)();
}

/**
 * What initializers have put in unions and nullable places. A load makes new objects there, since these may be constants
 * that all entities share. They only give the parts that the save lacks.
 */
export class InitialValues {
  private readonly byJson: WeakMap<object, Parts> = new WeakMap();

  constructor(private readonly types: readonly AnyShape[]) {}

  /** `json` is what the save has in the same place. */
  note(json: unknown, initial: unknown): void {
    if (isObject(json) && isObject(initial)) this.byJson.set(json, initial);
  }

  /** An initializer tells nothing of a variant that it does not make. */
  of(shape: AnyShape, json: object): Parts | undefined {
    const initial = this.byJson.get(json);
    return initial && isOfShape(shape, initial) ? initial : undefined;
  }

  /** A part of an initial value, as objects that the game can write to without changing a constant. */
  copy(shape: AnyShape, value: unknown, copies: Map<object, object> = new Map()): unknown {
    if (!isObject(value)) return value;
    if (copies.has(value)) return copies.get(value);
    if (ArrayBuffer.isView(value)) return structuredClone(value);
    const inner = (part: AnyShape | undefined, each: unknown): unknown => (part ? this.copy(part, each, copies) : each);
    const keep = (made: object): object => (copies.set(value, made), made);
    switch (shape.kind) {
      case "named":
        return inner(this.types[shape.index], value);
      case "nullable":
      case "optional":
        return inner(shape.inner, value);
      case "union": {
        const choose = new LiveVariants(this.types as Shape[]).chooser(shape.variants as Shape[]);
        return inner(shape.variants[choose(value)], value);
      }
      case "object": {
        if (!isPlain(value) && !isOfShape(shape, value)) return value;
        const made = keep(isPlain(value) ? { ...value } : createObject(shape));
        for (const { name, shape: part } of shape.members) if (name in value) put(made, name, inner(part, value[name]));
        return made;
      }
      case "tuple":
        return Object.assign(
          keep([]),
          shape.items.map((item, n) => inner(item, value[n])),
        );
      case "list":
      case "map": {
        if (shape.form.startsWith("Sync")) return value;
        const made = keep(emptyContainer(shape, undefined));
        const items = shape.form === "Record" ? Object.entries(value) : [...(value as unknown as Iterable<Parts>)];
        const copyItem = (item: Parts | unknown[]): unknown =>
          shape.kind === "list" ? inner(shape.item, item) : [inner(shape.key, item[0]), inner(shape.item, item[1])];
        fill(made, shape.form, items.map(copyItem));
        return made;
      }
      default:
        return value;
    }
  }
}
