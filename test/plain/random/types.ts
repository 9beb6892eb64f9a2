/** Random types: their source text, random values and writes, and a text of a value that does not come from netgen. */
import type { Live } from "netgen/codegen/v2";
import type { Random } from "../../model/script/random.js";

export interface Maker {
  readonly random: Random;
  /** The schema's exports. */
  readonly classes: Record<string, new () => Live>;
  readonly targets: readonly object[];
}

export interface RandomType {
  readonly text: string;
  make(maker: Maker): Live;
  /** Writes somewhere inside the value. */
  edit?(value: Live, maker: Maker): void;
  show(value: Live): string;
}

const WORDS = ["", "a", "b", "é😀", "__proto__", "constructor", "7"];

function scalar(text: string, make: RandomType["make"]): RandomType {
  return { text, make, show: (value) => `${typeof value} ${Object.is(value, -0) ? "-0" : value}` };
}

const STRING = scalar("string", ({ random }) => random.pick(WORDS));
const BYTE = scalar("u8", ({ random }) => random.pick([0, 1, 2, 255]));
const BOOLEAN = scalar("boolean", ({ random }) => random.chance(0.5));
const SCALARS = [
  STRING,
  BYTE,
  BOOLEAN,
  scalar("i32", ({ random }) => random.pick([-(2 ** 31), -1, 5, 2 ** 31 - 1])),
  scalar("u32", ({ random }) => random.pick([0, 2 ** 32 - 1])),
  scalar("number", ({ random }) => random.pick([0, -0, 3, 0.1, 1e300])),
  scalar("bigint", ({ random }) => random.pick([0n, -(2n ** 63n), 9n])),
  scalar('("on" | "off" | 3)', ({ random }) => random.pick(["on", "off", 3])),
  scalar('"only"', () => "only"),
  {
    ...scalar("(Target | null)", ({ random, targets }) => random.pick([null, ...targets])),
    show: (value: Live) => `entity ${value === null ? null : value.id}`,
  },
];

/** The same value, edited in place, or another one. */
export function rewrite(type: RandomType, value: unknown, maker: Maker) {
  if (!type.edit || maker.random.chance(0.1)) return type.make(maker);
  type.edit(value, maker);
  return value;
}

const several = <T>({ random }: Maker, make: () => T) => Array.from({ length: random.below(5) }, make);

function arrayOf(item: RandomType): RandomType {
  return {
    text: `Array<${item.text}>`,
    make: (maker) => several(maker, () => item.make(maker)),
    edit(array: unknown[], maker) {
      const { random } = maker;
      const at = random.below(array.length);
      const choice = array.length === 0 ? 0 : random.below(8);
      if (choice < 2) array.splice(random.below(array.length + 1), 0, item.make(maker));
      else if (choice < 4) array.splice(at, 1);
      else if (choice === 4) array.push(...array.splice(at, 2).reverse());
      else array[at] = rewrite(item, array[at], maker);
    },
    show: (array: unknown[]) => `[${array.map((each) => item.show(each))}]`,
  };
}

function setOf(item: RandomType): RandomType {
  return {
    text: `Set<${item.text}>`,
    make: (maker) => new Set(several(maker, () => item.make(maker))),
    edit(set: Set<unknown>, maker) {
      const member = maker.random.pick([...set]);
      if (set.size > 0 && maker.random.chance(0.3)) item.edit?.(member, maker);
      else if (maker.random.chance(0.4)) set.delete(member);
      else set.add(item.make(maker));
    },
    show: (set: Set<unknown>) => `${set.constructor.name} [${[...set].map((each) => item.show(each))}]`,
  };
}

function mapOf(key: RandomType, item: RandomType): RandomType {
  return {
    text: `Map<${key.text}, ${item.text}>`,
    make: (maker) => new Map(several(maker, () => [key.make(maker), item.make(maker)])),
    edit(map: Map<unknown, unknown>, maker) {
      const chosen = key.make(maker);
      if (maker.random.chance(0.3)) map.delete(chosen);
      else map.set(chosen, map.has(chosen) ? rewrite(item, map.get(chosen), maker) : item.make(maker));
    },
    show: (map: Map<unknown, unknown>) => `Map [${[...map].map(([a, b]) => `${key.show(a)}: ${item.show(b)}`)}]`,
  };
}

function recordOf(item: RandomType): RandomType {
  return {
    text: `Record<string, ${item.text}>`,
    make: (maker) => Object.fromEntries(several(maker, () => [STRING.make(maker), item.make(maker)])),
    edit(record, maker) {
      const key = STRING.make(maker);
      if (maker.random.chance(0.3)) return void delete record[key];
      const value = Object.hasOwn(record, key) ? rewrite(item, record[key], maker) : item.make(maker);
      Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
    },
    show: (record) => `{${Object.entries(record).map(([key, value]) => `${key}: ${item.show(value)}`)}}`,
  };
}

const FLOATS: RandomType = {
  text: "Float32Array",
  make: (maker) => new Float32Array(several(maker, () => maker.random.below(9) / 7)),
  edit: (array, { random }) => void (array[random.below(array.length)] = random.below(9) / 7),
  show: (array) => `${array.constructor.name} [${array}]`,
};

/** An object or a tuple. */
function withMembers(text: string, members: [string, RandomType][], create: (maker: Maker) => object): RandomType {
  return {
    text,
    make: (maker) =>
      Object.assign(create(maker), Object.fromEntries(members.map(([key, type]) => [key, type.make(maker)]))),
    edit(object, maker) {
      const [key, type] = maker.random.pick(members);
      object[key] = rewrite(type, object[key], maker);
    },
    show: (object) =>
      `${object.constructor.name} {${members.map(([key, type]) => `${key}: ${type.show(object[key])}`)}}`,
  };
}

/** The last variant takes what the tests of the others leave. */
function unionOf(variants: [RandomType, (value: Live) => boolean][], text?: string): RandomType {
  const variantOf = (value: unknown) => (variants.find(([, fits]) => fits(value)) ?? variants.at(-1)!)[0];
  return {
    text: text ?? `(${variants.map(([type]) => type.text).join(" | ")})`,
    make: (maker) => maker.random.pick(variants)[0].make(maker),
    edit: (value, maker) => variantOf(value).edit?.(value, maker),
    show: (value) => variantOf(value).show(value),
  };
}

function orAbsent(type: RandomType, absent: null | undefined): RandomType {
  return unionOf([
    [scalar(String(absent), () => absent), (value) => value === absent],
    [type, () => true],
  ]);
}

/** Makes types, and keeps the declarations that they name. */
export class TypeSource {
  readonly declarations: string[] = [];
  private names = 0;

  constructor(private readonly random: Random) {}

  type(depth: number): RandomType {
    const { random } = this;
    if (depth === 0) return random.pick(SCALARS);
    const inner = () => this.type(random.between(Math.max(depth - 2, 0), depth - 1));
    return random.pick<() => RandomType>([
      () => arrayOf(inner()),
      () => arrayOf(inner()),
      () => setOf(random.chance(0.5) ? STRING : this.interface(inner)),
      () => mapOf(random.pick([STRING, BYTE, BOOLEAN]), inner()),
      () => recordOf(inner()),
      () => FLOATS,
      () => orAbsent(inner(), random.pick([null, undefined])),
      () => this.interface(inner),
      () => this.tuple(inner(), inner()),
      () => this.discriminated(inner),
      () => this.struct(inner, null),
      () => this.family(inner),
      () =>
        unionOf([
          [STRING, (value) => typeof value === "string"],
          [BYTE, (value) => typeof value === "number"],
          [arrayOf(inner()), Array.isArray],
        ]),
    ])();
  }

  private tuple(first: RandomType, second: RandomType) {
    return withMembers(`[${first.text}, ${second.text}]`, Object.entries([first, second]), () => []);
  }

  private interface(inner: () => RandomType, ...more: [string, RandomType][]) {
    const [name, a, b] = [`Shape${this.names++}`, inner(), inner()];
    const fixed = more.map(([key, type]) => `${key}: ${type.text}; `).join("");
    this.declarations.push(`export interface ${name}<T> { ${fixed}a: T; b?: ${b.text} }`);
    return withMembers(`${name}<${a.text}>`, [...more, ["a", a], ["b", orAbsent(b, undefined)]], () => ({}));
  }

  private discriminated(inner: () => RandomType) {
    const variant = (kind: string): [RandomType, (value: Live) => boolean] => [
      this.interface(inner, ["kind", scalar(`"${kind}"`, () => kind)]),
      (value) => value.kind === kind,
    ];
    return unionOf([variant("one"), variant("two"), variant("three")]);
  }

  private struct(inner: () => RandomType, base: { text: string; members: [string, RandomType][] } | null) {
    const [text, type] = [`Part${this.names++}`, inner()];
    const key = `of${text}`;
    const constructor = this.random.chance(0.3) ? `constructor(_size: number) { ${base ? "super(0);" : ""} }` : "";
    this.declarations.push(
      `@struct() export class ${text} ${base ? `extends ${base.text}` : ""} { @sync() ${key}: ${type.text} = none(); ${constructor} }`,
    );
    const members: [string, RandomType][] = [...(base?.members ?? []), [key, type]];
    return { ...withMembers(text, members, ({ classes }) => new classes[text]!()), members };
  }

  private family(inner: () => RandomType) {
    const base = this.struct(inner, null);
    const child = this.struct(inner, base);
    const variants = [base, child, this.struct(inner, child)];
    return unionOf(
      variants.map((type) => [type, (value) => value.constructor.name === type.text]),
      base.text,
    );
  }
}
