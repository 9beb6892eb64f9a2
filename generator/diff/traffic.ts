/** Follows the values that one side may send into the other's types. The bridge's own fitter judges each. */
import { RecordingFitter } from "../../runtime/recording/conversion/recording-fitter.js";
import { holderType } from "../../runtime/releases/build-types.js";
import type { Side } from "../../runtime/releases/class-bridge.js";
import { Fitter } from "../../runtime/releases/fitter.js";
import { pairUp } from "../../runtime/releases/names.js";
import { NOTHING } from "../../runtime/releases/notes.js";
import { pairRpcs } from "../../runtime/releases/rpc-pairs.js";
import { type Type, type TypeOf, unwrapped } from "../../runtime/releases/types.js";
import { wordsOfEnum } from "../../runtime/saves/enums.js";
import { gridOf } from "../../runtime/wire/layout/grid-of.js";
import { limitOf } from "../../runtime/wire/limits.js";
import { scalarTree } from "../../runtime/wire/plain/scalars.js";
import { type Tree, absentOf, variantBranch } from "../../runtime/wire/plain/tree.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import type { EntityDescription } from "../../runtime/world/schema/description.js";
import { listSome } from "./findings.js";
import { BIGINTS, namesOfClass, numbersOf } from "./samples.js";

/**
 * What may happen at a place: the receiver lacks it, the sender lacks it, a value is cut down or has no place, or the
 * receiver has a syncable there that the value cannot fill.
 */
export type Loss = "unknown" | "missing" | "clamped" | "misfit" | "unfilled";

/** `values` are those that it happens to, in words. */
export type Report = (loss: Loss, path: string, values?: string) => void;

type Sample = readonly [words: string, tree: Tree];

function byteAt(path: string): Type {
  return { kind: "integer", grid: gridOf(0, 255, 1), initial: 0, path };
}

function itemOf(type: Type): Type | undefined {
  return type.kind === "list" ? type.item : type.kind === "bytes" ? byteAt(type.path) : undefined;
}

/** One value, whose lists have an item near the top: an empty one would fit any variant that is a list. */
function valueOf(type: Type, depth: number = 0): Tree {
  if (depth > 3 && type.blank) return type.blank();
  const inner = (part: Type): Tree => valueOf(part, depth + 1);
  if (type.kind === "list") return [inner(type.item)];
  if (type.kind === "tuple") return type.items.map(inner);
  if (type.kind === "object") return type.members.map((member) => inner(member.type));
  return "inner" in type ? inner(type.inner) : type.blank!();
}

/** For a value that did not fit: whether nothing is left of it. A reference is never cut down, but reads null. */
function isLost(to: Type, fitted: Tree): boolean {
  if (fitted === NOTHING) return true;
  const [type, leaf] = unwrapped(to, fitted);
  return leaf === null || leaf === undefined || type.kind === "reference";
}

function nameOf(type: Type): string {
  if (type.kind !== "object") return type.kind === "list" ? `any ${type.form}` : `any ${type.kind}`;
  if (type.isTimer) return "any timer";
  const tag = type.members.find((each) => each.type.kind === "enum" && each.type.values.length === 1);
  const value = (tag?.type as TypeOf<"enum"> | undefined)?.values[0];
  return type.struct?.name ?? (tag ? `{ ${tag.name}: ${JSON.stringify(value)} }` : "any object");
}

export class Traffic {
  /** The classes and syncables that have been matched, by the sender's index. */
  readonly holders: Map<number, number> = new Map();
  private readonly fitter: Fitter;
  private readonly seen: Map<Type, Set<Type>> = new Map();
  /** The receiver's types for the keys of maps and the items of sets. */
  private readonly keys: Set<Type> = new Set();
  /** What the fitter has listed since it was last asked. */
  private listed: string[] = [];
  private readonly isToServer: boolean;
  readonly isFromNewer: boolean;

  /** `classes` has each of the sender's, with the receiver's class for it. */
  constructor(
    private readonly receiver: "old client" | "server" | "replay",
    private readonly classes: readonly (readonly [EntityDescription, EntityDescription | undefined])[],
    readonly report: Report,
  ) {
    const classesOf = (id: number): string[] | undefined => classes[id - 1]?.[1] && namesOfClass(classes[id - 1]![1]!);
    this.isToServer = receiver === "server";
    this.isFromNewer = receiver === "old client";
    const Rules = receiver === "replay" ? RecordingFitter : Fitter;
    this.fitter = new Rules(this.isToServer, this.isFromNewer, (path) => this.listed.push(path), classesOf);
  }

  follow(from: Type, to: Type): void {
    const seen = this.seen.get(from) ?? this.seen.set(from, new Set()).get(from)!;
    if (seen.size === seen.add(to).size) return;
    if ("inner" in from) {
      // In a replay, a member that was never set takes its default.
      const takesDefault = this.receiver === "replay" && from.kind === "optional" && !from.path.endsWith("]");
      if (!(from.unset && this.isToServer) && !takesDefault)
        this.judge(from, to, [[String(absentOf(from)), absentOf(from)]]);
      return this.follow(from.inner, to);
    }
    if (from.kind === "union") return this.followVariants(from, to);
    if ("inner" in to && from.kind !== "reference") return this.follow(from, to.inner);
    if (from.kind === "object" && to.kind === "object" && !this.fitter.areApart(from, to))
      return this.followMembers(from, to);
    // Nothing but an object fills a syncable.
    if (to.kind === "object" && to.holder !== undefined) return this.report("unfilled", from.path, nameOf(from));
    const samples = this.samplesOf(from);
    if (to.kind === "union" && /object|tuple|list|string|bytes/.test(from.kind)) {
      // A struct's class tells its variant, even if no sample of its members fits.
      const fitted =
        from.kind === "object" && from.struct
          ? [this.fitter.convert({ ...from, members: [] }, to, [])].find((tree) => tree !== NOTHING)
          : samples.map(([, tree]) => this.fitter.convert(from, to, tree)).find((tree) => tree !== NOTHING);
      if (fitted) return this.follow(from, to.variants[(fitted as [number])[0]]!);
    }
    if (!this.followParts(from, to)) this.judge(from, to, samples);
    const [longest, room] = [this.lengthOf(from), this.lengthOf(to)];
    if (longest > room && (from.kind === "string") === (to.kind === "string"))
      this.reportClamp(from, to, `a length above ${room}`);
  }

  /** A key is left out, since it would stand for another. */
  private reportClamp(from: Type, to: Type, values: string): void {
    const leftOut = this.receiver === "replay" ? "unknown" : "misfit";
    this.report(this.keys.has(to) ? leftOut : "clamped", from.path, values);
  }

  private noteKey(type: Type): void {
    this.keys.add(type);
    for (const part of "inner" in type ? [type.inner] : type.kind === "union" ? type.variants : []) this.keys.add(part);
  }

  private followMembers(from: TypeOf<"object">, to: TypeOf<"object">): void {
    if (from.holder !== undefined && to.holder !== undefined) this.holders.set(from.holder, to.holder);
    const sources = pairUp(from.members, to.members, this.isFromNewer);
    for (const member of from.members) if (!sources.includes(member)) this.report("unknown", member.type.path);
    for (const [index, member] of to.members.entries()) {
      const source = sources[index];
      if (!source) this.report("missing", `${from.path}.${member.name}`);
      else if (Reflect.get(source, "once") === Reflect.get(member, "once")) this.follow(source.type, member.type);
      else this.report("misfit", source.type.path, "an input with another `once`");
    }
  }

  private followVariants(from: TypeOf<"union">, to: Type): void {
    for (const [index, variant] of from.variants.entries()) {
      this.follow(variant, to);
      // Only a union tells which struct class it holds, so only here can that be lost.
      const target = "inner" in to ? to.inner : to;
      if (variant.kind !== "object" || !variant.struct || target.kind !== "object" || !target.struct) continue;
      this.listed = [];
      this.fitter.convert(from, to, variantBranch(index, valueOf(variant)));
      if (!this.listed.includes(from.path)) continue;
      this.report(this.receiver === "replay" ? "unknown" : "clamped", from.path, `the class ${variant.struct.name}`);
    }
  }

  /** False unless both are sequences. */
  private followParts(from: Type, to: Type): boolean {
    const [source, target] = [itemOf(from), itemOf(to)];
    if (from.kind === "list" && from.form === "record" && to.kind === "object") {
      this.report("unknown", from.path, "keys that are no members");
      for (const { type } of to.members) this.follow((source as TypeOf<"tuple">).items[1]!, type);
      return true;
    }
    const entry = to.kind === "list" && /map|record/.test(to.form) ? (target as TypeOf<"tuple">).items : undefined;
    if (entry || (to.kind === "list" && to.form === "set")) this.noteKey(entry?.[0] ?? target!);
    // A record's keys are text, whatever its type says.
    if (from.kind === "list" && from.form === "record" && entry?.[0]!.kind === "string") {
      const [key, item] = (source as TypeOf<"tuple">).items as [Type, Type];
      if (key.kind === "string") this.follow(key, entry[0]!);
      this.follow(item, entry[1]!);
      return true;
    }
    const sources = from.kind === "tuple" ? from.items : source && [source];
    const targets = to.kind === "tuple" ? to.items : target && [target];
    if (!sources || !targets) return false;
    if (to.kind === "tuple" && this.lengthOf(from, sources.length) > targets.length)
      this.report("unknown", from.path, `items after the first ${targets.length}`);
    for (let index = 0; index < Math.max(sources.length, targets.length); index++) {
      const [item, place] = [source ?? sources[index], target ?? targets[index]];
      if (item && place) this.follow(item, place);
    }
    return true;
  }

  private lengthOf(type: Type, otherwise: number = NaN): number {
    const declared = "maxItems" in type ? type.maxItems : "maxLength" in type ? type.maxLength : otherwise;
    return limitOf(declared, this.isToServer);
  }

  private judge(from: Type, to: Type, samples: readonly Sample[]): void {
    const losses = { clamped: new Set<string>(), misfit: new Set<string>() };
    for (const [words, tree] of samples) {
      this.listed = [];
      const fitted = this.fitter.convert(from, to, tree);
      if (this.listed.length > 0) losses[isLost(to, fitted) ? "misfit" : "clamped"].add(words);
    }
    const range = "grid" in to ? to.grid : "range" in to && to.range;
    const outside = range ? `a number outside ${range.min} to ${range.max}` : "a value that is too large";
    if (losses.clamped.size > 0) this.reportClamp(from, to, outside);
    if (losses.misfit.size > 0) this.report("misfit", from.path, listSome([...losses.misfit]));
  }

  private samplesOf(type: Type): Sample[] {
    const scalars = (words: string, values: readonly unknown[]): Sample[] =>
      values.map((value) => [words, scalarTree(type as TypeOf<"float">, value, SILENT_GUARD, "")]);
    switch (type.kind) {
      case "boolean":
        return [true, false].map((value) => [String(value), value]);
      case "integer":
      case "quantized":
        return scalars("some numbers", numbersOf({ kind: type.kind, ...type.grid }));
      case "float":
      case "angle":
        return scalars("some numbers", numbersOf({ ...type, ...("range" in type && type.range) }));
      case "bigint":
        return scalars("some bigints", BIGINTS);
      case "string":
        return scalars("text", ["?"]);
      case "enum": {
        const words = type.names ? wordsOfEnum(type) : type.values.map((value) => JSON.stringify(value));
        return type.values.map((value, index) => [words[index]!, value]);
      }
      case "reference": {
        const held = this.classes.flatMap(([entity], index): Sample[] =>
          namesOfClass(entity).some((name) => type.classes.includes(name)) ? [[entity.name, index + 1]] : [],
        );
        return type.optional ? [...held, ["null", 0]] : held;
      }
      case "object": {
        // Any of its literals may be what tells a variant.
        const base = type.members.map((member) => valueOf(member.type));
        const others = type.members.flatMap((member, index) =>
          member.type.kind === "enum" ? member.type.values.map((value) => base.with(index, value)) : [],
        );
        return [base, ...others].map((tree) => [nameOf(type), tree]);
      }
      default:
        return [[nameOf(type), valueOf(type)]];
    }
  }
}

/** Follows the fields and the collections of a class in `states`, and the arguments of its RPCs in `calls`. */
export function followClass(sent: Side, own: Side, states: Traffic, calls: Traffic): void {
  states.follow(holderType(sent.schema, sent), holderType(own.schema, own));
  const rpcs = pairRpcs(sent, own, states.holders, calls.isFromNewer, (path) => calls.report("unknown", path));
  for (const rpc of rpcs) if (rpc) calls.follow(rpc.from, rpc.to);
}
