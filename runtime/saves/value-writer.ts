import type { ListShape, MapShape, ObjectShape, SavedMember, Shape } from "../world/schema/saved-shapes.js";
import type { SyncTimer } from "../world/sync-timer.js";
import { isTypedForm } from "./conversions.js";
import { enumForms } from "./enums.js";
import type { Json, JsonObject, SavedNames } from "./format.js";
import { type Holder, KEPT, type Patch } from "./kept.js";
import { LiveVariants, testOf } from "./live-variants.js";
import type { SaveGraph, View } from "./save-graph.js";
import { escapeKey, gapOf, isPlain, put, writeBigint, writeBytes, writeNumber } from "./tags.js";
import { type Write, WriteBack, innerPatch } from "./write-back.js";

const BYTES: View<JsonObject> = {
  create: () => ({}),
  fill: (bytes: Uint8Array, out) => void Object.assign(out, writeBytes(bytes)),
};

/** Turns the live values of one class into JSON data. Each shape becomes a function once. */
export class ValueWriter {
  private readonly compiled: Map<Shape, Write> = new Map();
  private readonly variants: LiveVariants;
  protected readonly writeBack: WriteBack;
  /** Whether it only adds to what other writers have written of an object. */
  protected readonly isWeak: boolean = false;

  constructor(
    private readonly types: readonly Shape[],
    protected readonly graph: SaveGraph,
  ) {
    this.variants = new LiveVariants(types);
    this.writeBack = new WriteBack(graph);
  }

  /** For an object that only one place can hold: an entity, or an input. */
  members(members: readonly SavedMember[], place: string): (holder: object) => JsonObject {
    const view = this.objectView({ kind: "object", members }, place);
    return (holder) => {
      const out = view.create(holder as never);
      view.fill(holder as never, out, undefined);
      return out;
    };
  }

  compile(shape: Shape, place: string): Write {
    if (!this.compiled.has(shape)) {
      const [fits, write] = [testOf(shape), this.writeOf(shape, place)];
      const { ports } = this.graph;
      this.compiled.set(shape, (value, patch) => (fits(value) ? write(value, patch) : void ports.misfit(place, value)));
    }
    return this.compiled.get(shape)!;
  }

  private writeOf(shape: Shape, place: string): Write {
    const { graph } = this;
    switch (shape.kind) {
      case "boolean":
      case "string":
        return (value) => value as Json;
      case "enum": {
        if (!shape.names) return (value) => value as Json;
        const forms = enumForms(shape);
        return (value) => forms.get(value);
      }
      case "number":
        return writeNumber as Write;
      case "bigint":
        return writeBigint as Write;
      case "bytes":
        return (value) => graph.write(value as object, BYTES);
      case "timer":
        return writeTimer as Write;
      case "reference":
        return (value) => (value === null ? null : { $entity: graph.ports.refer(value as object) });
      case "nullable": {
        const inner = this.compile(shape.inner, place);
        return (value, patch) => (value === null ? null : (inner(value, patch) ?? null));
      }
      case "optional": {
        const inner = this.compile(shape.inner, place);
        return (value, patch) => {
          const json = value === undefined ? undefined : inner(value, patch);
          return json === undefined ? { $undefined: true } : json;
        };
      }
      case "named": {
        // Put off, because the type may hold itself.
        let write: Write | undefined;
        return (value, patch) => (write ??= this.compile(this.types[shape.index]!, place))(value, patch);
      }
      case "union": {
        const writes = shape.variants.map((variant) => this.compile(variant, place));
        const choose = this.variants.chooser(shape.variants);
        return (value, patch) => {
          const write = writes[choose(value)];
          return write ? write(value, patch) : void graph.ports.misfit(place, value);
        };
      }
      case "object":
        return this.through(this.objectView(shape, place));
      case "tuple":
        return this.through(this.tupleView(shape.items, place));
      case "list":
        return this.through(this.listView(shape, place), shape.form);
      case "map":
        return this.through(this.mapView(shape, place), shape.form);
    }
  }

  /** A syncable collection belongs to one member, so the graph need not remember it. */
  private through(view: View, form: string = ""): Write {
    if (!form.startsWith("Sync")) return (value, patch) => this.graph.write(value as object, view, patch);
    return (value, patch) => {
      const out = view.create(value as never);
      view.fill(value as never, out, patch);
      return out;
    };
  }

  private objectView(shape: ObjectShape, place: string): View<JsonObject> {
    const members = shape.members.map(({ name, label = name, mayBeUnset, shape: type }) => ({
      name,
      key: escapeKey(label),
      write: this.compile(type, `${place}.${name}`),
      isNumber: type.kind === "number",
      isOptional: type.kind === "optional",
      mayBeUnset: mayBeUnset === true && type.kind !== "optional",
    }));
    const names = namesIn(shape);
    const head = { ...(shape.name !== undefined && { $class: shape.name }) };
    const tail = { ...(Object.keys(names).length > 0 && { $names: this.graph.indexOf(names) }) };
    // A copy of this has its final layout at once, which is faster than growing an object key by key.
    const blanks = Object.fromEntries(members.map(({ key }) => [key, null]));
    const template = JSON.parse(JSON.stringify({ ...head, ...blanks, ...tail })) as JsonObject;
    const fill = (holder: Holder, out: JsonObject): void => {
      const kept = holder[KEPT];
      for (const { name, key, write, isNumber, isOptional, mayBeUnset } of members) {
        const value = holder[name];
        if (isNumber && Number.isFinite(value) && !Object.is(value, -0)) out[key] = value as number;
        else if (isOptional && value === undefined && isPlain(holder)) delete out[key];
        else if ((mayBeUnset && value === undefined) || kept?.patches.has(name)) out[key] = orGap(undefined);
        else out[key] = orGap(write(value));
      }
      if (kept) this.writeBack.members(holder, kept, members, out);
    };
    return { create: () => ({ ...template }), fill };
  }

  private tupleView(shapes: readonly Shape[], place: string): View<Json[]> {
    const writes = shapes.map((item, index) => this.compile(item, `${place}[${index}]`));
    const fill = (items: unknown[], out: Json[], patch: Patch | undefined): void => {
      if (patch) this.writeBack.begin(patch);
      for (const [index, write] of writes.entries()) {
        out.push(orGap(write(items[index], patch && innerPatch(patch, index, items[index], items))));
      }
      if (patch) this.writeBack.items(patch, out);
    };
    return { create: () => [], fill };
  }

  /** A hole, and an item that does not fit, leave a gap, so that the later items keep their places. */
  private listView({ item, form }: ListShape, place: string): View<Json[]> {
    const write =
      isTypedForm(form) && item.kind === "number" ? (writeNumber as Write) : this.compile(item, `${place}[]`);
    const hasPlaces = !form.endsWith("Set");
    const fill = (list: Iterable<unknown>, out: (Json | undefined)[], patch: Patch | undefined): void => {
      const all = patch && [...list];
      if (patch) this.writeBack.begin(patch);
      let count = 0;
      let hasGaps = false;
      for (const each of list) {
        const isHole = each === undefined && item.kind !== "optional";
        const json = isHole ? undefined : write(each, patch && innerPatch(patch, count, each, all!));
        if (json !== undefined || hasPlaces) out[count++] = json;
        if (json === undefined) hasGaps = true;
      }
      if (patch) this.writeBack.items(patch, out);
      if (hasGaps) joinGaps(out);
    };
    // An array that grows from nothing takes room for 17 items, which the collector then has to move.
    const create = form === "Array" ? (list: unknown[]): Json[] => new Array<Json>(list.length) : (): Json[] => [];
    return { create, fill, isWeak: this.isWeak };
  }

  private mapView({ form, key, item }: MapShape, place: string): View {
    const isRecord = form === "Record";
    const writeKey = isRecord ? (name: unknown): Json => name as string : this.compile(key, `A key of ${place}`);
    const writeItem = this.compile(item, `${place}[]`);
    const fill = (map: object, out: JsonObject | Json[], patch: Patch | undefined): void => {
      const entries = isRecord ? Object.entries(map) : (map as Iterable<[unknown, unknown]>);
      const all = patch && [...entries].map(([, each]) => each as unknown);
      if (patch) this.writeBack.begin(patch);
      const pairs = isRecord ? [] : (out as Json[][]);
      for (const [name, each] of entries) {
        const [first, second] = [writeKey(name), writeItem(each, patch && innerPatch(patch, name, each, all!))];
        if (first !== undefined && second !== undefined) pairs.push([first, second]);
      }
      if (patch) this.writeBack.pairs(patch, pairs, isRecord);
      if (isRecord) for (const [name, json] of pairs) put(out, escapeKey(String(name)), json);
    };
    return { create: () => (isRecord ? {} : []), fill, isWeak: this.isWeak };
  }
}

/** What a reader with another schema needs to know about the names in an object of this type. */
export function namesIn({ members, was: classWas = [] }: ObjectShape<unknown>): SavedNames {
  const known = members.flatMap(({ name, label = name, shape }) => (shape.kind === "optional" ? label : []));
  const was = members.flatMap(({ name, was }): [string, string[]][] => (was?.length ? [[name, [...was]]] : []));
  return {
    ...(known.length > 0 && { known }),
    ...(was.length > 0 && { was: Object.fromEntries(was) }),
    ...(classWas.length > 0 && { classWas: [...classWas] }),
  };
}

function orGap(json: Json | undefined): Json {
  return json === undefined ? { $gap: 1 } : json;
}

function joinGaps(items: (Json | undefined)[]): void {
  for (const json of items.splice(0)) {
    const before = json === undefined ? gapOf(items.at(-1)) : 0;
    if (before > 0) items[items.length - 1] = { $gap: before + 1 };
    else items.push(orGap(json));
  }
}

function writeTimer({ duration, elapsed, isPaused, isRunning, isDone }: SyncTimer): Json {
  if (isPaused) return { duration, elapsed, paused: true };
  return isRunning || isDone ? { duration, elapsed } : null;
}
