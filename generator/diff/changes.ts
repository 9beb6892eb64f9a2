/** The changes from one schema to another, in the terms of the game's code. */
import { type AnyType, findStruct } from "../../runtime/description/types.js";
import { pairUp } from "../../runtime/releases/names.js";
import { parameterNames } from "../../runtime/saves/matching.js";
import type { Declarations, Member, Named } from "../../runtime/world/schema/description.js";
import { printType } from "./print-type.js";

export interface Change {
  readonly kind: "added" | "removed" | "renamed" | "changed";
  /** In the present names, as far as it has them. */
  readonly path: string;
  readonly detail: string;
}

/** A name that is gone, beside a new one that looks like its heir. */
export interface LikelyRename {
  readonly from: string;
  readonly to: string;
  readonly cure: string;
}

/** A class, a field, an RPC, a request or a parameter. */
interface Part extends Named {
  readonly type?: AnyType;
  readonly reply?: AnyType | "empty";
  readonly input?: string;
  readonly fields?: readonly Part[];
  readonly rpcs?: readonly Part[];
  readonly requests?: readonly Part[];
  readonly parameters?: readonly Member[];
}

type Sort = "class" | "struct" | "field" | "RPC" | "request" | "parameter";

const OPTIONS = ["base", "to", "group", "from", "once", "save", "predict", "predicted", "interpolated", "initial"];

function partsOf(part: Part): Record<"field" | "RPC" | "request" | "parameter", readonly Part[]> {
  const holder: Omit<Part, "name"> = part.type?.kind === "syncable" ? part.type : part;
  const { fields = [], rpcs = [], requests = [], parameters = [] } = holder;
  const names = parameterNames(parameters);
  const parameter = parameters.map((each, index) => ({ ...each, name: names[index]! }));
  return { field: fields, RPC: rpcs, request: requests, parameter };
}

function typeOf({ type, reply }: Part): AnyType | undefined {
  return type ?? (typeof reply === "object" ? reply : undefined);
}

/** The share of two sets that both have. */
function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const all = new Set([...a, ...b]).size;
  return all === 0 ? 1 : (a.size + b.size - all) / all;
}

function traitsOf(part: Part): Set<string> {
  const type = typeOf(part);
  const members = Object.values(partsOf(part)).flatMap((parts) => parts.map(({ name }) => `.${name}`));
  const kind = type && (/integer|float|quantized|angle/.test(type.kind) ? "number" : type.kind);
  return new Set([...members, ...(type ? [`${kind} 1`, `${kind} 2`, printType(type)] : [])]);
}

function lettersOf({ name }: Part): Set<string> {
  return new Set(name.toLowerCase());
}

export class Changes {
  readonly changes: Change[] = [];
  readonly likelyRenames: LikelyRename[] = [];

  constructor(earlier: Declarations, present: Declarations) {
    this.compareAll("class", "", earlier.entities, present.entities);
    // An input is known by its controller, whatever its name.
    const sources = pairUp(earlier.entities, present.entities, false);
    const structs = (present.structs ?? []).map((struct) => {
      const input = sources[present.entities.findIndex(({ input }) => input === struct.name)]?.input;
      return input && !findStruct(present, input) ? { ...struct, was: [...(struct.was ?? []), input] } : struct;
    });
    this.compareAll("struct", "", earlier.structs ?? [], structs);
    const [before, now] = [earlier.groups ?? [], present.groups ?? []];
    for (const name of now) if (!before.includes(name)) this.add("added", `groups.${name}`, "sync group");
    for (const name of before) if (!now.includes(name)) this.add("removed", `groups.${name}`, "sync group");
  }

  private add(kind: Change["kind"], path: string, detail: string): void {
    this.changes.push({ kind, path, detail });
  }

  private compareAll(sort: Sort, holder: string, before: readonly Part[], now: readonly Part[]): void {
    const sources = pairUp(before, now, false);
    const describe = ({ type }: Part): string => (type ? printType(type) : sort);
    for (const [index, part] of now.entries()) {
      const source = sources[index];
      if (source) this.compare(holder + part.name, source, part);
      else this.add("added", holder + part.name, describe(part));
    }
    const lost = before.filter((part) => !sources.includes(part));
    for (const part of lost) this.add("removed", holder + part.name, describe(part));
    const gained = now.filter((_, index) => !sources[index]);
    this.guessRenames(sort, holder, lost, gained);
  }

  private compare(path: string, before: Part, now: Part): void {
    if (before.name !== now.name) this.add("renamed", path, `was ${before.name}`);
    const types = [typeOf(before), typeOf(now)];
    const [was, is] = types.map((type) => (type ? printType(type) : "void"));
    const [wasInFull, isInFull] = types.map((type) => type && printType(type, true));
    const details = was !== is ? [`${was} -> ${is}`] : wasInFull !== isInFull ? [`${is} has changed inside`] : [];
    for (const option of OPTIONS) {
      const [from, to] = [before, now].map((part) => JSON.stringify(Reflect.get(part, option)) ?? "default");
      if (from === to || (option === "initial" && details.length > 0)) continue;
      details.push(from!.length + to!.length > 40 ? `another ${option} value` : `${option}: ${from} -> ${to}`);
    }
    if (details.length > 0) this.add("changed", path, details.join(", "));
    // A struct that has become a syncable, or the other way around, is one change of type.
    if ((before.type?.kind === "syncable") !== (now.type?.kind === "syncable")) return;
    const [earlier, present] = [partsOf(before), partsOf(now)];
    for (const sort of ["field", "RPC", "request", "parameter"] as const)
      this.compareAll(sort, `${path}.`, earlier[sort], present[sort]);
    this.guessEnumRename(path, types[0], types[1]);
  }

  /** The types must be alike. Among those that are, the closer names go together. */
  private guessRenames(sort: Sort, holder: string, lost: readonly Part[], gained: readonly Part[]): void {
    const pairs = lost
      .flatMap((from) => gained.map((to) => ({ from, to, likeness: overlap(traitsOf(from), traitsOf(to)) })))
      .filter(({ likeness }) => likeness >= 0.5)
      .map((pair) => ({ ...pair, score: pair.likeness + overlap(lettersOf(pair.from), lettersOf(pair.to)) / 2 }));
    const taken = new Set<Part>();
    for (const { from, to } of pairs.sort((a, b) => b.score - a.score)) {
      if (taken.has(from) || taken.has(to)) continue;
      taken.add(from).add(to);
      const was = `was: ${JSON.stringify(from.name)}`;
      const cure =
        sort === "parameter"
          ? `Give its method the option args: { ${to.name}: { ${was} } }.`
          : `Give ${to.name} the option ${was}.`;
      this.likelyRenames.push({ from: holder + from.name, to: holder + to.name, cure });
    }
  }

  private guessEnumRename(path: string, before: AnyType | undefined, now: AnyType | undefined): void {
    if (before?.kind !== "enum" || now?.kind !== "enum" || !before.names || !now.names) return;
    const [earlier, present] = [new Map(before.names), new Map(now.names)];
    for (const [name, value] of earlier) {
      const heir = now.names.find(([each, its]) => its === value && !earlier.has(each))?.[0];
      if (present.has(name) || heir === undefined) continue;
      const cure = `Add \`${name} = ${heir}\` to the end of the enum.`;
      this.likelyRenames.push({ from: `${path}=${name}`, to: `${path}=${heir}`, cure });
    }
  }
}
