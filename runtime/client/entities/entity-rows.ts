import { Rows } from "../../store/rows.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Replica } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kind } from "../../world/schema/kinds.js";
import { type EntityType, ON_ENTITY } from "../../world/schema/protocol.js";
import type { ClientReplica } from "./client-replica.js";
import type { LargeFields } from "./large-fields.js";

/** Copies values between entities and rows. A getter or a setter of the game's that throws costs one entity's values. */
export class EntityRows {
  readonly rows: Rows = new Rows();
  /** A row that is large enough for any class, for use within one function. */
  readonly scratch: number;
  private readonly defaults: number;
  private readonly large: LargeFields | undefined;

  constructor(
    kinds: readonly Kind[],
    readonly resolver: Resolver,
    private readonly runner: GameRunner,
    Large: typeof LargeFields | undefined,
  ) {
    const size = Math.max(0, ...kinds.map((kind) => kind.type.codec.size + kind.exactRows.size));
    this.scratch = this.rows.allocate(size);
    this.defaults = this.rows.allocate(size);
    this.large = Large && new Large(this.rows, this.rows.allocate(size), resolver);
  }

  /** Returns the scratch row, with the entity's present values. */
  capture(replica: Replica): number {
    const { rows, scratch, defaults } = this;
    const { codec } = replica.kind.type;
    codec.fillDefaults(rows, scratch);
    codec.fillDefaults(rows, defaults);
    this.captureChange(replica, defaults, scratch);
    return scratch;
  }

  /** Returns whether the entity differs from row `previous`, and fills `row` if so. */
  captureChange(replica: Replica, previous: number, row: number): boolean {
    try {
      return replica.kind.type.codec.capture(replica.entity, this.rows, previous, row, SILENT_GUARD);
    } catch (error) {
      this.runner.report("Reading the fields", replica, error);
      return false;
    }
  }

  /** The unrounded values, in the buffer of the entity's class. */
  captureExact(replica: Replica): Float64Array {
    this.read(replica, () => replica.captureExact());
    return replica.kind.exactRows.values;
  }

  /** Runs other code that reads the entity's fields. */
  read(replica: Replica, action: () => unknown): void {
    this.runner.attempt("Reading the fields", replica, action);
  }

  apply(replica: ClientReplica, row: number, exact: Float64Array | null): void {
    try {
      replica.kind.type.codec.apply(replica.entity, this.rows, row, this.resolver);
      if (exact) replica.applyExact(exact);
    } catch (error) {
      this.reportUnwritable(replica, error);
    }
  }

  reportUnwritable(replica: ClientReplica, error: unknown): void {
    replica.isUnwritable = true;
    this.runner.report("Writing the fields", replica, error);
  }

  decode({ kind }: Replica, row: number): unknown[] {
    return kind.type.decode(this.rows, row, this.resolver);
  }

  /** The same, with a `LargeField` in place of each large copy. With `exact`, numbers are unrounded at any depth. */
  decodeSmall({ kind: { type } }: Replica, row: number, exact?: Float64Array): unknown[] {
    const decode = (at: number, resolver: Resolver): unknown[] =>
      refine(type, type.decode(this.rows, at, resolver), exact);
    return this.large?.decode(type, row, exact, decode) ?? decode(row, this.resolver);
  }
}

/** Puts the exact values into the copies of an entity's fields. */
function refine(type: EntityType, values: unknown[], exact: Float64Array | undefined): unknown[] {
  if (!exact || !type.exact) return values;
  const entity: Record<string, unknown> = {};
  const syncables: (typeof entity)[] = [];
  const holderAt = (index: number): typeof entity => (index === ON_ENTITY ? entity : syncables[index]!);
  for (const { holder, name } of type.syncables) syncables.push((holderAt(holder)[name] = {}));
  type.fields.forEach(({ holder, name }, index) => (holderAt(holder)[name] = values[index]));
  type.exact.apply(entity, exact);
  return type.fields.map(({ holder, name }) => holderAt(holder)[name]);
}
