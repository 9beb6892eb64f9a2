/** A schema as data, and a maker of random ones. Each named thing has an `id`, which no change touches. */
import type { Live } from "netgen/codegen/v2";
import type { Random } from "../../model/script/random.js";
import { initialOf } from "./values.js";

export interface Named {
  readonly id: string;
  name: string;
  was: string[];
}

export interface Audience {
  to?: "owner" | "others" | undefined;
  group?: string | undefined;
}

export interface Member extends Named, Audience {
  type: Type;
  /** Only a member with a marker has an initializer. */
  initial?: Live;
  once?: true | "sum" | undefined;
  lagCompensated?: true | undefined;
}

export interface Call extends Named, Audience {
  parameters: Member[];
  reply?: Type | "empty" | undefined;
}

export interface Holder extends Named {
  readonly kind: "object";
  /** A variant is an interface whose `kind` is its id. */
  form: "interface" | "variant" | "struct" | "syncable" | "entity";
  members: Member[];
  rpcs: Call[];
  requests: Call[];
  /** Of an entity. */
  options?: { hasPosition?: boolean; priority?: number; predict?: "all" | undefined };
}

export type ListForm = "Array" | "Set" | "SyncList" | "SyncSet" | "Uint8Array" | "Int16Array";

export type Type =
  | { kind: "boolean" | "bigint" | "timer" }
  | { kind: "number"; text: string; min: number; max: number; step: number; options?: object; isAngle?: true }
  | { kind: "quaternion"; isClass: boolean; bits: number; options?: object }
  | { kind: "string"; maxLength?: number }
  | { kind: "literals"; values: string[] }
  | { kind: "enum"; name: string; isText: boolean; members: Named[] }
  /** With no classes, it is any entity. */
  | { kind: "reference"; classes: string[] }
  | { kind: "absent"; absent: null | undefined; inner: Type }
  | { kind: "list"; form: ListForm; item: Type; maxItems?: number | undefined }
  | { kind: "map"; form: "Map" | "Record" | "SyncMap"; key: Type; item: Type }
  | { kind: "tuple"; items: Type[] }
  /** In a family, the first struct is the base of the others, whose members start with its own. */
  | { kind: "union"; variants: Holder[]; isFamily?: true }
  | Holder;

export type TypeOf<Kind> = Extract<Type, { kind: Kind }>;

export interface Schema {
  classes: Holder[];
  input: Holder;
}

/** What a type may be, where it stands. */
export interface Place {
  readonly depth: number;
  /** Whether a marker's options reach this part alone. */
  readonly hasOptions?: boolean;
  readonly maySync?: boolean;
}

/** The fields that change in each tick, and that views blend. */
export const MOVING = ["x", "heading", "tilt"];
/** The fields that may be a class's `position`. */
export const PLACE = ["east", "north"];
/** The things that the game's own code uses. They are renamed and moved, but never removed. */
export const FIXED = ["Hero", "Pad", "Bolt", "Mark", "move", "fire", "turn", "bang", ...MOVING, ...PLACE];
export const WORDS = ["calm", "cross", "afraid", "bored", "proud"];
export const GROUPS = ["aura", "loot", "vitals"];

function integer(text: string, min: number, max: number): TypeOf<"number"> {
  return { kind: "number", text, min, max, step: 1 };
}

export function stepped(min: number, max: number, step: number, more: object = {}): Type {
  return { kind: "number", text: "number", min, max, step, options: { min, max, step, ...more } };
}

export const TURN = 2 * Math.PI;

const [U8, I16] = [integer("u8", 0, 255), integer("i16", -32768, 32767)];
export const INTEGERS = [U8, I16, integer("i8", -128, 127), integer("u16", 0, 65535), integer("u32", 0, 2 ** 32 - 1)];
const FLOATS = ["f32", "f64"].map((text): Type => ({ kind: "number", text, min: -Infinity, max: Infinity, step: 0 }));

export const isSync = (type: Type) => type.kind === "timer" || ("form" in type && /^sync/i.test(type.form));
export const mayRewind = (type: Type): boolean =>
  type.kind === "tuple"
    ? type.items.every(mayRewind)
    : type.kind === "object"
      ? type.form === "struct" && type.members.every((member) => mayRewind(member.type))
      : !["absent", "list", "map", "union", "timer"].includes(type.kind);
export const isKey = (type: Type) =>
  type.kind === "literals" || (type.kind === "string" && !type.maxLength) || INTEGERS.some(isNumberLike(type));
const isNumberLike = (type: Type) => (other: TypeOf<"number">) =>
  type.kind === "number" && !type.options && type.text === other.text;

/** Where the members of a holder stand. */
export function placeIn({ form }: Pick<Holder, "form">, depth: number): Place {
  const isPlain = form === "interface" || form === "variant";
  return { depth, hasOptions: !isPlain, maySync: !isPlain && form !== "struct" };
}

export class SchemaMaker {
  /** The ids of the classes that a reference may name. */
  readonly classIds: string[] = ["Hero"];
  private count = 0;

  constructor(private readonly random: Random) {}

  /** Classes are sorted by name, so the first letter moves them. */
  name(isClass: boolean) {
    return `${this.random.pick([...(isClass ? "ACKQZ" : "ackqz")])}${this.count++}n`;
  }

  named(id: string): Named {
    return { id, name: id, was: this.random.chance(0.1) ? [this.name(false)] : [] };
  }

  schema(): Schema {
    const { random } = this;
    const things = this.several(2, 3, () => this.entity());
    const fixed = this.fixed.bind(this);
    const hero = this.entity("Hero");
    hero.members.push(fixed("x", this.axis()));
    hero.rpcs.push({ ...this.named("bang"), parameters: [{ ...this.named("shot"), type: U8 }] });
    const [pad, bolt] = ["Pad", "Bolt"].map((id) => this.holder("entity", 0, 0, id));
    bolt!.members.push(fixed("x", this.axis()));
    // What the heroes shoot at.
    const mark = this.holder("entity", 1, 3, "Mark");
    for (const member of mark.members) if (mayRewind(member.type)) member.lagCompensated = true;
    const drawn = { interpolated: true };
    mark.members.push(
      fixed("x", this.axis(), { lagCompensated: true }),
      fixed("heading", this.angle(drawn), { lagCompensated: true }),
      fixed("tilt", this.quaternion({ hasOptions: true }, drawn), { lagCompensated: true, initial: [0, 0, 0, 1] }),
    );
    const input = this.holder("struct", 2, random.between(1, 3));
    for (const member of input.members) if (random.chance(0.4)) member.once = true;
    input.members.push(
      fixed("move", stepped(-1, 1, 1)),
      fixed("fire", U8, { once: true }),
      fixed("turn", stepped(-100, 100, 0.5), { once: "sum" }),
    );
    return { classes: [...things, hero, pad!, bolt!, mark], input };
  }

  private fixed(id: string, type: Type, more: object = {}): Member {
    return { ...this.named(id), type, initial: 0, ...more };
  }

  axis() {
    const reach = this.random.pick([500, 1000]);
    return stepped(-reach, reach, this.random.pick([0.01, 0.05, 0.25]), { interpolated: true });
  }

  entity(id?: string) {
    const entity = this.holder("entity", 3, id ? 2 : this.random.between(2, 4), id);
    if (!id) {
      this.classIds.push(entity.id);
      entity.members.push(...PLACE.map((axis) => this.fixed(axis, this.axis())));
      entity.options = { hasPosition: this.random.chance(0.7), priority: this.random.between(1, 4) };
    }
    entity.requests = this.several(0, 2, () => this.request());
    return entity;
  }

  holder(form: Holder["form"], depth: number, size = this.random.between(1, 3), id = this.name(true)): Holder {
    const members = this.several(size, size, () => this.member(form, depth));
    const rpcs = size > 0 && placeIn({ form }, 0).maySync ? this.several(0, 1, () => this.rpc(form)) : [];
    return { ...this.named(id), kind: "object", form, members, rpcs, requests: [] };
  }

  subclass(base: Holder, depth: number): Holder {
    const own = this.holder("struct", depth, this.random.between(0, 2));
    return { ...own, members: [...base.members, ...own.members] };
  }

  family(base: Holder, depth: number): Type {
    return { kind: "union", isFamily: true, variants: [base, ...this.several(1, 2, () => this.subclass(base, depth))] };
  }

  member(form: Holder["form"], depth: number): Member {
    const place = placeIn({ form }, this.random.between(0, depth));
    const type = this.type(place);
    if (!place.hasOptions) return { ...this.named(this.name(false)), was: [], type };
    const initial = initialOf(type, this.random);
    return { ...this.named(this.name(false)), type, initial, ...(form === "entity" && this.audience()) };
  }

  audience(): Audience {
    const { random } = this;
    return {
      to: random.chance(0.15) ? random.pick(["owner", "others"] as const) : undefined,
      group: random.chance(0.2) ? random.pick(GROUPS) : undefined,
    };
  }

  parameter(): Member {
    return { ...this.named(this.name(false)), type: this.payload() };
  }

  payload() {
    return this.type({ depth: this.random.pick([0, 0, 1, 2]), hasOptions: true });
  }

  rpc(form: Holder["form"]): Call {
    const parameters = this.several(0, 3, () => this.parameter());
    return { ...this.named(this.name(false)), parameters, ...(form === "entity" && this.audience()) };
  }

  request(): Call {
    return { ...this.rpc("struct"), reply: this.reply() };
  }

  reply() {
    return this.random.chance(0.7) ? this.payload() : this.random.pick(["empty", undefined] as const);
  }

  number({ hasOptions }: Place): Type {
    const { random } = this;
    if (!hasOptions || random.chance(0.5)) return random.pick([...INTEGERS, ...FLOATS]);
    if (random.chance(0.25)) return this.angle();
    const [min, max] = [random.pick([-100, -4, 0, 2]), random.pick([6, 100, 1000])];
    if (random.chance(0.6)) return stepped(min, max, random.pick([0.25, 0.5, 1, 2]));
    return { ...random.pick([I16, ...FLOATS]), min, max, options: { min, max } } as Type;
  }

  angle(more?: object): Type {
    const angleBits = this.random.pick(more ? [8, 12, 16] : [2, 8, 12, 30]);
    const step = TURN / 2 ** angleBits;
    const options = { angleBits, ...more };
    return { kind: "number", text: "number", min: 0, max: TURN - step, step, options, isAngle: true };
  }

  quaternion({ hasOptions }: Pick<Place, "hasOptions">, more?: object): Type {
    const { random } = this;
    if (!hasOptions) return { kind: "quaternion", isClass: true, bits: 12 };
    const bits = random.pick([8, 12, 16, 24]);
    return { kind: "quaternion", isClass: random.chance(0.6), bits, options: { quaternionBits: bits, ...more } };
  }

  string({ hasOptions }: Place): Type {
    const { random } = this;
    return { kind: "string", ...(hasOptions && random.chance(0.5) && { maxLength: random.pick([3, 5, 20]) }) };
  }

  literals(): Type {
    const first = this.random.below(WORDS.length - 1);
    return { kind: "literals", values: WORDS.slice(first, first + this.random.between(2, 3)) };
  }

  reference(): Type {
    return { kind: "reference", classes: this.classIds.filter(() => this.random.chance(0.4)) };
  }

  enumMember(): Named {
    return { ...this.named(this.name(true)), was: [] };
  }

  type(place: Place): Type {
    const { random } = this;
    const { depth, hasOptions = false, maySync } = place;
    const key = () => random.pick([{ kind: "string" } as const, random.pick(INTEGERS), this.literals()]);
    if (maySync && random.chance(0.06)) return { kind: "timer" };
    if (depth <= 0) {
      return random.pick<() => Type>([
        () => this.number(place),
        () => this.number(place),
        () => this.number(place),
        () => this.string(place),
        () => (hasOptions && random.chance(0.4) ? this.angle() : this.quaternion(place)),
        () => ({ kind: random.pick(["boolean", "bigint"] as const) }),
        () => this.literals(),
        () => {
          const members = this.several(2, 4, () => this.enumMember());
          return { kind: "enum", name: this.name(true), isText: random.chance(0.3), members };
        },
        () => this.reference(),
      ])();
    }
    const inner = (hasOptions: boolean) => this.type({ depth: random.below(depth), hasOptions });
    const sync = <Form>(plain: Form, synced: Form) => (maySync && random.chance(0.6) ? synced : plain);
    return random.pick<() => Type>([
      () => ({ kind: "list", form: sync<ListForm>("Array", "SyncList"), item: inner(hasOptions) }),
      () => ({ kind: "list", form: sync<ListForm>("Array", "SyncList"), item: inner(hasOptions) }),
      () => ({ kind: "list", form: sync<ListForm>("Set", "SyncSet"), item: key() }),
      () => ({
        kind: "list",
        ...random.pick([{ form: "Uint8Array", item: U8 } as const, { form: "Int16Array", item: I16 } as const]),
      }),
      () => ({ kind: "map", form: sync<"Map" | "SyncMap">("Map", "SyncMap"), key: key(), item: inner(hasOptions) }),
      () => ({ kind: "map", form: "Record", key: { kind: "string" }, item: inner(hasOptions) }),
      () => this.orAbsent(inner(hasOptions)),
      () => ({ kind: "tuple", items: this.several(1, 3, () => inner(false)) }),
      () => this.holder("interface", depth - 1),
      () => this.family(this.holder("struct", depth - 1), depth - 1),
      () => this.holder(sync<Holder["form"]>("struct", "syncable"), depth - 1),
      () => this.holder(sync<Holder["form"]>("struct", "syncable"), depth - 1),
      () => {
        const form = random.pick(["variant", "struct"] as const);
        return {
          kind: "union",
          variants: this.several(2, 3, () => this.holder(form, depth - 1, random.between(1, 2))),
        };
      },
    ])();
  }

  orAbsent(inner: Type): Type {
    if (inner.kind === "absent" || inner.kind === "reference") return inner;
    return { kind: "absent", absent: this.random.pick([null, undefined]), inner };
  }

  private several<T>(least: number, most: number, make: () => T) {
    return Array.from({ length: this.random.between(least, most) }, make);
  }
}
