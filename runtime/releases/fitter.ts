/** Fits the trees of one schema's types to those of the other's. It works the same in both directions, and for recordings. */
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
import { defaultOf, either, freshPart, freshVariant } from "./defaults.js";
import { fitKeys } from "./keys.js";
import { pairUp } from "./names.js";
import { MISFIT, NEW, NOTHING, NO_PLACE, type Note, isRounded, noteLost } from "./notes.js";
import {
  type Fresh,
  type Member,
  type Part,
  type Shape,
  type Type,
  type TypeOf,
  isNumber,
  unwrapped,
} from "./types.js";

const MAX_DEPTH = 100;

/** What is known of two types that are made of others. */
interface Pairing {
  /** Snapshots share their unchanged parts, which then need no work and stay shared. */
  readonly results: WeakMap<object, readonly [Tree, readonly Note[]]>;
  /** For two objects. */
  sources?: readonly (Member | undefined)[];
  /** For two enums. */
  forms?: ReadonlyMap<unknown, unknown>;
}

export const NUMBER: Shape = { kind: "float", bits: 64, initial: 0 };
export const TEXT: Shape = { kind: "string", maxLength: NO_LIMIT, initial: "" };
const BYTE: Shape = { kind: "integer", grid: /* @__PURE__ */ gridOf(0, 255, 1), initial: 0 };
const AXES = ["x", "y", "z", "w"];

/** A quaternion as an object. An axis that is missing is that of no rotation. */
function axesAt(path: string): Type {
  const members = AXES.map((name) => ({ name, type: { path, ...NUMBER, blank: () => Number(name === "w") } }));
  return { kind: "object", path, members };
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
  /** Whether it must be given each whole field, item and call, even one that fits as it is. */
  readonly seesAll: boolean = false;
  private readonly notes: Note[] = [];
  private depth: number = 0;
  private readonly pairings: WeakMap<Type, WeakMap<Type, Pairing>> = new WeakMap();
  private readonly guard: Guard;
  /** For each of the receiving schema's structs, the sender's. */
  private structSources: readonly (Named | undefined)[] | undefined;

  constructor(
    private readonly isToServer: boolean,
    readonly isFromNewer: boolean,
    readonly drop: (path: string) => void,
    /** The names of an entity's class and of all that it extends, on the receiving side. */
    protected readonly classesOf: (id: number) => readonly string[] | undefined,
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

  /** Whether one of two types is a timer, and has no place in the other. */
  areApart(from: Type, to: Type): boolean {
    return from.isTimer !== to.isTimer;
  }

  /** Returns `NOTHING` if the whole value has no place. A part that it lacks is taken from `fresh`. */
  convert(from: Type, to: Type, tree: Tree, fresh?: Fresh): Tree {
    const result = this.fitAnyDepth(from, to, tree, fresh);
    if (this.notes.length > 0) this.report(this.notes.splice(0));
    return result;
  }

  /** Throws if any part does not fit. */
  convertStrictly(from: Type, to: Type, tree: Tree): Tree {
    const result = this.fitAnyDepth(from, to, tree);
    const misfit = this.notes.find(([, weight]) => weight === MISFIT);
    this.report(this.notes.splice(0));
    if (misfit) throw new Error(`${misfit[0]} does not fit the schema of the server's release`);
    return result;
  }

  /** For the keys of a map, or the items of a set. Unless they are exact, one of them may meet a key that comes later. */
  convertKeys(parts: readonly Part[], to: Type): { keys: Tree[]; areExact: boolean } {
    const keys = this.keys(parts, to);
    const areExact = !this.notes.some(isRounded);
    this.report(this.notes.splice(0));
    return { keys, areExact };
  }

  protected report(notes: readonly Note[]): void {
    for (const [path, weight] of notes) if (weight > NEW) this.drop(path);
  }

  private refuse(from: Type, to: Type, tree: Tree): typeof NOTHING {
    this.notes.push([from.path, MISFIT, [from, to, tree]]);
    return NOTHING;
  }

  /** The stack would not hold the deepest data. So a deep part is fitted first, and is then found among the results. */
  private fitAnyDepth(from: Type, to: Type, tree: Tree, fresh?: Fresh): Tree {
    const start = this.notes.length;
    for (;;) {
      this.depth = 0;
      try {
        return this.fit(from, to, tree, fresh);
      } catch (error) {
        if (!Array.isArray(error)) throw error;
        this.fitAnyDepth(...(error as [Type, Type, Tree]));
        this.notes.length = start;
      }
    }
  }

  private fit(from: Type, to: Type, tree: Tree, fresh?: Fresh): Tree {
    if (tree === null || tree === undefined || (tree === 0 && from.kind === "reference")) {
      const absent = this.absent(to, tree);
      // A reference that cannot be null reads null all the same while its entity is hidden.
      if (absent === NOTHING && to.kind === "reference" && from.kind === "reference" && !from.optional) return 0;
      return absent === NOTHING ? this.refuse(from, to, tree) : absent;
    }
    if ("inner" in from) return this.fit(from.inner, to, tree, fresh);
    if (from.kind === "union") {
      const [index, value] = tree as [number, Tree];
      const variant = from.variants[index]!;
      if (this.isOtherStruct(variant, "inner" in to ? to.inner : to)) noteLost(this.notes, from);
      return this.fit(variant, to, value, fresh);
    }
    if ("inner" in to) {
      const inner = this.fit(from, to.inner, tree, either(fresh, to.fresh));
      return inner === NOTHING ? this.absent(to, undefined) : inner;
    }
    if (to.kind === "reference" && from.kind !== "reference") {
      this.refuse(from, to, tree);
      return this.absent(to, null);
    }
    if (typeof tree === "object") return this.remembered(from, to, tree, fresh);
    return to.kind === "union" ? this.variant(from, to, tree, fresh) : this.scalar(from, to, tree, fresh);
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

  private remembered(from: Type, to: Type, tree: object, fresh?: Fresh): Tree {
    const { results } = this.pairingOf(from, to);
    const start = this.notes.length;
    let known = results.get(tree);
    if (!known) {
      // A type with no default is made up on the way, and would be another one the next time.
      if (++this.depth > MAX_DEPTH && from.blank) throw [from, to, tree];
      const result =
        to.kind === "union" ? this.variant(from, to, tree, fresh) : this.composite(from, to, tree as Branch, fresh);
      this.depth--;
      const notes = new Map(
        this.notes.splice(start).map((note) => [`${note[0]} ${note[1]} ${note[2]?.[2] === undefined}`, note]),
      );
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
  private variant(from: Type, to: TypeOf<"union">, tree: Tree, fresh?: Fresh): Tree {
    const start = this.notes.length;
    let best: { cost: number; tree: Tree; notes: Note[] } | undefined;
    for (const [index, variant] of to.variants.entries()) {
      // For an object of no class, a base is more likely than a subclass that fits as well, which stands before it.
      const winsTie = from.kind === "object" && !from.struct && variant.kind === "object" && variant.struct;
      if ((best?.cost === 0 && !winsTie) || this.isOtherStruct(from, variant)) continue;
      const value = this.fit(from, variant, tree, freshVariant(either(fresh, to.fresh), index));
      const notes = this.notes.splice(start);
      const cost = notes.reduce((sum, [, weight]) => sum + weight, formOf(variant) === formOf(from) ? 0 : NEW);
      const isBetter = !best || cost < best.cost || (winsTie && cost === best.cost);
      if (value !== NOTHING && isBetter) best = { cost, tree: variantBranch(index, value), notes };
    }
    this.notes.push(...(best?.notes ?? []));
    return best ? best.tree : this.refuse(from, to, tree);
  }

  private scalar(from: Type, to: Type, tree: Tree, fresh?: Fresh): Tree {
    if (!isScalar(from) || !isScalar(to) || (from.kind === "reference") !== (to.kind === "reference")) {
      return this.refuse(from, to, tree);
    }
    if (to.kind === "reference") {
      const names = this.classesOf((tree as number) >>> 0);
      if (!names || to.classes.some((name) => names.includes(name.split("#")[0]!))) return tree;
      this.refuse(from, to, tree);
      return this.absent(to, null);
    }
    let value = scalarValue(from, tree, undefined);
    if (to.kind === "enum") {
      if (from.kind === "enum") value = (this.pairingOf(from, to).forms ??= enumForms(from)).get(value);
      return readEnum(to, value) ?? this.refuse(from, to, tree);
    }
    if (to.kind === "bigint" && Number.isInteger(value)) value = BigInt(value as number);
    else if (to.kind !== "bigint" && typeof value === "bigint" && ("grid" in to || Number.isSafeInteger(Number(value))))
      value = Number(value);
    const fits = typeof value === (isNumber(to) ? "number" : to.kind);
    if (!fits) return this.refuse(from, to, tree);
    const start = this.notes.length;
    const fitted = scalarTree(to, value, this.guard, from.path);
    // No end of a range is nearest to NaN.
    return Number.isNaN(value) && this.notes.length > start ? defaultOf(to, fresh) : fitted;
  }

  private composite(from: Type, to: Type, whole: Branch, fresh?: Fresh): Tree {
    const { path } = from;
    if (this.areApart(from, to)) return this.refuse(from, to, whole);
    let tree = whole;
    if (from.kind === "list") {
      const paged =
        tree instanceof Paged && to.kind === "list" ? this.pages(from, to, tree as Paged<Branch>) : undefined;
      if (paged) return paged;
      tree = flatten(tree);
      // A record's keys are text, whatever its type says.
      const [key, type] = (from.form === "record" ? (from.item as TypeOf<"tuple">).items : []) as [
        Type & ScalarMeaning,
        Type,
      ];
      const target = keyOf(to);
      if (key && (to.kind === "object" || (target && (target.kind === "string") !== (key.kind === "string")))) {
        const members = tree.map((entry) => ({ name: `${scalarValue(key, (entry as Branch)[0], undefined)}`, type }));
        const items = tree.map((entry) => (entry as Branch)[1]);
        return this.composite({ kind: "object", path: target ? key.path : path, members }, to, items, fresh);
      }
    }
    if (from.kind === "bytes") {
      if (to.kind === "bytes" && tree.length <= limitOf(to.maxLength, this.isToServer)) return tree;
      const bytes = scalarValue(from, tree, undefined);
      if (to.kind === "bytes") return scalarTree(to, bytes, this.guard, path);
      tree = bytes as Branch;
    }
    if (from.kind === "quaternion") {
      const axes = Object.values(setRotation({ x: 0, y: 0, z: 0, w: 1 }, tree, from.bits));
      return this.composite(axesAt(path), to, axes, fresh);
    }
    if (to.kind === "quaternion") {
      const axes = this.composite(from, axesAt(path), tree);
      if (axes === NOTHING) return axes;
      const [x, y, z, w] = axes as Branch;
      return scalarTree(to, { x, y, z, w }, this.guard, path);
    }
    if (to.kind === "object" && from.kind === "object") return this.object(from, to, tree, fresh);
    const parts = this.partsOf(from, to, tree);
    if (!parts) return this.refuse(from, to, whole);
    if (to.kind === "list") return this.list(parts, to, path, tree.ids);
    if (to.kind === "tuple") {
      if (parts.length !== to.items.length) this.notes.push([path, parts.length > to.items.length ? NO_PLACE : NEW]);
      const items = to.items.map((type, n) => {
        const part = freshPart(either(fresh, to.fresh), n);
        return parts[n] ? this.fit(parts[n][0], type, parts[n][1], part) : defaultOf(type, part);
      });
      return items.includes(NOTHING) ? NOTHING : items;
    }
    if (to.kind !== "bytes") return this.refuse(from, to, whole);
    const bytes = parts.map(([type, part]) => this.fit(type, { path, ...BYTE }, part));
    return scalarTree(to, Uint8Array.from(bytes.filter((byte) => byte !== NOTHING) as number[]), this.guard, path);
  }

  /** Page by page, so that a change in a long list costs only its page. Undefined if the list must be seen whole. */
  private pages(from: Type, to: TypeOf<"list">, tree: Paged<Branch>): ListTree | undefined {
    if (tree.length > limitOf(to.maxItems, this.isToServer) || (keyOf(to) && !keyOf(from))) return undefined;
    const start = this.notes.length;
    const pages = tree.pages.map((page) => this.remembered(from, to, page) as Branch);
    const hasKeys = to.form === "set" || keyOf(to);
    return hasKeys && this.notes.slice(start).some(isRounded) ? undefined : pack(pages);
  }

  /** A value as a sequence. An object is one only for a record, which takes its members as entries. */
  private partsOf(from: Type, to: Type, tree: Branch): Part[] | undefined {
    const { path } = from;
    if (from.kind === "tuple") return from.items.map((item, index) => [item, tree[index]]);
    if (from.kind === "list" || from.kind === "bytes") {
      const item = from.kind === "list" ? from.item : { path, ...BYTE };
      return Array.from(tree, (part) => [item, part]);
    }
    const key = keyOf(to);
    if (from.kind !== "object" || !key) return undefined;
    return from.members.flatMap(({ name, type }, index): Part[] => {
      const isNumeric = isNumber(key) && `${+name}` === name;
      const entry: Type = { kind: "tuple", path, items: [{ path, ...(isNumeric ? NUMBER : TEXT) }, type] };
      return tree[index] === undefined ? [] : [[entry, [isNumeric ? +name : name, tree[index]]]];
    });
  }

  private keys(parts: readonly Part[], to: Type, areOfMap?: boolean): Tree[] {
    return fitKeys(this.fit.bind(this), this.notes, parts, to, areOfMap);
  }

  /** An item that has no place is left out, and never shows as another. */
  private list(parts: readonly Part[], to: TypeOf<"list">, path: string, ids: Branch["ids"]): ListTree {
    const maxItems = limitOf(to.maxItems, this.isToServer);
    const items: Tree[] & Branch = [];
    const keptIds: number[] = [];
    const key = keyOf(to);
    const keyIn = (entry: Part): Part => {
      const [type, pair] = unwrapped(...entry);
      return this.partsOf(type, to.item, pair as Branch)?.[0] ?? entry;
    };
    const keys = key ? this.keys(parts.map(keyIn), key, true) : to.form === "set" ? this.keys(parts, to.item) : [];
    for (const [index, [type, part]] of parts.entries()) {
      if (keys[index] === NOTHING) continue;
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

  private object(from: TypeOf<"object">, to: TypeOf<"object">, tree: Branch, fresh?: Fresh): Tree {
    const sources = (this.pairingOf(from, to).sources ??= pairUp(from.members, to.members, this.isFromNewer));
    for (const [index, member] of from.members.entries()) {
      if (tree[index] !== undefined && !sources.includes(member)) this.notes.push([member.type.path, NO_PLACE]);
    }
    const parts: Tree[] = [];
    for (const [index, member] of to.members.entries()) {
      const source = sources[index];
      const given = source && tree[from.members.indexOf(source)];
      const initial = freshPart(either(fresh, to.fresh), index);
      const part = source ? this.fit(source.type, member.type, given, either(initial, member.constant)) : NOTHING;
      if (part === NOTHING && given !== undefined) return NOTHING;
      if (!source && member.type.kind !== "optional") this.notes.push([member.type.path, NEW]);
      parts.push(part === NOTHING ? defaultOf(member.type, initial, member.constant) : part);
    }
    return parts;
  }
}

function ignore(): undefined {}

/** For values that nobody has sent, so that there is nothing to tell of them. */
export function quietFitter(isToServer: boolean, isFromNewer: boolean): Fitter {
  return new Fitter(isToServer, isFromNewer, ignore, ignore);
}
