import { isPlain } from "./tags.js";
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

function isObject(value: unknown): value is Parts {
  return typeof value === "object" && value !== null;
}

/**
 * What initializers have put in unions and nullable places. A load makes new objects there, since these may be constants
 * that all entities share. They only give the parts that the save lacks.
 */
export class InitialValues {
  private readonly byJson: WeakMap<object, Parts> = new WeakMap();

  /** `json` is what the save has in the same place. */
  note(json: unknown, initial: unknown): void {
    if (isObject(json) && isObject(initial)) this.byJson.set(json, initial);
  }

  /** An initializer tells nothing of a variant that it does not make. */
  of(shape: AnyShape, json: object): Parts | undefined {
    const initial = this.byJson.get(json);
    return initial && isOfShape(shape, initial) ? initial : undefined;
  }
}
