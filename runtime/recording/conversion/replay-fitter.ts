import type { Fitter } from "../../releases/fitter.js";
import { NO_PLACE, type Note } from "../../releases/notes.js";
import type { Fresh, Part, Type } from "../../releases/types.js";
import type { Tree } from "../../wire/plain/tree.js";
import type { Named } from "../../world/schema/description.js";
import { RecordingError, printable } from "../recording-error.js";
import { jsonOf, partFrom } from "./json-form.js";
import { RecordingFitter } from "./recording-fitter.js";
import { describeRefusal } from "./refusals.js";

/** Returns the value to play in place of a recorded one, or `undefined` to keep it. */
export type Migrate = (value: unknown, path: string) => unknown;

/** What a replay's fitter needs of the two schemas. */
export interface ReplayFitterPorts {
  readonly drop: (path: string) => void;
  /** The names of an entity's present class and of all that it extends. */
  readonly classesOf: (id: number) => readonly string[] | undefined;
  /** The structs of the recording if one of them has this name, and else the present ones. */
  readonly structsWith: (name: string) => readonly Named[];
  /** The path that `migrate` knows a value by. */
  pathOf(from: Type): string;
  /** Hears that `migrate` has changed a value of this place. */
  noteMigrated(to: Type): void;
}

/** The bridge's rules, but that a value with no place is refused, and that `migrate` sees each value first. */
export class ReplayFitter extends RecordingFitter {
  override readonly seesAll: boolean;
  /** The entity whose values are being fitted. `ReplayReader` writes it. */
  id: number = 0;
  /** The first error that is the game's or the schema's, and not the file's. */
  failure: { readonly error: unknown } | undefined;
  private whole: Part | undefined;
  private path: string = "";
  /** What `migrate` has made of the snapshots that are still around. */
  private readonly migrated: Map<Type, WeakMap<object, Part>> = new Map();

  constructor(
    private readonly ports: ReplayFitterPorts,
    private readonly migrate: Migrate | undefined,
  ) {
    super(false, false, ports.drop, ports.classesOf);
    this.seesAll = migrate !== undefined;
  }

  override convert(from: Type, to: Type, tree: Tree, fresh?: Fresh): Tree {
    this.path = this.ports.pathOf(from);
    const [type, value] = (this.whole = this.mended(from, tree));
    if (type !== from) this.ports.noteMigrated(to);
    return super.convert(type, to, value, fresh);
  }

  override convertKeys(parts: readonly Part[], to: Type): ReturnType<Fitter["convertKeys"]> {
    this.path = parts[0] ? this.ports.pathOf(parts[0][0]) : "";
    this.whole = undefined;
    return super.convertKeys(
      parts.map((part) => this.mended(...part)),
      to,
    );
  }

  reject(problem: string): never {
    this.fail(new RecordingError("schema", `The recording does not fit this schema: ${printable(problem)}`));
  }

  /** What is clamped or cut is not listed, and what was never set takes its default. */
  protected override report(notes: readonly Note[]): void {
    for (const [path, weight, refusal] of notes) {
      if (weight === NO_PLACE) this.drop(path);
      if (!refusal || (refusal[2] === undefined && !path.endsWith("]"))) continue;
      const itsClass = refusal[0].kind === "reference" ? this.classesOf((refusal[2] as number) >>> 0)?.[0] : undefined;
      this.reject(describeRefusal(refusal, this.whole, this.path, this.id, itsClass));
    }
  }

  private fail(error: unknown): never {
    this.failure ??= { error };
    throw error;
  }

  private mended(from: Type, tree: Tree): Part {
    if (!this.migrate) return [from, tree];
    if (typeof tree !== "object" || !tree) return this.runMigrate(from, tree);
    const known = this.migrated.get(from) ?? this.migrated.set(from, new WeakMap()).get(from)!;
    return known.get(tree) ?? known.set(tree, this.runMigrate(from, tree)).get(tree)!;
  }

  /** The game may also change the copy that it gets. */
  private runMigrate(from: Type, tree: Tree): Part {
    const json = jsonOf(from, tree);
    const before = JSON.stringify(json);
    try {
      const given = this.migrate!(json, this.path);
      const result = given === undefined ? json : given;
      if (result === json && JSON.stringify(json, spellBigint) === before) return [from, tree];
      return partFrom(result, from, from.path, this.ports.structsWith);
    } catch (error) {
      this.fail(error);
    }
  }
}

function spellBigint(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? `${value}n` : value;
}
