/** Tells which shapes a live value has. */
import { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { Shape } from "../world/schema/saved-shapes.js";
import { LOOKAHEAD, Lookahead, sum } from "./lookahead.js";
import { savedClassOf } from "./schema.js";

type Members = Record<string, unknown>;
type Test = (value: unknown) => boolean;

const TESTS = new WeakMap<Shape, Test>();

/** Whether a value has this shape on its surface. */
export function testOf(shape: Shape): Test {
  return TESTS.get(shape) ?? TESTS.set(shape, makeTest(shape)).get(shape)!;
}

function makeTest(shape: Shape): Test {
  switch (shape.kind) {
    case "boolean":
      return (value) => typeof value === "boolean";
    case "string":
      return (value) => typeof value === "string";
    case "number":
    case "bigint":
      return (value) => typeof value === shape.kind;
    case "bytes":
      return (value) => value instanceof Uint8Array;
    case "enum":
      return (value) => shape.values.includes(value as string);
    case "reference":
      // A load leaves null in place of an entity that is not in the save, whatever the type says.
      return (value) => value === null || (value instanceof Entity && isAmong(value, shape.classes));
    case "tuple":
      return Array.isArray;
    case "list":
    case "map":
      return containerTest(shape.form);
    case "object":
    case "timer":
      return isObject;
    default:
      return () => true;
  }
}

/** Chooses among the variants of the unions of one class. It holds while the values do not change. */
export class LiveVariants {
  private readonly lookahead: Lookahead = new Lookahead();

  constructor(private readonly types: readonly Shape[]) {}

  /** Makes what gives the index of the variant that loses the least, or -1. A subclass stands before its base. */
  chooser(variants: readonly Shape[]): (value: unknown) => number {
    const tests = variants.map((variant) => this.variantTest(variant));
    return (value) => {
      let best = -1;
      let least = -1;
      for (let index = 0; index < tests.length; index++) {
        if (!tests[index]!(value)) continue;
        if (best >= 0) {
          if (least < 0) least = this.flaws(variants[best]!, value, LOOKAHEAD);
          if (least === 0) break;
          const flaws = this.flaws(variants[index]!, value, LOOKAHEAD);
          if (flaws >= least) continue;
          least = flaws;
        }
        best = index;
      }
      return best;
    };
  }

  /** What tells the variants of a union apart, without a look inside. */
  private variantTest(given: Shape): Test {
    const shape = given.kind === "named" ? this.types[given.index]! : given;
    if (shape.kind === "tuple") return (value) => Array.isArray(value) && value.length === shape.items.length;
    if (shape.kind !== "object") return testOf(shape);
    const { class: type, members } = shape;
    if (type) return (value) => value instanceof type;
    const tags = members.flatMap(({ name, shape: tag }) => (tag.kind === "enum" ? { name, values: tag.values } : []));
    return (value) => {
      if (!isObject(value)) return false;
      for (const { name, values } of tags) if (!values.includes((value as Members)[name] as string)) return false;
      return isRecord(value);
    };
  }

  /** How many parts of the value a save with this shape would leave out. */
  private flaws(shape: Shape, value: unknown, levels: number): number {
    if (shape.kind === "named") return this.flaws(this.types[shape.index]!, value, levels);
    if ("inner" in shape) {
      return value === (shape.kind === "nullable" ? null : undefined) ? 0 : this.flaws(shape.inner, value, levels);
    }
    if (shape.kind === "union") {
      const candidates = shape.variants.filter((variant) => this.variantTest(variant)(value));
      return candidates.length > 0 ? Math.min(...candidates.map((each) => this.flaws(each, value, levels))) : 1;
    }
    if (!testOf(shape)(value)) return 1;
    if (!isObject(value)) return 0;
    return this.lookahead.cost(shape, value as object, levels, (left) => this.flawsInside(shape, value, left));
  }

  private flawsInside(shape: Shape, value: unknown, levels: number): number {
    switch (shape.kind) {
      case "object": {
        const { members } = shape;
        const keys = shape.class ? [] : Object.keys(value as object);
        const extra = keys.filter((key) => !members.some(({ name }) => name === key)).length;
        return extra + sum(members, (member) => this.flaws(member.shape, (value as Members)[member.name], levels));
      }
      case "tuple":
        return sum(shape.items, (item, index) => this.flaws(item, (value as unknown[])[index], levels));
      case "list":
        return sum(value as Iterable<unknown>, (item) => this.flaws(shape.item, item, levels));
      case "map":
        return shape.form === "Record"
          ? sum(Object.values(value as object), (item) => this.flaws(shape.item, item, levels))
          : sum(
              value as Iterable<[unknown, unknown]>,
              ([key, item]) => this.flaws(shape.key, key, levels) + this.flaws(shape.item, item, levels),
            );
      default:
        return 0;
    }
  }
}

function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

function isRecord(value: unknown): boolean {
  return isObject(value) && !(Symbol.iterator in (value as object)) && !(value instanceof Entity);
}

function isAmong(entity: Entity, classes: readonly string[]): boolean {
  const names = savedClassOf(replicaOf(entity).kind.type).is;
  return classes.some((name) => names.includes(name));
}

function containerTest(form: string): Test {
  if (form.startsWith("Sync")) return isObject;
  if (form === "Record") return isRecord;
  const type = Reflect.get(globalThis, form) as new () => object;
  return form === "Array" ? Array.isArray : (value) => value instanceof type;
}
