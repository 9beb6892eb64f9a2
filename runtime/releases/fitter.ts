/** Fits the trees of one schema's types to those of the other's. It works the same in both directions. */
import { enumForms, readEnum } from "../saves/enums.js";
import { Paged } from "../store/paged.js";
import { gridOf } from "../wire/layout/grid-of.js";
import type { ScalarMeaning } from "../wire/layout/layout.js";
import { NO_LIMIT, limitOf } from "../wire/limits.js";
import { flatten, pack } from "../wire/plain/pages.js";
import { scalarTree, scalarValue, setRotation } from "../wire/plain/scalars.js";
import { type Branch, type ListTree, type Tree, absentOf, variantBranch } from "../wire/plain/tree.js";
import type { Guard } from "../wire/values/guard.js";
import type { Named } from "../world/schema/description.js";
import { pairUp } from "./names.js";
import type { Member, Shape, Type, TypeOf } from "./types.js";

/** Stands for a value that has no place. */
export const NOTHING: unique symbol = Symbol("nothing");

/** What fitting has done to a value. One that does not fit is worse than any number of members without a place. */
const MISFIT = 1e12;
const NO_PLACE = 1e6;
const NEW = 1;
const MAX_DEPTH = 100;

type Note = readonly [path: string, weight: number];
type Part = readonly [Type, Tree];

/** What is known of two types that are made of others. */
interface Pairing {
  /** Snapshots share their unchanged parts, which then need no work and stay shared. */
  readonly results: WeakMap<object, readonly [Tree, readonly Note[]]>;
  /** For two objects. */
  sources?: readonly (Member | undefined)[];
  /** For two enums. */
  forms?: ReadonlyMap<unknown, unknown>;
}

const NUMBER: Shape = { kind: "float", bits: 64, initial: 0 };
const TEXT: Shape = { kind: "string", maxLength: NO_LIMIT, initial: "" };
const BYTE: Shape = { kind: "integer", grid: /* @__PURE__ */ gridOf(0, 255, 1), initial: 0 };
const AXES = ["x", "y", "z", "w"];

function objectOf(path: string, names: readonly string[], type: Shape): Type {
  return { kind: "object", path, members: names.map((name) => ({ name, type: { path, ...type, blank: () => 0 } })) };
}

function isScalar(type: Type): type is Type & ScalarMeaning {
  return !("members" in type || "items" in type || "item" in type);
}

function formOf(type: Type): string {
  return type.kind === "list" ? type.form : type.kind;
}

/** For a map or a record. */
function keyOf(type: Type): Type | undefined {
  return type.kind === "list" && /map|record/.test(type.form) ? (type.item as TypeOf<"tuple">).items[0] : undefined;
}

export class Fitter {
  private notes: Note[] = [];
  private depth: number = 0;
  private readonly pairings: WeakMap<Type, WeakMap<Type, Pairing>> = new WeakMap();
  private readonly guard: Guard;
  /** For each of the receiving schema's structs, the sender's. */
  private structSources: readonly (Named | undefined)[] | undefined;

  constructor(
    private readonly isToServer: boolean,
    private readonly isFromNewer: boolean,
    readonly drop: (path: string) => void,
    /** The names of an entity's class and of all that it extends, on the receiving side. */
    private readonly classesOf: (id: number) => readonly string[] | undefined,
  ) {
    this.guard = { isToServer, misfit: (path) => void this.notes.push([path, MISFIT]) };
  }

  /** For each of `to`, the one of `from` that it takes. Those of `from` that are left over are dropped. */
  pair<From extends Named>(from: readonly From[], to: readonly Named[], holder: string): (From | undefined)[] {
    const sources = pairUp(from, to, this.isFromNewer);
    const taken = new Set(sources);
    // The fields that netgen adds to a class come and go with its options.
    for (const each of from) if (!taken.has(each) && !each.name.startsWith("netgen:")) this.drop(holder + each.name);
    return sources;
  }

  /** Returns `NOTHING` if the whole value has no place. With `isStrict`, it throws if any part does not fit. */
  convert(from: Type, to: Type, tree: Tree, isStrict: boolean = false): Tree {
    const result = this.fitAnyDepth(from, to, tree);
    const { notes } = this;
    if (notes.length === 0) return result;
    this.notes = [];
    for (const [path, weight] of notes) if (weight > NEW) this.drop(path);
    const misfit = isStrict && notes.find(([, weight]) => weight === MISFIT);
    if (misfit) throw new Error(`${misfit[0]} does not fit the schema of the server's release`);
    return result;
  }

  /** For a key, or an item of a set. One that was clamped or cut would stand for another. */
  convertKey(from: Type, to: Type, tree: Tree): Tree {
    const isExact = this.isExact(from, to, tree);
    const key = this.convert(from, to, tree);
    return isExact ? key : NOTHING;
  }

  private isExact(from: Type, to: Type, tree: Tree): boolean {
    const start = this.notes.length;
    return typeof tree === "object" || (this.fit(from, to, tree) !== NOTHING && this.notes.length === start);
  }

  private refuse({ path }: Type): typeof NOTHING {
    this.notes.push([path, MISFIT]);
    return NOTHING;
  }

  /** The stack would not hold the deepest data. So a deep part is fitted first, and is then found among the results. */
  private fitAnyDepth(from: Type, to: Type, tree: Tree): Tree {
    const start = this.notes.length;
    for (;;) {
      this.depth = 0;
      try {
        return this.fit(from, to, tree);
      } catch (error) {
        if (!Array.isArray(error)) throw error;
        this.fitAnyDepth(...(error as [Type, Type, Tree]));
        this.notes.length = start;
      }
    }
  }

  private fit(from: Type, to: Type, tree: Tree): Tree {
    if (tree === null || tree === undefined || (tree === 0 && from.kind === "reference")) {
      const absent = this.absent(to, tree);
      // A reference that cannot be null reads null all the same while its entity is hidden.
      if (absent === NOTHING && to.kind === "reference" && from.kind === "reference" && !from.optional) return 0;
      return absent === NOTHING ? this.refuse(from) : absent;
    }
    if ("inner" in from) return this.fit(from.inner, to, tree);
    if (from.kind === "union") {
      const [index, value] = tree as [number, Tree];
      const variant = from.variants[index]!;
      if (this.isOtherStruct(variant, "inner" in to ? to.inner : to)) this.notes.push([from.path, NO_PLACE]);
      return this.fit(variant, to, value);
    }
    if ("inner" in to) {
      const inner = this.fit(from, to.inner, tree);
      return inner === NOTHING ? this.absent(to, undefined) : inner;
    }
    if (to.kind === "reference" && from.kind !== "reference") {
      this.refuse(from);
      return this.absent(to, null);
    }
    if (typeof tree === "object") return this.remembered(from, to, tree);
    return to.kind === "union" ? this.variant(from, to, tree) : this.scalar(from, to, tree);
  }

  /** What a type has in place of null or `undefined`. */
  private absent(to: Type, tree: Tree): Tree {
    if (to.kind === "reference") return to.optional ? 0 : NOTHING;
    if (!("inner" in to)) return NOTHING;
    const inner = this.absent(to.inner, tree);
    const isInner = (to.unset && this.isToServer) || (tree !== undefined && inner !== NOTHING);
    return isInner ? inner : absentOf(to);
  }

  private pairingOf(from: Type, to: Type): Pairing {
    const byTarget = this.pairings.get(from) ?? this.pairings.set(from, new WeakMap()).get(from)!;
    return byTarget.get(to) ?? byTarget.set(to, { results: new WeakMap() }).get(to)!;
  }

  private remembered(from: Type, to: Type, tree: object): Tree {
    const { results } = this.pairingOf(from, to);
    const start = this.notes.length;
    let known = results.get(tree);
    if (!known) {
      // A type with no default is made up on the way, and would be another one the next time.
      if (++this.depth > MAX_DEPTH && from.blank) throw [from, to, tree];
      const result = to.kind === "union" ? this.variant(from, to, tree) : this.composite(from, to, tree as Branch);
      this.depth--;
      const notes = new Map(this.notes.splice(start).map((note) => [note.join(), note]));
      results.set(tree, (known = [result, [...notes.values()]]));
    }
    this.notes.push(...known[1]);
    return known[0];
  }

  private isOtherStruct(from: Type, to: Type): boolean {
    if (from.kind !== "object" || to.kind !== "object" || !from.struct || !to.struct) return false;
    const { name, among } = to.struct;
    if (from.struct.among === among) return from.struct.name !== name;
    // A name may have gone to another struct, which only the whole of both lists can tell.
    const sources = (this.structSources ??= pairUp(from.struct.among, among, this.isFromNewer));
    return sources[among.findIndex((each) => each.name === name)]?.name !== from.struct.name;
  }

  /** Takes the variant that refuses, drops and adds the least. */
  private variant(from: Type, { variants }: TypeOf<"union">, tree: Tree): Tree {
    const start = this.notes.length;
    let best: { cost: number; tree: Tree; notes: Note[] } | undefined;
    for (const [index, variant] of variants.entries()) {
      if (best?.cost === 0 || this.isOtherStruct(from, variant)) continue;
      const value = this.fit(from, variant, tree);
      const notes = this.notes.splice(start);
      const cost = notes.reduce((sum, [, weight]) => sum + weight, formOf(variant) === formOf(from) ? 0 : NEW);
      if (value !== NOTHING && !(best && best.cost <= cost)) best = { cost, tree: variantBranch(index, value), notes };
    }
    this.notes.push(...(best?.notes ?? []));
    return best ? best.tree : this.refuse(from);
  }

  private scalar(from: Type, to: Type, tree: Tree): Tree {
    if (!isScalar(from) || !isScalar(to) || (from.kind === "reference") !== (to.kind === "reference")) {
      return this.refuse(from);
    }
    if (to.kind === "reference") {
      const names = this.classesOf((tree as number) >>> 0);
      if (!names || to.classes.some((name) => names.includes(name.split("#")[0]!))) return tree;
      this.refuse(from);
      return this.absent(to, null);
    }
    let value = scalarValue(from, tree, undefined);
    if (to.kind === "enum") {
      if (from.kind === "enum") value = (this.pairingOf(from, to).forms ??= enumForms(from)).get(value);
      return readEnum(to, value) ?? this.refuse(from);
    }
    if (to.kind === "bigint" && Number.isInteger(value)) value = BigInt(value as number);
    else if (to.kind !== "bigint" && typeof value === "bigint" && Number.isSafeInteger(Number(value)))
      value = Number(value);
    const isNumber = to.kind === "quantized" || to.kind === "integer" || to.kind === "float" || to.kind === "angle";
    const fits = typeof value === (isNumber ? "number" : to.kind);
    return fits ? scalarTree(to, value, this.guard, from.path) : this.refuse(from);
  }

  private composite(from: Type, to: Type, tree: Branch): Tree {
    const { path } = from;
    if (from.kind === "list") {
      // Page by page, so that a change in a long list costs only its page.
      if (tree instanceof Paged && to.kind === "list" && tree.length <= limitOf(to.maxItems, this.isToServer)) {
        return pack((tree as Paged<Branch>).pages.map((page) => this.remembered(from, to, page) as Branch));
      }
      tree = flatten(tree);
      // A record's keys are text, whatever its type says.
      if (
        from.form === "record" &&
        (to.kind === "object" || (keyOf(to)?.kind === "string" && keyOf(from)!.kind !== "string"))
      ) {
        const [key, type] = (from.item as TypeOf<"tuple">).items as [Type & ScalarMeaning, Type];
        const members = tree.map((entry) => ({ name: `${scalarValue(key, (entry as Branch)[0], undefined)}`, type }));
        return this.composite(
          { kind: "object", path, members },
          to,
          tree.map((entry) => (entry as Branch)[1]),
        );
      }
    }
    if (from.kind === "bytes") {
      const bytes = scalarValue(from, tree, undefined);
      if (to.kind === "bytes") return scalarTree(to, bytes, this.guard, path);
      tree = bytes as Branch;
    }
    if (from.kind === "quaternion") {
      const axes = Object.values(setRotation({ x: 0, y: 0, z: 0, w: 1 }, tree, from.bits));
      return this.composite(objectOf(path, AXES, NUMBER), to, axes);
    }
    if (to.kind === "quaternion") {
      const axes = this.composite(from, objectOf(path, AXES, NUMBER), tree);
      if (axes === NOTHING) return axes;
      const [x, y, z, w] = axes as Branch;
      return scalarTree(to, { x, y, z, w }, this.guard, path);
    }
    if (to.kind === "object") return from.kind === "object" ? this.object(from, to, tree) : this.refuse(from);
    const parts = this.partsOf(from, to, tree);
    if (!parts) return this.refuse(from);
    if (to.kind === "list") return this.list(parts, to, path, tree.ids);
    if (to.kind === "tuple") {
      if (parts.length !== to.items.length) this.notes.push([path, parts.length > to.items.length ? NO_PLACE : NEW]);
      const items = to.items.map((item, n) => (parts[n] ? this.fit(parts[n][0], item, parts[n][1]) : item.blank!()));
      return items.includes(NOTHING) ? NOTHING : items;
    }
    if (to.kind !== "bytes") return this.refuse(from);
    const bytes = parts.map(([type, part]) => this.fit(type, { path, ...BYTE }, part));
    return scalarTree(to, Uint8Array.from(bytes.filter((byte) => byte !== NOTHING) as number[]), this.guard, path);
  }

  /** A value as a sequence. An object is one only for a record, which takes its members as entries. */
  private partsOf(from: Type, to: Type, tree: Branch): Part[] | undefined {
    const { path } = from;
    if (from.kind === "tuple") return from.items.map((item, index) => [item, tree[index]]);
    if (from.kind === "list" || from.kind === "bytes") {
      const item = from.kind === "list" ? from.item : { path, ...BYTE };
      return Array.from(tree, (part) => [item, part]);
    }
    if (from.kind !== "object" || !keyOf(to)) return undefined;
    return from.members.flatMap(({ name, type }, index): Part[] => {
      const entry: Type = { kind: "tuple", path, items: [{ path, ...TEXT }, type] };
      return tree[index] === undefined ? [] : [[entry, [name, tree[index]]]];
    });
  }

  /** An item that has no place is left out, and never shows as another. */
  private list(parts: readonly Part[], to: TypeOf<"list">, path: string, ids: Branch["ids"]): ListTree {
    const maxItems = limitOf(to.maxItems, this.isToServer);
    const items: Tree[] & Branch = [];
    const keptIds: number[] = [];
    const key = keyOf(to);
    for (const [index, [type, part]] of parts.entries()) {
      if (to.form === "set" && !this.isExact(type, to.item, part)) continue;
      if (key && type.kind === "tuple" && !this.isExact(type.items[0]!, key, (part as Branch)[0])) continue;
      const item = this.fit(type, to.item, part);
      if (item === NOTHING) continue;
      if (items.length >= maxItems) {
        this.notes.push([path, MISFIT]);
        break;
      }
      items.push(item);
      if (ids) keptIds.push(ids[index]!);
    }
    if (keptIds.length > 0 && "hasIds" in to) items.ids = keptIds;
    return pack([items]);
  }

  private object(from: TypeOf<"object">, to: TypeOf<"object">, tree: Branch): Tree {
    const sources = (this.pairingOf(from, to).sources ??= pairUp(from.members, to.members, this.isFromNewer));
    for (const [index, member] of from.members.entries()) {
      if (tree[index] !== undefined && !sources.includes(member)) this.notes.push([member.type.path, NO_PLACE]);
    }
    const parts: Tree[] = [];
    for (const [index, member] of to.members.entries()) {
      const source = sources[index];
      const given = source && tree[from.members.indexOf(source)];
      const part = source ? this.fit(source.type, member.type, given) : NOTHING;
      if (part === NOTHING && given !== undefined) return NOTHING;
      if (!source && member.type.kind !== "optional") this.notes.push([member.type.path, NEW]);
      parts.push(part === NOTHING ? this.blank(member) : part);
    }
    return parts;
  }

  private blank({ type, asField }: Member): Tree {
    const field = asField?.();
    const start = this.notes.length;
    const initial = field ? this.fit(field, type, field.blank!()) : NOTHING;
    this.notes.length = start;
    return initial === NOTHING ? type.blank!() : initial;
  }
}
