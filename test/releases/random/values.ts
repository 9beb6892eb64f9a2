/**
 * Random values, in a form that needs no schema's classes or names: an object has its members by id, an enum's member is
 * its id, a list is an array, a map an array of pairs, a quaternion its four parts, and a variant a pair of its id and
 * its members.
 */
import { Quaternion, SyncList, SyncMap, SyncSet, SyncTimer, timerAt } from "netgen";
import type { Live } from "netgen/codegen/v2";
import type { Random } from "../../model/script/random.js";
import type { Holder, Member, Type, TypeOf } from "./schema.js";

/** An entity, by its id and that of its class. */
export interface Reference {
  readonly entity: number;
  readonly class: string;
}

/** One side of a game. */
export interface Side {
  readonly random: Random;
  /** What the schema exports. */
  readonly exports: Record<string, Live>;
  readonly world: { entity(id: number): unknown };
  /** The entities that references may name. */
  readonly targets: readonly Reference[];
}

type Maker = Pick<Side, "random" | "targets">;

const TEXTS = ["", "a", "calm", "cross", "é😀x", "a longer text"];
const NUMBERS = [0, 1, 2, 5, -3, 0.25, 2.5, 99, 127, 128, 255, 256, 300, -129, 70000];
export const ROTATIONS = [
  [0, 0, 0, 1],
  [1, 0, 0, 0],
  [0, 0.6, 0, -0.8],
  [0.5, -0.5, 0.5, 0.5],
  [-2 / 7, 3 / 7, 6 / 7, 0],
];
/** Later than any game, so that what a timer reads then tells the tick of its start. */
const LATE_TICK = 10_000;
export const STOPPED = { duration: 0, elapsed: 0, isPaused: false };
const CLASSES: Record<string, Live> = { Set, Map, SyncList, SyncSet, SyncMap, Uint8Array, Int16Array };

export function membersOf(members: readonly Member[], valueOf: (member: Member) => Live): Record<string, Live> {
  return Object.fromEntries(members.map((member) => [member.id, valueOf(member)]));
}

export const rotationOf = ([x, y, z, w]: readonly number[]) => ({ x, y, z, w });

function makeNumber({ min, max, step, text }: TypeOf<"number">, random: Random) {
  const wanted = random.pick([...NUMBERS, min, max, text === "f64" ? 0.1 : 3]);
  const value = Math.max(min, Math.min(max, Number.isFinite(wanted) ? wanted : 7));
  return step ? Math.round(value / step) * step + 0 : value;
}

export function make(type: Type, maker: Maker): Live {
  const { random } = maker;
  const several = (most: number, one: () => Live) => Array.from({ length: random.between(0, most) }, one);
  switch (type.kind) {
    case "boolean":
      return random.chance(0.5);
    case "bigint":
      return random.pick([0n, 5n, -200n, 2n ** 40n]);
    case "number":
      return makeNumber(type, random);
    case "quaternion":
      return random.pick(ROTATIONS);
    case "timer":
      return STOPPED;
    case "string":
      return random.pick(TEXTS.filter((text) => Buffer.byteLength(text) <= (type.maxLength ?? Infinity)));
    case "literals":
      return random.pick(type.values);
    case "enum":
      return random.pick(type.members).id;
    case "reference":
      return random.pick([null, ...maker.targets.filter((target) => mayHold(type, target))]);
    case "absent":
      return random.chance(0.3) ? type.absent : make(type.inner, maker);
    case "list": {
      // A long list has pages.
      const most = type.maxItems ?? (type.item.kind === "number" && random.chance(0.02) ? 300 : 4);
      const items = several(most, () => make(type.item, maker));
      return type.form.endsWith("Set") ? [...new Set(items)] : items;
    }
    case "map":
      return [...new Map(several(3, () => [make(type.key, maker), make(type.item, maker)]))];
    case "tuple":
      return type.items.map((item) => make(item, maker));
    case "union": {
      const variant = random.pick(type.variants);
      return [variant.id, make(variant, maker)];
    }
    case "object":
      return membersOf(type.members, (member) => make(member.type, maker));
  }
}

export function mayHold({ classes }: TypeOf<"reference">, target: Reference) {
  return classes.length === 0 || classes.includes(target.class);
}

/** A value that an initializer can give. */
export function initialOf(type: Type, random: Random): Live {
  switch (type.kind) {
    case "absent":
      return type.inner.kind === "number" && random.chance(0.5) ? initialOf(type.inner, random) : type.absent;
    case "list":
      return type.form === "Array" && type.item.kind === "literals" ? make(type, { random, targets: [] }) : [];
    case "quaternion":
      // These two are the same at any number of bits.
      return ROTATIONS[random.below(2)];
    case "map":
      return [];
    case "tuple":
      return type.items.map((item) => initialOf(item, random));
    case "union":
      return [type.variants[0]!.id, initialOf(type.variants[0]!, random)];
    case "object":
      return membersOf(type.members, (member) =>
        "initial" in member ? member.initial : initialOf(member.type, random),
      );
    default:
      return make(type, { random, targets: [] });
  }
}

export const variantOf = ({ variants }: TypeOf<"union">, id: string) => variants.find((variant) => variant.id === id);

/** The value as the game's code has it. */
export function build(type: Type, value: Live, side: Side): Live {
  if (value === null || value === undefined) return value;
  switch (type.kind) {
    case "enum":
      return side.exports[type.name][type.members.find(({ id }) => id === value)!.name];
    case "quaternion":
      return type.isClass ? new Quaternion(...value) : rotationOf(value);
    case "reference":
      return side.world.entity(value.entity);
    case "absent":
      return build(type.inner, value, side);
    case "list": {
      const items = value.map((item: Live) => build(type.item, item, side));
      return type.form === "Array" ? items : new CLASSES[type.form](items);
    }
    case "map": {
      const entries = value.map(([key, item]: Live) => [key, build(type.item, item, side)]);
      return type.form === "Record" ? Object.fromEntries(entries) : new CLASSES[type.form](entries);
    }
    case "tuple":
      return type.items.map((item, index) => build(item, value[index], side));
    case "union":
      return build(variantOf(type, value[0])!, value[1], side);
    case "object": {
      const object =
        type.form === "struct" ? new side.exports[type.name]() : type.form === "variant" ? { kind: type.id } : {};
      for (const member of type.members) object[member.name] = build(member.type, value[member.id], side);
      return object;
    }
    default:
      return value;
  }
}

function isOf(type: Holder, live: Live, side: Side) {
  return type.form === "variant"
    ? live.kind === type.id
    : type.form === "interface" || live.constructor === side.exports[type.name];
}

/** The other way. It throws for an object of a wrong class. */
export function read(type: Type, live: Live, side: Side): Live {
  if (live === null || live === undefined) return live;
  const expect = (isRight: boolean) => {
    if (!isRight) throw new Error(`A ${type.kind} is a ${live.constructor.name}.`);
  };
  switch (type.kind) {
    case "enum":
      return type.members.find(({ name }) => side.exports[type.name][name] === live)?.id ?? `not a member: ${live}`;
    case "quaternion":
      expect(live instanceof Quaternion === type.isClass);
      return [live.x, live.y, live.z, live.w];
    case "timer":
      expect(live instanceof SyncTimer);
      return { duration: live.duration, elapsed: timerAt(live, LATE_TICK).elapsed, isPaused: live.isPaused };
    case "reference":
      return side.targets.find(({ entity }) => side.world.entity(entity) === live) ?? `not a target: ${live.id}`;
    case "absent":
      return read(type.inner, live, side);
    case "list":
      expect(live instanceof (CLASSES[type.form] ?? Array));
      return Array.from(live, (item) => read(type.item, item, side));
    case "map":
      expect(live instanceof (CLASSES[type.form] ?? Object));
      return (type.form === "Record" ? Object.entries(live) : [...live]).map(([key, item]) => [
        key,
        read(type.item, item, side),
      ]);
    case "tuple":
      expect(live.length === type.items.length);
      return type.items.map((item, index) => read(item, live[index], side));
    case "union": {
      const variant = type.variants.find((each) => isOf(each, live, side));
      expect(variant !== undefined);
      return [variant!.id, read(variant!, live, side)];
    }
    case "object":
      expect(isOf(type, live, side));
      return membersOf(type.members, (member) => read(member.type, live[member.name], side));
    default:
      return live;
  }
}

/** Makes one random write to a member, or to some part of it. */
export function edit(type: Type, holder: Live, key: string | number, side: Side): void {
  const { random } = side;
  const live = holder[key];
  const fresh = (of: Type) => build(of, make(of, side), side);
  const isFixed = "form" in type && /^sync/i.test(type.form);
  if (type.kind === "timer") live[random.pick(["start", "start", "pause", "resume", "stop"])](random.pick([0.1, 9999]));
  else if (!isFixed && random.chance(0.3)) holder[key] = fresh(type);
  else if (type.kind === "union" && random.chance(0.5)) {
    const member = random.pick(type.variants.find((variant) => isOf(variant, live, side))!.members);
    if (member) edit(member.type, live, member.name, side);
  } else if (type.kind === "object") {
    const member = random.pick(type.members);
    edit(member.type, live, member.name, side);
  } else if (type.kind === "map" && type.form !== "Record") {
    if (random.chance(0.05)) live.clear();
    else if (random.chance(0.3)) live.delete(random.pick([...live.keys()]));
    else live.set(make(type.key, side), fresh(type.item));
  } else if (type.kind === "list" && type.form.endsWith("Set")) {
    if (random.chance(0.35)) live.delete(random.pick([...live]));
    else live.add(fresh(type.item));
  } else if (type.kind === "list" && (type.form === "Array" || type.form === "SyncList")) {
    const at = random.below(live.length);
    const choice = live.length === 0 ? 0 : random.between(live.length === type.maxItems ? 3 : 0, 7);
    if (choice < 3) live.splice(random.below(live.length + 1), 0, fresh(type.item));
    else if (choice < 5) live.splice(at, 1);
    else if (choice === 5) live.reverse();
    else if (isFixed) live.set(at, fresh(type.item));
    else edit(type.item, live, at, side);
  } else if (type.kind === "list" && live.length > 0) live[random.below(live.length)] = fresh(type.item);
  else holder[key] = fresh(type);
}
