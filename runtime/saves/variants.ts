/** Tells which shapes a saved value may have. */
import type { ObjectShape, SavedMember, Shape } from "../world/schema/saved-shapes.js";
import { readScalar } from "./conversions.js";
import { readEnum, wordsOfEnum } from "./enums.js";
import type { JsonObject } from "./format.js";
import { namesOf } from "./linking.js";
import { LOOKAHEAD, Lookahead, sum } from "./lookahead.js";
import { type MemberMatch, matchMembers } from "./matching.js";
import { escapeKey, gapOf, isAbsent, isTag, isUntagged, readBigint, readBytes, readNumber, tagged } from "./tags.js";
import { unescapeKey } from "./tags.js";

export type AnyShape = Shape<unknown>;

/** A value that does not fit is worse than any number of members without a place, and those than new members. */
const [MISFIT, NO_PLACE, NEW] = [1e12, 1e6, 1];

export function resolve(shape: AnyShape, types: readonly AnyShape[]): AnyShape {
  return shape.kind === "named" ? types[shape.index]! : shape;
}

/** Which key of a saved object each member takes. A member with a label was saved under its number in format 1. */
export function matchKeys(
  members: readonly SavedMember<unknown>[],
  json: JsonObject,
  isBefore?: (name: string, heir: string) => boolean,
): MemberMatch {
  const exact = exactMatch(members, json);
  if (exact) return exact;
  const named = members.map((member) => (member.label ? { name: member.label, was: [member.name] } : member));
  const keys = Object.keys(json).filter((key) => !isTag(key));
  return matchMembers(named, keys.map(unescapeKey), namesOf(json), isBefore);
}

const EXACT = new WeakMap<object, MemberMatch>();

/** Nearly every object has just the members that its type has, and then no rule about names applies. */
function exactMatch(members: readonly SavedMember<unknown>[], json: JsonObject): MemberMatch | undefined {
  if (!EXACT.has(members))
    EXACT.set(members, { sources: members.map(({ name, label }) => label ?? name), dropped: [] });
  const match = EXACT.get(members)!;
  const { known, kept } = namesOf(json);
  let extra = Object.keys(json).length - (json.$class === undefined ? 0 : 1);
  for (const name of match.sources) {
    if (Object.hasOwn(json, escapeKey(name!))) extra--;
    else if (!known?.includes(name!)) return undefined;
  }
  return extra === 0 && !kept ? match : undefined;
}

/** Undefined if the object lacks it. */
export function valueAt(json: JsonObject, name: string | undefined): unknown {
  return name !== undefined && Object.hasOwn(json, escapeKey(name)) ? json[escapeKey(name)] : undefined;
}

/** The entries of a saved map or record, or undefined if it is neither. */
export function pairsOf(json: unknown, key: AnyShape, types: readonly AnyShape[]): [unknown, unknown][] | undefined {
  const keyOf = (name: string): unknown =>
    couldBe(key, name, types) || String(Number(name)) !== name ? name : Number(name);
  if (isUntagged(json)) return Object.entries(json).map(([name, each]) => [keyOf(unescapeKey(name)), each]);
  const isPair = (pair: unknown): boolean => Array.isArray(pair) && pair.length === 2;
  return Array.isArray(json) && json.every(isPair) ? (json as [unknown, unknown][]) : undefined;
}

export function isOfClass({ name, was = [] }: ObjectShape<unknown>, json: JsonObject): boolean {
  const { classWas = [] } = namesOf(json);
  return name !== undefined && (name === json.$class || was.includes(json.$class as string) || classWas.includes(name));
}

/** As far as its surface and its tags say. */
export function couldBe(shape: AnyShape, json: unknown, types: readonly AnyShape[]): boolean {
  switch (shape.kind) {
    case "named":
      return couldBe(types[shape.index]!, json, types);
    case "union":
      return shape.variants.some((variant) => couldBe(variant, json, types));
    case "nullable":
    case "optional":
      return isAbsent(json) || couldBe(shape.inner, json, types);
    case "enum":
      return readEnum(shape, json) !== undefined;
    case "number":
      return readNumber(tagged(json, "$value") ?? json) !== undefined;
    case "bigint":
      return readBigint(json) !== undefined;
    case "bytes":
      return readBytes(json) !== undefined;
    case "reference":
      return json === null || tagged(json, "$entity") !== undefined;
    case "tuple":
    case "list":
      return Array.isArray(json);
    case "map":
      return shape.form === "Record" ? isUntagged(json) : Array.isArray(json);
    case "object": {
      if (!isUntagged(json)) return false;
      if (typeof json.$class === "string") return isOfClass(shape, json);
      const hasTag = ({ name, shape: tag }: SavedMember<unknown>): boolean => {
        const value = tag.kind === "enum" ? valueAt(json, name) : undefined;
        return value === undefined || gapOf(value) > 0 || couldBe(tag, tagged(value, "$kept") ?? value, types);
      };
      return shape.members.every(hasTag);
    }
    default:
      return typeof (tagged(json, "$value") ?? json) === shape.kind;
  }
}

/** Chooses among the variants of the unions of one class. */
export class SavedVariants {
  private readonly lookahead: Lookahead = new Lookahead();

  constructor(
    private readonly types: readonly AnyShape[],
    /** Whether a reference leads to an entity of another class than these. */
    private readonly isStray: (id: unknown, classes: readonly string[]) => boolean,
  ) {}

  /** The variant that refuses, drops and adds the least. */
  choose(variants: readonly AnyShape[], json: unknown): AnyShape | undefined {
    // With no class in the save, a base is more likely than a subclass that fits as well.
    const inOrder = isUntagged(json) && json.$class === undefined ? variants.toReversed() : variants;
    const candidates = inOrder.filter((variant) => couldBe(variant, json, this.types));
    if (candidates.length <= 1) return candidates[0];
    const isNamesake = (variant: AnyShape): boolean => {
      const shape = resolve(variant, this.types);
      return shape.kind === "object" && shape.name !== undefined && shape.name === tagged(json, "$class");
    };
    const costs = candidates.map((variant) => this.cost(variant, json, LOOKAHEAD) - (isNamesake(variant) ? 0.5 : 0));
    return candidates[costs.indexOf(Math.min(...costs))];
  }

  private cost(given: AnyShape, json: unknown, levels: number): number {
    const shape = resolve(given, this.types);
    if (gapOf(json) > 0 || tagged(json, "$kept") !== undefined) return 0;
    switch (shape.kind) {
      case "nullable":
      case "optional":
        return isAbsent(json) ? 0 : this.cost(shape.inner, json, levels);
      case "union": {
        const candidates = shape.variants.filter((variant) => couldBe(variant, json, this.types));
        return candidates.length > 0 ? Math.min(...candidates.map((each) => this.cost(each, json, levels))) : MISFIT;
      }
      case "reference":
        if (!couldBe(shape, json, this.types)) return MISFIT;
        return json !== null && this.isStray(tagged(json, "$entity"), shape.classes) ? MISFIT : 0;
      case "object":
      case "tuple":
      case "list":
      case "map":
        if (typeof json !== "object" || json === null) return MISFIT;
        return this.lookahead.cost(shape, json, levels, (left) => this.costInside(shape, json, left));
      default:
        return readScalar(shape, json) === undefined ? MISFIT : 0;
    }
  }

  private costInside(shape: AnyShape, json: object, levels: number): number {
    if (shape.kind === "object" && isUntagged(json)) {
      const { sources, dropped } = matchKeys(shape.members, json);
      const costOf = ({ shape: type }: SavedMember<unknown>, index: number): number => {
        const value = valueAt(json, sources[index]);
        return value !== undefined ? this.cost(type, value, levels) : type.kind === "optional" ? 0 : NEW;
      };
      return dropped.length * NO_PLACE + sum(shape.members, costOf);
    }
    if (shape.kind === "map") {
      const costOf = ([key, item]: [unknown, unknown]): number =>
        (shape.form === "Record" ? 0 : this.cost(shape.key, key, levels)) + this.cost(shape.item, item, levels);
      const pairs = pairsOf(json, shape.key, this.types);
      return pairs ? sum(pairs, costOf) : MISFIT;
    }
    if (!Array.isArray(json)) return shape.kind === "list" && readBytes(json) ? 0 : MISFIT;
    if (shape.kind === "list") return sum(json, (item) => this.cost(shape.item, item, levels));
    if (shape.kind !== "tuple") return MISFIT;
    const extra = Math.max(0, json.length - shape.items.length) * NO_PLACE;
    return (
      extra + sum(shape.items, (item, index) => (index < json.length ? this.cost(item, json[index], levels) : NEW))
    );
  }
}

/** For a message about a value that does not fit. */
export function describeShape(shape: AnyShape, types: readonly AnyShape[]): string {
  switch (shape.kind) {
    case "named":
      return describeShape(types[shape.index]!, types);
    case "nullable":
    case "optional":
      return describeShape(shape.inner, types);
    case "union":
      return [...new Set(shape.variants.map((variant) => describeShape(variant, types)))].join(" or ");
    case "enum":
      return (shape.names ? wordsOfEnum(shape) : shape.values.map((value) => JSON.stringify(value))).join(" or ");
    case "reference":
      return `an entity of class ${shape.classes.join(" or ")}`;
    case "object": {
      const tag = shape.members.find((member) => member.shape.kind === "enum" && member.shape.values.length === 1);
      return shape.name ?? (tag ? `an object whose ${tag.name} is ${describeShape(tag.shape, types)}` : "an object");
    }
    case "list":
    case "map":
      return shape.form === "Array" ? "an array" : `the contents of this ${shape.form}`;
    default:
      return shape.kind === "bytes" ? "bytes" : `a ${shape.kind}`;
  }
}
