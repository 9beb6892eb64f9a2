/**
 * What one release must make of the other's values, by the rules of docs/releases.md. It pairs things by their ids, and
 * so never looks at a name or at `was`, but to say what `client.dropped` must list.
 */
import type { Live } from "netgen/codegen/v2";
import {
  type Audience,
  type Call,
  type Holder,
  type Member,
  type Named,
  type Schema,
  type Type,
  type TypeOf,
  TURN,
  isSync,
} from "./schema.js";
import { STOPPED, mayHold, membersOf, variantOf } from "./values.js";

export const NO_PLACE = Symbol("no place");
/** In an expected value, a function is a test. This one stands where the manual leaves a choice. */
export const ANY = () => true;

/** A reason for a path in `client.dropped`. */
export interface Loss {
  readonly path: string;
  /** Whether a path inside the value will do. */
  readonly isWhole?: boolean;
  /** False for a number that is within a step of the range: it may be rounded, or clamped. */
  readonly isSure: boolean;
  /** Whether it is a value that does not fit, and not a member that the reader lacks. */
  readonly isMisfit: boolean;
}

export function twinOf<T extends Named>(all: readonly T[], { id }: Pick<Named, "id">) {
  return all.find((each) => each.id === id);
}

export function matches(expected: Live, actual: Live): boolean {
  if (typeof expected === "function") return expected(actual);
  if (typeof expected !== "object" || !expected || typeof actual !== "object" || !actual) return expected === actual;
  const keys = Object.keys(expected);
  return keys.length === Object.keys(actual).length && keys.every((key) => matches(expected[key], actual[key]));
}

export function explains({ path, isWhole }: Loss, listed: string) {
  // The parts of a tuple are listed with an index, or without.
  const [ours, theirs] = [path, listed].map((each) => each.replace(/\[\d+\]/g, "")) as [string, string];
  return theirs === ours || (!!isWhole && theirs.startsWith(ours) && /[.[]/.test(theirs[ours.length]!));
}

/** Whether each of its members is a field of its own. */
function isInPlace(type: Type): type is Holder {
  return type.kind === "object" && type.form !== "interface" && type.form !== "variant";
}

function zeroOf(type: Type): Live {
  switch (type.kind) {
    case "boolean":
      return false;
    case "bigint":
      return 0n;
    case "number":
      return Math.max(type.min, 0);
    case "string":
      return "";
    case "quaternion":
      return [0, 0, 0, 1];
    case "timer":
      return STOPPED;
    case "reference":
      return null;
    case "absent":
      return type.absent;
    case "list":
    case "map":
      return [];
    case "tuple":
      return type.items.map(zeroOf);
    case "object":
      return isInPlace(type) ? ANY : membersOf(type.members, (member) => zeroOf(member.type));
    default:
      return ANY;
  }
}

export function defaultOf(member: Member): Live {
  const { type } = member;
  if (!("initial" in member)) return zeroOf(type);
  if (isInPlace(type)) return membersOf(type.members, defaultOf);
  return member.initial;
}

/** A test that shows what it wants when it is printed. */
export const near = (wanted: unknown, test: (actual: Live) => boolean) => Object.assign(test, { near: wanted });

export function nearAngle(angle: number, error: number) {
  // A double holds less of a number that is many turns.
  const most = error + 1e-9 + Math.abs(angle) * 1e-15;
  return near(angle, (actual) => Math.abs(actual - angle - TURN * Math.round((actual - angle) / TURN)) <= most);
}

/** Each rounding moves three parts by up to half a step, and the fourth by no more than the three together. */
export function nearRotation(parts: readonly number[], ...roundings: TypeOf<"quaternion">[]) {
  const error = roundings.reduce((sum, { bits }) => sum + 2.5 / 2 ** bits, 0);
  return near(parts, (actual) =>
    [1, -1].some((sign) => parts.every((part, index) => Math.abs(sign * actual?.[index] - part) <= error)),
  );
}

function cut(text: string, bytes: number) {
  const letters = [...text];
  while (Buffer.byteLength(letters.join("")) > bytes) letters.pop();
  return letters.join("");
}

/** Fits values to the reader's schema, and collects what they lose. */
export class Oracle {
  readonly losses: Loss[] = [];

  constructor(private readonly reader: Schema) {}

  /** An entity, an input, or a struct or a syncable in one. Each field fits or has its default, by itself. */
  fields(from: Holder, to: Holder, value: Live, path: string): Live {
    return membersOf(to.members, (member) => {
      const source = twinOf(from.members, member);
      if (!source || source.once !== member.once) return defaultOf(member);
      return this.field(source, member, value[member.id], `${path}.${source.name}`);
    });
  }

  field(from: Member, to: Member, value: Live, path: string): Live {
    if (isInPlace(from.type) && isInPlace(to.type)) return this.fields(from.type, to.type, value, path);
    const fitted = this.fit(from.type, to.type, value, path, to.initial);
    return fitted === NO_PLACE ? defaultOf(to) : fitted;
  }

  /** The arguments of a call, or the members of an object. One that has no place takes the others along. */
  members(from: readonly Member[], to: readonly Member[], value: Live, path: string, initial?: Live): Live {
    for (const { id, name } of from) {
      if (!twinOf(to, { id }) && value[id] !== undefined) this.lacks(`${path}.${name}`);
    }
    const fitted = membersOf(to, (member) => {
      const source = twinOf(from, member);
      // An interface's member has no initializer but that of the field around it.
      const whole = initial && !("initial" in member) ? { ...member, initial: initial[member.id] } : member;
      if (!source) return defaultOf(whole);
      if (value[member.id] !== undefined || member.type.kind === "absent" || member.type.kind === "reference") {
        return this.fit(source.type, member.type, value[member.id], `${path}.${source.name}`, whole.initial);
      }
      this.misfit(`${path}.${source.name}`, false);
      return defaultOf(whole);
    });
    return Object.values(fitted).includes(NO_PLACE) ? NO_PLACE : fitted;
  }

  fit(from: Type, to: Type, value: Live, path: string, initial?: Live): Live {
    const absent = to.kind === "absent" ? to.absent : to.kind === "reference" ? null : NO_PLACE;
    const start = this.losses.length;
    const isAbsent = value === null || value === undefined;
    if (isAbsent && absent !== NO_PLACE) return absent;
    const [source, target] = [from, to].map((type) => (type.kind === "absent" ? type.inner : type)) as [Type, Type];
    const fitted = isAbsent ? NO_PLACE : this.present(source, target, value, path, initial);
    if (fitted !== NO_PLACE) return fitted;
    this.losses.length = start;
    this.losses.push({ path, isWhole: true, isSure: true, isMisfit: true });
    return absent;
  }

  /** What the two schemas alone say that a client must list: all that the writer has and the reader lacks. */
  lacking(from: Holder, to: Holder, path: string) {
    for (const member of from.members) {
      const twin = twinOf(to.members, member);
      const inner = `${path}.${member.name}`;
      if (!twin || twin.once !== member.once) this.lacks(inner);
      else if (isInPlace(member.type) && isInPlace(twin.type)) this.lacking(member.type, twin.type, inner);
      else if (isSync(member.type) || isSync(twin.type)) {
        if (member.type.kind !== twin.type.kind)
          this.losses.push({ path: inner, isWhole: true, isSure: false, isMisfit: false });
      }
    }
    for (const rpc of from.rpcs) if (!twinOf(to.rpcs, rpc)) this.lacks(`${path}.${rpc.name}`);
  }

  lacks(path: string) {
    this.losses.push({ path, isWhole: true, isSure: true, isMisfit: false });
  }

  private misfit(path: string, isSure = true, isWhole = false) {
    this.losses.push({ path, isSure, isWhole, isMisfit: true });
  }

  private present(from: Type, to: Type, value: Live, path: string, initial: Live): Live {
    const isNumber = from.kind === "number" || from.kind === "bigint";
    const isText = from.kind === "string" || from.kind === "literals";
    if (to.kind === "bigint" && isNumber) return BigInt(value);
    if (to.kind === "number" && to.isAngle && isNumber) return nearAngle(Number(value), to.step / 2);
    if (to.kind === "quaternion" && from.kind === "quaternion") return nearRotation(value, from, to);
    if (to.kind === "timer" && from.kind === "timer") return value;
    if (to.kind === "number" && isNumber) {
      const clamped = Math.max(to.min, Math.min(to.max, Number(value)));
      if (clamped !== Number(value)) this.misfit(path, Math.abs(clamped - Number(value)) > to.step);
      const error = to.step ? to.step / 2 : to.text === "f32" ? Math.abs(clamped) * 1e-7 : 0;
      const isExact = to.step ? clamped % to.step === 0 : to.text === "f64";
      return isExact ? clamped : near(clamped, (actual) => Math.abs(actual - clamped) <= error);
    }
    if (to.kind === "string" && isText) {
      const text = cut(value, to.maxLength ?? Infinity);
      if (text !== value) this.misfit(path);
      return text;
    }
    if (to.kind === "literals" && isText) return to.values.includes(value) ? value : NO_PLACE;
    if (to.kind === "boolean" && from.kind === "boolean") return value;
    if (to.kind === "enum" && from.kind === "enum") return twinOf(to.members, { id: value }) ? value : NO_PLACE;
    if (to.kind === "reference" && from.kind === "reference") {
      if (!twinOf(this.reader.classes, { id: value.class })) return null;
      return mayHold(to, value) ? value : NO_PLACE;
    }
    if (to.kind === "list" && from.kind === "list") {
      const isSet = to.form.endsWith("Set");
      const itemPath = from.form === "Uint8Array" ? path : `${path}[]`;
      const start = this.losses.length;
      const items = value
        .map((item: Live) => this[isSet ? "key" : "fit"](from.item, to.item, item, itemPath))
        .filter((item: Live) => item !== NO_PLACE);
      if (items.length > (to.maxItems ?? Infinity)) {
        // An item that is cut off need not be looked at.
        this.losses.push(...this.losses.splice(start).map((loss) => ({ ...loss, isSure: false })));
        this.misfit(path);
      }
      return isSet ? [...new Set(items)] : items.slice(0, to.maxItems);
    }
    if (to.kind === "map" && from.kind === "map") {
      return value.flatMap(([key, item]: Live) => {
        if (this.key(from.key, to.key, key, `${path}[]`) === NO_PLACE) return [];
        const fitted = this.fit(from.item, to.item, item, `${path}[]`);
        return fitted === NO_PLACE ? [] : [[key, fitted]];
      });
    }
    if (to.kind === "tuple" && from.kind === "tuple") {
      if (from.items.length > to.items.length) this.lacks(path);
      const items = to.items.map((item, index) =>
        from.items[index]
          ? this.fit(from.items[index], item, value[index], `${path}[${index}]`, initial?.[index])
          : ANY,
      );
      return items.includes(NO_PLACE) ? NO_PLACE : items;
    }
    if (from.kind === "union") {
      // A reader that has only one struct class here reads the others as that one.
      if (to.kind === "object" && to.id !== value[0]) this.misfit(path);
      return this.present(variantOf(from, value[0])!, to, value[1], path, initial);
    }
    if (to.kind === "union" && from.kind === "object") {
      const twin = variantOf(to, from.id);
      // An initializer tells nothing of a variant that it does not make.
      const made = initial?.[0] === from.id ? initial[1] : undefined;
      const members = twin ? this.members(from.members, twin.members, value, path, made) : NO_PLACE;
      return members === NO_PLACE ? members : [from.id, members];
    }
    return to.kind === "object" && from.kind === "object"
      ? this.members(from.members, to.members, value, path, initial)
      : NO_PLACE;
  }

  /** A key that was clamped would stand for another. */
  private key(from: Type, to: Type, value: Live, path: string) {
    const start = this.losses.length;
    const key = this.fit(from, to, value, path);
    if (this.losses.length === start) return key;
    this.losses.length = start;
    this.misfit(path, true, true);
    return NO_PLACE;
  }
}

/** How a player stands to an entity. */
export interface Standing {
  readonly isOwner: boolean;
  isOn(group: string): boolean;
}

export function admits({ to, group }: Audience, { isOwner, isOn }: Standing) {
  return (!to || isOwner === (to === "owner")) && (!group || isOwner || isOn(group));
}

export function groupsOf({ classes }: Schema) {
  const all = classes.flatMap(({ members, rpcs }): (Member | Call)[] => [...members, ...rpcs]);
  return [...new Set(all.flatMap(({ group }) => group ?? []))];
}
