import type { ListShape, MapShape, ObjectShape, SavedMember } from "../world/schema/saved-shapes.js";
import type { TimerState } from "../world/sync-timer.js";
import { emptyContainer, fill, isTypedForm, readScalar, typedArrayOf } from "./conversions.js";
import { type Findings, Place } from "./findings.js";
import type { JsonObject } from "./format.js";
import { InitialValues, type Parts, createObject } from "./initial-values.js";
import { gapOf, isAbsent, isPlain, isUntagged, put, readBytes, tagged } from "./tags.js";
import { type AnyShape, SavedVariants, describeShape, matchKeys, pairsOf, valueAt } from "./variants.js";

/** Stands for a value that is refused, or that the game does not get. */
export const NOTHING: unique symbol = Symbol("nothing");

/** For values that are made up, in which nothing can be dropped or refused. */
const NOWHERE = new Place("", "");

type Members = Record<string, unknown>;

export interface ReaderPorts {
  /** Null if it is not in the game, and undefined if the save has no such entity. `wanted` is the classes that fit. */
  readonly entity: (
    id: unknown,
    wanted: readonly string[],
  ) => { readonly is: readonly string[]; readonly object: object | null } | null | undefined;
  setTimer(timer: object, state: TimerState | null): void;
}

/** An object or a container that is made from `json`. It exists before it is filled, so it can hold itself. */
export interface Recipe {
  readonly shape: AnyShape;
  readonly json: unknown;
  readonly present: unknown;
  readonly place: Place;
  readonly create: () => object;
  readonly fill: (made: object, place: Place) => void;
}

/** Where a value goes in a container. */
export interface Slot {
  readonly container: object;
  /** Its form, or `"tuple"`. */
  readonly form: string;
  /** Among the saved items. */
  readonly index: number;
  /** What the game finds it by. */
  readonly key: unknown;
}

/**
 * Turns the JSON data of one class into live values, by the rules for schema changes. It drops the members that have
 * no place, and refuses the values that do not fit, as recordings need. Without constructors in its shapes it makes
 * plain objects, which is how `netgen inspect` tries a save.
 */
export class ValueReader {
  protected readonly variants: SavedVariants;
  private readonly initials: InitialValues;

  constructor(
    protected readonly types: readonly AnyShape[],
    protected readonly ports: ReaderPorts,
    protected readonly findings: Findings,
  ) {
    this.initials = new InitialValues(types);
    this.variants = new SavedVariants(types, (id, classes) => {
      const found = ports.entity(id, classes);
      return !!found && !classes.some((name) => found.is.includes(name));
    });
  }

  /** A member that the save lacks has what `initial` has, or keeps what `holder` has. With `only`, the others keep theirs. */
  members(
    members: readonly SavedMember<unknown>[],
    json: JsonObject,
    holder: object,
    place: Place,
    only?: ReadonlySet<string>,
    initial?: Parts,
  ): void {
    const sources = this.match(members, json, holder, place);
    for (const [index, member] of members.entries()) {
      const { name, label = name, shape } = member;
      if (only && !only.has(name)) continue;
      const saved = valueAt(json, sources[index]);
      const present = name === "__proto__" ? undefined : (holder as Members)[name];
      if (member.mayBeUnset && gapOf(saved) > 0) continue;
      const isMissing = saved === undefined || gapOf(saved) > 0;
      if (isMissing && shape.kind === "optional") {
        if (isPlain(holder)) delete (holder as Members)[name];
        continue;
      }
      const made = name === "__proto__" ? undefined : initial?.[name];
      if (made) this.initials.note(saved, made);
      let value = isMissing
        ? NOTHING
        : this.member(member, saved, holder, present, place.member(sources[index]!, label));
      if (value === NOTHING && made !== undefined) value = this.initials.copy(shape, made);
      if (value === NOTHING) value = present === undefined ? this.blank(shape) : present;
      if (!Object.is(value, present) || value === undefined) put(holder, name, value);
    }
  }

  /** After a refusal, the result is of no use. */
  read(shape: AnyShape, json: unknown, present: unknown, place: Place): unknown {
    const value = this.convert(shape, json, present, place);
    if (value !== undefined || shape.kind === "optional") return value;
    this.findings.refuse(place, json, describeShape(shape, this.types));
    return NOTHING;
  }

  /** For each member, the name that holds its value. */
  protected match(
    members: readonly SavedMember<unknown>[],
    json: JsonObject,
    _holder: object,
    place: Place,
  ): readonly (string | undefined)[] {
    const { sources, dropped } = matchKeys(members, json);
    for (const name of dropped) this.findings.drop(place.member(name));
    return sources;
  }

  protected member(member: SavedMember<unknown>, json: unknown, _holder: object, present: unknown, at: Place): unknown {
    return this.read(member.shape, json, present, at);
  }

  protected item(shape: AnyShape, json: unknown, _slot: Slot, place: Place, present?: unknown): unknown {
    return this.read(shape, json, present, place);
  }

  /** An item of a tuple that has become shorter. */
  protected surplus(_json: unknown, _slot: Slot, place: Place): void {
    this.findings.drop(place);
  }

  /** Null for an entry that the game does not get. With no `key`, the key is text that stands for itself. */
  protected entry(
    key: AnyShape | null,
    item: AnyShape,
    [name, json]: readonly [unknown, unknown],
    _slot: Slot,
    place: Place,
  ): [unknown, unknown] | null {
    const pair = [key ? this.read(key, name, undefined, place) : name, this.read(item, json, undefined, place)];
    return pair.includes(NOTHING) ? null : (pair as [unknown, unknown]);
  }

  protected build(recipe: Recipe): object {
    const made = recipe.create();
    recipe.fill(made, recipe.place);
    return made;
  }

  /** Undefined if the value does not fit on its surface. */
  private convert(shape: AnyShape, json: unknown, present: unknown, place: Place): unknown {
    const whole = (value: unknown): unknown =>
      value && this.build({ shape, json, present, place, create: () => value, fill: () => {} });
    switch (shape.kind) {
      case "named":
        return this.convert(this.types[shape.index]!, json, present, place);
      case "nullable":
      case "optional": {
        const absent = shape.kind === "nullable" ? null : undefined;
        const holdsNull = json === null && shape.inner.kind === "nullable";
        if (isAbsent(json) && !holdsNull) return absent;
        this.initials.note(json, present);
        const value = this.read(shape.inner, json, undefined, place);
        return value === NOTHING || (value === null && shape.inner.kind === "reference") ? absent : value;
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
        return Array.isArray(json) ? this.tuple(shape, json, present, place) : undefined;
      case "list": {
        const saved = Array.isArray(json) ? (json as unknown[]) : readBytes(json);
        if (!saved) return undefined;
        if (isTypedForm(shape.form)) return whole(typedArrayOf(shape.form, saved));
        return this.list(shape, json, saved, present, place);
      }
      case "map":
        return this.map(shape, json, present, place);
      case "union": {
        const variant = this.variants.choose(shape.variants, json);
        this.initials.note(json, present);
        return variant && this.read(variant, json, undefined, place);
      }
      case "bytes":
        return whole(readScalar(shape, json));
      default:
        return readScalar(shape, json);
    }
  }

  protected reference(classes: readonly string[], json: unknown, place: Place): unknown {
    const id = tagged(json, "$entity");
    if (id === undefined) return undefined;
    const found = this.ports.entity(id, classes);
    if (found === null) return null;
    if (found && classes.some((name) => found.is.includes(name))) return found.object;
    this.findings.refuse(
      place,
      json,
      found ? `${classes.join(" or ")}, and not ${found.is[0]}` : "an entity of this save",
    );
    return NOTHING;
  }

  private object(shape: ObjectShape<unknown>, json: JsonObject, present: unknown, place: Place): object {
    const held = typeof present === "object" ? (present as Parts | null) : null;
    // An initializer's plain object may be a constant that all entities share.
    const plain = held && isPlain(held) ? held : undefined;
    const create = (): object => (plain ? { ...plain } : (held ?? createObject(shape)));
    const initial = this.initials.of(shape, json) ?? plain;
    const fillIn = (made: object, at: Place): void => this.members(shape.members, json, made, at, undefined, initial);
    return this.build({ shape, json, present, place, create, fill: fillIn });
  }

  private tuple(shape: AnyShape & { kind: "tuple" }, json: readonly unknown[], present: unknown, place: Place): object {
    const before: readonly unknown[] = Array.isArray(present) ? present : [];
    const initial = this.initials.of(shape, json);
    const fillIn = (container: object, at: Place): void => {
      const items = shape.items.map((item, index) => {
        const isSaved = index < json.length && gapOf(json[index]) === 0;
        const slot = { container, form: "tuple", index, key: index };
        this.initials.note(json[index], initial?.[index]);
        const value = isSaved ? this.item(item, json[index], slot, at.position(index), before[index]) : NOTHING;
        return value === NOTHING ? (this.initials.copy(item, (initial ?? before)[index]) ?? this.blank(item)) : value;
      });
      for (let index = items.length; index < json.length; index++) {
        this.surplus(json[index], { container, form: "tuple", index, key: index }, at.position(index));
      }
      fill(container, "Array", items);
    };
    return this.build({ shape, json, present, place, create: () => [], fill: fillIn });
  }

  /** A gap is a hole in an array, and the default of the type in a `SyncList`. */
  private list(
    shape: ListShape<unknown>,
    json: unknown,
    saved: Iterable<unknown>,
    present: unknown,
    place: Place,
  ): object {
    const { form, item } = shape;
    const fillIn = (container: object, at: Place): void => {
      const items: unknown[] = [];
      let index = 0;
      for (const each of saved) {
        const gap = gapOf(each);
        const slot = { container, form, index, key: items.length };
        const value = gap > 0 ? NOTHING : this.item(item, each, slot, at.item(index));
        // A set has no place to hold for an entity that is not there.
        if (value !== NOTHING && !(form.endsWith("Set") && value === null && each !== null)) items.push(value);
        if (form === "Array") items.length += gap;
        if (form === "SyncList") for (let left = gap; left > 0; left--) items.push(this.blank(item));
        index += gap || 1;
      }
      fill(container, form, items);
    };
    return this.build({ shape, json, present, place, create: () => emptyContainer(shape, present), fill: fillIn });
  }

  private map(shape: MapShape<unknown>, json: unknown, present: unknown, place: Place): object | undefined {
    const { form, key, item } = shape;
    const pairs = pairsOf(json, key, this.types);
    if (!pairs) return undefined;
    const fillIn = (container: object, at: Place): void => {
      const entries = pairs.flatMap((pair, index) => {
        const [name] = pair;
        // A record's keys are text, whatever its type says.
        const isText = form === "Record" && key.kind === "number" && typeof name === "string" && isUntagged(json);
        const where = at.item(typeof name === "object" ? index : name);
        const entry = this.entry(isText ? null : key, item, pair, { container, form, index, key: name }, where);
        return !entry || (entry[0] === null && name !== null) ? [] : [entry];
      });
      fill(container, form, entries);
    };
    return this.build({ shape, json, present, place, create: () => emptyContainer(shape, present), fill: fillIn });
  }

  /** The default of a type, for a new member that no initializer gives one. */
  private blank(shape: AnyShape): unknown {
    switch (shape.kind) {
      case "named":
        return this.blank(this.types[shape.index]!);
      case "union":
        return this.blank(shape.variants[shape.initial]!);
      case "object":
        return this.read(shape, {}, undefined, NOWHERE);
      case "tuple":
      case "list":
      case "map":
        return this.read(shape, [], undefined, NOWHERE);
      case "enum":
        return shape.values.find((value) => !value) ?? shape.values[0];
      default:
        return {
          ...{ boolean: false, number: 0, bigint: 0n, string: "", bytes: new Uint8Array(0) },
          ...{ reference: null, timer: null, nullable: null, optional: undefined },
        }[shape.kind];
    }
  }
}

export function isTimer(json: unknown): json is TimerState {
  const isSeconds = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;
  return isUntagged(json) && isSeconds(json.duration) && isSeconds(json.elapsed);
}
