import type { ListShape, MapShape, ObjectShape, SavedMember, Shape } from "../world/schema/saved-shapes.js";
import type { TimerState } from "../world/sync-timer.js";
import { fill, readScalar } from "./conversions.js";
import type { Findings, Place } from "./findings.js";
import type { JsonObject } from "./format.js";
import { matchMembers } from "./matching.js";
import { escapeKey, isPlain, isTag, isUntagged, put, readBytes, tagged, unescapeKey } from "./tags.js";
import { couldBe, describeShape } from "./variants.js";

/** Stands for a value that is refused, or that needs an entity which the save has lost. */
const NOTHING = Symbol("nothing");

type AnyShape = Shape<unknown>;
type Members = Record<string, unknown>;

/** The variant that a union has taken for the value at one place. */
interface Choice {
  readonly variants: readonly AnyShape[];
  readonly at: string;
  readonly findings: Findings;
  readonly value: unknown;
}

export interface ReaderPorts {
  /** Null if its class was dropped, and undefined if the save has no such entity. `wanted` is the classes that fit. */
  readonly entity: (
    id: unknown,
    wanted: readonly string[],
  ) => { readonly is: readonly string[]; readonly object: object | null } | null | undefined;
  setTimer(timer: object, state: TimerState | null): void;
}

/**
 * Turns the JSON data of one class into live values, by the rules for schema changes. Without constructors in its
 * shapes it makes plain objects, which is how `netgen inspect` tries a save.
 */
export class ValueReader {
  /** Each variant of an outer union asks for the same inner objects, which would double the work at each level. */
  private readonly tried: Map<unknown, readonly Choice[]> = new Map();
  private unionDepth: number = 0;

  constructor(
    private readonly types: readonly AnyShape[],
    private readonly ports: ReaderPorts,
    private findings: Findings,
  ) {}

  /** A member that the save lacks keeps what `holder` has. With `only`, the other members do too. */
  members(
    members: readonly SavedMember<unknown>[],
    json: JsonObject,
    holder: object,
    place: Place,
    only?: ReadonlySet<string>,
  ): void {
    const names = Object.keys(json).filter((key) => !isTag(key));
    const { sources, dropped } = matchMembers(members, names.map(unescapeKey));
    for (const name of dropped) this.findings.drop(place.member(name));
    for (const [index, { name, shape }] of members.entries()) {
      if (only && !only.has(name)) continue;
      const source = sources[index];
      const present = name === "__proto__" ? undefined : (holder as Members)[name];
      if (source === undefined && shape.kind === "optional") {
        if (isPlain(holder)) delete (holder as Members)[name];
        continue;
      }
      if (source === undefined) this.findings.defaults++;
      let value =
        source === undefined ? NOTHING : this.read(shape, json[escapeKey(source)], present, place.member(source));
      if (value === NOTHING)
        value = present !== undefined && source === undefined ? present : this.blank(shape, present);
      if (value === NOTHING) this.findings.lost++;
      else if (!Object.is(value, present) || value === undefined) put(holder, name, value);
    }
  }

  /** After a refusal, the result is of no use. */
  read(shape: AnyShape, json: unknown, present: unknown, place: Place): unknown {
    const value = this.convert(shape, json, present, place);
    if (value !== undefined || shape.kind === "optional") return value;
    this.findings.refuse(place, json, describeShape(shape, this.types));
    return NOTHING;
  }

  /** Undefined if the value does not fit on its surface. */
  private convert(shape: AnyShape, json: unknown, present: unknown, place: Place): unknown {
    switch (shape.kind) {
      case "named":
        return this.convert(this.types[shape.index]!, json, present, place);
      case "nullable":
      case "optional": {
        const absent = shape.kind === "nullable" ? null : undefined;
        if (tagged(json, "$undefined") === true || (json === null && shape.inner.kind !== "nullable")) return absent;
        const value = this.whole(shape.inner, json, place);
        return value === NOTHING ? absent : value;
      }
      case "reference":
        return this.reference(shape.classes, json, place);
      case "timer":
        if (json !== null && !isTimer(json)) return undefined;
        if (present) this.ports.setTimer(present, json);
        return present ?? null;
      case "object":
        return isUntagged(json) ? this.object(shape, json, present, place) : undefined;
      case "tuple":
        return Array.isArray(json) ? this.tuple(shape.items, json, present, place) : undefined;
      case "list":
        return this.list(shape, json, present, place);
      case "map":
        return this.map(shape, json, present, place);
      case "union":
        return this.union(shape.variants, json, place);
      default:
        return readScalar(shape, json);
    }
  }

  /** NOTHING if a reference in the value is lost and cannot be null. */
  private whole(shape: AnyShape, json: unknown, place: Place): unknown {
    const { findings } = this;
    const { lost } = findings;
    const value = this.read(shape, json, undefined, place);
    if (findings.lost === lost) return value;
    findings.lost = lost;
    return NOTHING;
  }

  private reference(classes: readonly string[], json: unknown, place: Place): unknown {
    const id = tagged(json, "$entity");
    if (id === undefined) return undefined;
    const found = this.ports.entity(id, classes);
    if (found && classes.some((name) => found.is.includes(name))) return found.object;
    if (found === undefined) this.findings.refuse(place, json, "an entity of this save");
    else if (found) this.findings.refuse(place, json, `${classes.join(" or ")}, and not ${found.is[0]}`);
    return NOTHING;
  }

  private object(shape: ObjectShape<unknown>, json: JsonObject, present: unknown, place: Place): object {
    const type = typeof shape.class === "function" ? (shape.class as new () => object) : null;
    const create = (): object =>
      !type ? {} : shape.bare ? (Object.create(type.prototype as object) as object) : new type();
    // An initializer's plain object may be a constant that all entities share.
    const object = typeof present === "object" && present ? (isPlain(present) ? { ...present } : present) : create();
    this.members(shape.members, json, object, place);
    return object;
  }

  private tuple(shapes: readonly AnyShape[], json: readonly unknown[], present: unknown, place: Place): unknown {
    const before: readonly unknown[] = Array.isArray(present) ? present : [];
    for (let index = shapes.length; index < json.length; index++) this.findings.drop(place.position(index));
    this.findings.defaults += Math.max(0, shapes.length - json.length);
    const items = shapes.map((shape, index) =>
      index < json.length
        ? this.read(shape, json[index], before[index], place.position(index))
        : (before[index] ?? this.blank(shape)),
    );
    return items.includes(NOTHING) ? NOTHING : items;
  }

  private list({ form, item }: ListShape<unknown>, json: unknown, present: unknown, place: Place): unknown {
    const saved = Array.isArray(json) ? (json as unknown[]) : readBytes(json);
    if (!saved) return undefined;
    const items = Array.from(saved, (each, index) => this.whole(item, each, place.item(index)));
    const isKept = (each: unknown, index: number): boolean =>
      each !== NOTHING && !(form.endsWith("Set") && each === null && saved[index] !== null);
    return fill(form, present, items.filter(isKept));
  }

  private map({ form, key, item }: MapShape<unknown>, json: unknown, present: unknown, place: Place): unknown {
    const keyOf = (name: string): unknown =>
      couldBe(key, name, this.types) || String(Number(name)) !== name ? name : Number(name);
    const pairs = isUntagged(json)
      ? Object.entries(json).map(([name, each]) => [keyOf(unescapeKey(name)), each])
      : json;
    if (!Array.isArray(pairs) || !pairs.every((pair) => Array.isArray(pair) && pair.length === 2)) return undefined;
    const entries = (pairs as [unknown, unknown][]).flatMap(([name, each], index) => {
      const at = place.item(typeof name === "object" ? index : name);
      // A record's keys are text, whatever its type says.
      const isText = form === "Record" && key.kind === "number" && typeof name === "string" && isUntagged(json);
      const pair = [isText ? name : this.whole(key, name, at), this.whole(item, each, at)];
      return pair.includes(NOTHING) || (pair[0] === null && name !== null) ? [] : [pair];
    });
    return fill(form, present, entries);
  }

  /** The variant that refuses, drops and adds the least. */
  private union(variants: readonly AnyShape[], json: unknown, place: Place): unknown {
    const outer = this.findings;
    this.unionDepth++;
    const known = this.tried.get(json)?.find((each) => each.variants === variants && each.at === place.exact);
    let best = known;
    // With no class in the save, a base is more likely than a subclass that fits as well.
    const inOrder = isUntagged(json) && json.$class === undefined ? variants.toReversed() : variants;
    for (const variant of known ? [] : inOrder.filter((each) => couldBe(each, json, this.types))) {
      const findings = (this.findings = outer.fork());
      const value = this.read(variant, json, undefined, place);
      if (!best || findings.cost < best.findings.cost) best = { variants, at: place.exact, findings, value };
      if (findings.cost === 0) break;
    }
    this.findings = outer;
    if (--this.unionDepth === 0) this.tried.clear();
    else if (best && !known && typeof json === "object") this.tried.set(json, [...(this.tried.get(json) ?? []), best]);
    if (best) outer.join(best.findings);
    return best?.value;
  }

  /** The default of a type, for a new member that no initializer gives one. */
  private blank(shape: AnyShape, present?: unknown): unknown {
    switch (shape.kind) {
      case "named":
        return this.blank(this.types[shape.index]!, present);
      case "union":
        return this.blank(shape.variants[shape.initial]!);
      case "object":
        return this.object(shape, {}, present, this.findings.nowhere);
      case "tuple":
        return this.tuple(shape.items, [], present, this.findings.nowhere);
      case "list":
      case "map":
        return fill(shape.form, present, []);
      case "reference":
        return NOTHING;
      case "timer":
        return present ?? null;
      case "enum":
        return shape.values.find((value) => !value) ?? shape.values[0];
      default:
        return {
          boolean: false,
          number: 0,
          bigint: 0n,
          string: "",
          bytes: new Uint8Array(0),
          nullable: null,
          optional: undefined,
        }[shape.kind];
    }
  }
}

function isTimer(json: unknown): json is TimerState {
  const isSeconds = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;
  return isUntagged(json) && isSeconds(json.duration) && isSeconds(json.elapsed);
}
