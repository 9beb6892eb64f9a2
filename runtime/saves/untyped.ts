/** `player.data` and teams, whose types the schema does not give. Each value gets the shape that it seems to have. */
import { Entity } from "../world/entity.js";
import type { Shape } from "../world/schema/saved-shapes.js";
import { isTypedForm } from "./conversions.js";
import type { Place } from "./findings.js";
import type { Json, JsonObject } from "./format.js";
import { KeepingReader } from "./keeping-reader.js";
import { type Holder, KEPT, type Patch } from "./kept.js";
import type { Misfit } from "./misfits.js";
import type { View } from "./save-graph.js";
import { escapeKey, isTag, isUntagged, put, readBigint, readNumber, tagged, unescapeKey } from "./tags.js";
import { writeBigint, writeNumber } from "./tags.js";
import { NOTHING, type Recipe } from "./value-reader.js";
import { ValueWriter } from "./value-writer.js";
import { type AnyShape, valueAt } from "./variants.js";
import type { Write } from "./write-back.js";

/** Stands for any value, `undefined` included. It is known by its identity. */
export const ANY: Shape = { kind: "optional", inner: { kind: "string" } };
const BYTES: Shape = { kind: "bytes" };
const REFERENCE: Shape = { kind: "reference", classes: ["Entity"] };
const ARRAY: Shape = { kind: "list", form: "Array", item: ANY };
const SET: Shape = { kind: "list", form: "Set", item: ANY };
const MAP: Shape = { kind: "map", form: "Map", key: ANY, item: ANY };

function typedList(form: string): Shape {
  return { kind: "list", form, item: { kind: form.startsWith("Big") ? "bigint" : "number" } };
}

/** An instance of a class becomes a plain object, and a function becomes undefined. */
export class UntypedWriter extends ValueWriter {
  protected override readonly isWeak: boolean = true;

  override compile(shape: Shape, place: string): Write {
    return shape === ANY ? (value, patch) => this.write(value, patch) : super.compile(shape, place);
  }

  /** The object alone, without the tag that says what kind of container it is. */
  contentsOf(value: object): Json {
    const json = this.write(value);
    return tagged(json, "$map") ?? tagged(json, "$set") ?? tagged(json, "$items") ?? json;
  }

  write(value: unknown, patch?: Patch): Json {
    const as = (shape: Shape): Json => this.compile(shape, "player.data")(value, patch)!;
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") return writeNumber(value);
    if (typeof value === "bigint") return writeBigint(value);
    if (typeof value !== "object") {
      if (value !== undefined) this.graph.ports.misfit("player.data", value);
      return { $undefined: true };
    }
    if (value instanceof Entity) return as(REFERENCE);
    if (value instanceof Uint8Array) return as(BYTES);
    if (value instanceof Date) return this.graph.write(value, DATE);
    if (value instanceof Map) return { $map: as(MAP) };
    if (value instanceof Set) return { $set: as(SET) };
    if (Array.isArray(value)) return as(ARRAY);
    const form = ArrayBuffer.isView(value) ? (Reflect.get(value, Symbol.toStringTag) as string) : "";
    return isTypedForm(form) ? { $typed: form, $items: as(typedList(form)) } : this.graph.write(value, this.object);
  }

  private readonly object: View<JsonObject> = {
    isWeak: true,
    create: () => ({}),
    fill: (holder: Holder, out) => {
      const kept = holder[KEPT];
      const members = Object.keys(holder).map((name) => ({ name, key: escapeKey(name), write: this.compile(ANY, "") }));
      for (const { name, key } of members) put(out, key, kept?.patches.has(name) ? null : this.write(holder[name]));
      if (kept) this.writeBack.members(holder, kept, members, out);
    },
  };
}

const DATE: View<JsonObject> = {
  create: () => ({}),
  fill: (date: Date, out) => void (out.$date = writeNumber(date.getTime())),
};

/** It runs after the entities are read, because a member that holds the same object knows its type. */
export class UntypedReader extends KeepingReader {
  private readonly shapes: Map<unknown, AnyShape> = new Map();
  private readonly dates: Map<unknown, Date> = new Map();
  private readonly visited: Set<unknown> = new Set();

  override read(shape: AnyShape, json: unknown, present: unknown, place: Place): unknown {
    if (shape !== ANY) return super.read(shape, json, present, place);
    if (typeof json !== "object" || json === null) return json;
    const contents = tagged(json, "$map") ?? tagged(json, "$set") ?? tagged(json, "$items") ?? json;
    const typed = this.keeper.objects.from(contents);
    if (typed?.shape && typed.shape.kind !== "object") return (this.visit(contents, place), typed.value);
    if (isUntagged(json)) return super.read(this.shapeOfObject(json), json, undefined, place);
    if (tagged(json, "$undefined") === true) return undefined;
    const time = readNumber(tagged(json, "$date"));
    if (time !== undefined) return this.dates.get(json) ?? this.dates.set(json, new Date(time)).get(json);
    const known = shapeOfTag(json);
    if (known) return super.read(known, contents, undefined, place);
    const scalar = tagged(json, "$value") ?? readNumber(json) ?? readBigint(json);
    if (scalar === undefined) this.findings.refuse(place, json, "a value that netgen has saved");
    return scalar ?? NOTHING;
  }

  protected override build(recipe: Recipe): object {
    return this.buildWith(recipe, null);
  }

  protected override misfitIn(_shape: AnyShape, json: unknown, place: Place, wasKept: boolean): Misfit | null {
    return tagged(json, "$entity") === undefined ? null : super.misfitIn(REFERENCE, json, place, wasKept);
  }

  protected override absentOf(): null {
    return null;
  }

  /** Its members are those that no type has taken. */
  private shapeOfObject(json: JsonObject): AnyShape {
    if (!this.shapes.has(json)) {
      const holder = this.keeper.objects.from(json)?.value;
      const isOpen = (name: string): boolean =>
        !holder || !this.keeper.hasTaken(holder, name) || !!this.keeper.objects.from(valueAt(json, name));
      const names = Object.keys(json).flatMap((key) => (isTag(key) ? [] : unescapeKey(key)));
      this.shapes.set(json, { kind: "object", members: names.filter(isOpen).map((name) => ({ name, shape: ANY })) });
    }
    return this.shapes.get(json)!;
  }

  /** The items of a container that a type has filled may have more members than that type knows. */
  private visit(json: unknown, place: Place): void {
    if (this.visited.size === this.visited.add(json).size) return;
    for (const part of Object.values(json as object) as unknown[]) {
      const parts = Array.isArray(part) && !this.keeper.objects.from(part) ? (part as unknown[]) : [part];
      for (const each of parts) if (this.keeper.objects.from(each)) this.read(ANY, each, undefined, place.item(0));
    }
  }
}

function shapeOfTag(json: object): Shape | undefined {
  const form = tagged(json, "$typed");
  if (typeof form === "string" && isTypedForm(form) && form in globalThis) return typedList(form);
  if (Array.isArray(json)) return ARRAY;
  const shapes = { $map: MAP, $set: SET, $bytes: BYTES, $entity: REFERENCE };
  return Object.entries(shapes).find(([tag]) => tag in json)?.[1];
}
