/**
 * Values that stand for all that an earlier schema could have stored: each literal, variant and class of a reference,
 * null, and the ends of each range. The runtime's own readers then try them, so their rules are not stated twice.
 */
import { ShapeTable, classNamesOf } from "../../runtime/description/shapes.js";
import type { FieldType } from "../../runtime/description/types.js";
import { enumForms } from "../../runtime/saves/enums.js";
import type { Json, JsonObject, SavedNames } from "../../runtime/saves/format.js";
import { escapeKey, writeBigint, writeBytes } from "../../runtime/saves/tags.js";
import { namesIn } from "../../runtime/saves/value-writer.js";
import type { Declarations } from "../../runtime/world/schema/description.js";
import type { ObjectShape, Shape } from "../../runtime/world/schema/saved-shapes.js";

/** Readers pass over it. It stands beside the member that is tried, since they stop at an object's first misfit. */
const GAP = { $gap: 1 };

/** Types that all hold each other have too many paths to walk, and the later ones tell nothing new. */
const MAX_VISITS = 64;

export const BIGINTS = [2n ** 63n - 1n, -(2n ** 63n)];

interface NumberType {
  readonly kind: string;
  readonly bits?: number;
  readonly min?: number | string;
  readonly max?: number | string;
}

/** The ends of a range, and a number between them that is whole only if all are. */
export function numbersOf({ kind, bits = 64, min = -Infinity, max = Infinity }: NumberType): number[] {
  if (kind === "angle") return [2 * Math.PI * (1 - 2 ** -bits), 0];
  const largest = bits === 32 ? 3e38 : Number.MAX_VALUE;
  const [low, high] = [Math.max(Number(min), -largest), Math.min(Number(max), largest)];
  const start = Math.max(low, Math.min(0, high - 1));
  return [Math.min(high, start + (kind === "integer" ? 1 : 0.5)), high, low];
}

/** The shapes of saves have no ranges, so this table notes the numbers of each. */
export class Samples extends ShapeTable<string> {
  /** The entities that samples refer to. An id is the index of a class in the schema, plus 1. */
  readonly referred: Set<number> = new Set();
  /** The table that `$names` is an index into. */
  readonly names: SavedNames[] = [];
  private readonly numbers: Map<Shape<string>, number[]> = new Map();
  private readonly entered: Set<number> = new Set();
  private readonly visits: Map<number, number> = new Map();

  constructor(private readonly declarations: Declarations) {
    super(declarations, (name) => name);
  }

  override shapeOf(type: FieldType): Shape<string> {
    const shape = { ...super.shapeOf(type) };
    const isWhole = type.kind === "quantized" && Number.isInteger(type.step) && Number.isInteger(type.min);
    if (shape.kind === "number") this.numbers.set(shape, numbersOf(isWhole ? { ...type, kind: "integer" } : type));
    return shape;
  }

  /** In the JSON form of a save. There are none of a type inside itself. */
  of(shape: Shape<string>, isVariant: boolean = false): Json[] {
    switch (shape.kind) {
      case "boolean":
        return [true, false];
      case "number":
        return this.numbers.get(shape) ?? [0.5];
      case "bigint":
        return BIGINTS.map(writeBigint);
      case "string":
        return ["any text"];
      case "bytes":
        return [writeBytes(Uint8Array.of(0, 255))];
      case "timer":
        return [{ duration: 1, elapsed: 0 }, null];
      case "enum":
        return [...enumForms(shape).values()];
      case "reference":
        return this.idsOf(shape.classes).map((id) => ({ $entity: id }));
      case "nullable":
      case "optional":
        return [...this.of(shape.inner), shape.kind === "nullable" ? null : { $undefined: true }];
      case "named":
        return this.ofNamed(shape.index, isVariant);
      case "union":
        return shape.variants.flatMap((variant) => this.of(variant, true));
      case "object":
        return this.ofObject(shape, isVariant);
      case "tuple":
        return this.rowsOf(shape.items, isVariant);
      case "list":
        return [this.of(shape.item)];
      case "map":
        return this.ofMap(this.of(shape.key), this.of(shape.item), shape.form === "Record");
    }
  }

  /** The members of an entity or an input are judged one by one, so each object can try a sample of them all. */
  ofRoot(shape: ObjectShape<string>): JsonObject[] {
    const parts = shape.members.map((member) => this.ofPart(member.shape));
    const length = parts.reduce((most, samples) => Math.max(most, samples.length), 1);
    const rowAt = (index: number): Json[] => parts.map((samples) => (index < samples.length ? samples[index]! : GAP));
    return Array.from({ length }, (_, index) => this.objectOf(shape, rowAt(index)));
  }

  private ofPart(shape: Shape<string>): Json[] {
    if (this.entered.size === 0) this.visits.clear();
    return this.of(shape);
  }

  private ofObject(shape: ObjectShape<string>, isVariant: boolean): JsonObject[] {
    const shapes = shape.members.map((member) => member.shape);
    return this.rowsOf(shapes, isVariant).map((row) => this.objectOf(shape, row));
  }

  /** With no `row`, it has the names of its members and no values. */
  objectOf(shape: ObjectShape<string>, row: readonly Json[] = []): JsonObject {
    const members = shape.members.map(({ name, label = name }, index) => {
      return [escapeKey(label), index < row.length ? row[index] : GAP];
    });
    return {
      ...(shape.name !== undefined && { $class: shape.name }),
      ...(Object.fromEntries(members) as JsonObject),
      $names: this.names.push(namesIn(shape)) - 1,
    };
  }

  /** One row that is full, and one for each sample of each part. A variant keeps the tags by which it is told. */
  private rowsOf(shapes: readonly Shape<string>[], isVariant: boolean = false): Json[][] {
    const parts = shapes.map((shape) => this.ofPart(shape));
    const full = parts.map(([first = GAP]) => first);
    const blank = full.map((first, index) => (isVariant && shapes[index]!.kind === "enum" ? first : GAP));
    return [full, ...parts.flatMap((samples, index) => samples.map((sample) => blank.with(index, sample)))];
  }

  idsOf(classes: readonly string[]): number[] {
    return this.declarations.entities.flatMap((entity, index) => {
      if (entity.save === "never" || !namesOfClass(entity).some((name) => classes.includes(name))) return [];
      this.referred.add(index + 1);
      return index + 1;
    });
  }

  private ofNamed(index: number, isVariant: boolean): Json[] {
    const visits = this.visits.get(index) ?? 0;
    if (this.entered.has(index) || visits >= MAX_VISITS) return [];
    this.visits.set(index, visits + 1);
    this.entered.add(index);
    const samples = this.of(this.types[index]!, isVariant);
    this.entered.delete(index);
    return samples;
  }

  /** One entry each, since the keys of a record would collide. */
  private ofMap(keys: readonly Json[], items: readonly Json[], isRecord: boolean): Json[] {
    const [key, item] = [keys[0], items[0]];
    if (key === undefined || item === undefined) return [isRecord ? {} : []];
    const pairs = [...keys.map((each) => [each, item]), ...items.map((each) => [key, each])];
    const textOf = (name: Json | undefined): string => String((name as JsonObject | null)?.$value ?? name);
    return pairs.map(([name, value]) => (isRecord ? { [escapeKey(textOf(name))]: value! } : [[name!, value!]]));
  }
}

/** All by which a reference may name a class. */
export function namesOfClass(entity: Declarations["entities"][number]): string[] {
  return [...classNamesOf(entity), ...(entity.base.endsWith("Controller") ? ["Controller"] : [])];
}
