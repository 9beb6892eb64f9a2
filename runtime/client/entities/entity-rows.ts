import { Rows } from "../../store/rows.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Replica } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { EntityType } from "../../world/schema/protocol.js";
import type { ClientReplica } from "./client-replica.js";
import { LargeField, isLarge } from "./large-field.js";

/** Copies values between entities and rows. A getter or a setter of the game's that throws costs one entity's values. */
export class EntityRows {
  readonly rows: Rows = new Rows();
  /** A row that is large enough for any class, for use within one function. */
  readonly scratch: number;
  private readonly defaults: number;
  /** What is decoded, when that is not all of a row. */
  private readonly part: number;

  constructor(
    kinds: readonly Kind[],
    readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {
    const size = Math.max(0, ...kinds.map((kind) => kind.type.codec.size + kind.exactRows.size));
    this.scratch = this.rows.allocate(size);
    this.defaults = this.rows.allocate(size);
    this.part = this.rows.allocate(size);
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

  /** The same, with a `LargeField` in place of each large copy. */
  decodeSmall({ kind: { type } }: Replica, row: number): unknown[] {
    const { rows, part } = this;
    const large = type.codec.blobs.length > 0 ? type.fields.filter((field) => isLarge(type, field, rows, row)) : [];
    if (large.length === 0) return type.decode(rows, row, this.resolver);
    type.codec.fillDefaults(rows, part);
    for (const field of type.fields) if (!large.includes(field)) rows.copy(type.codec, row, part, ...field.words);
    return type
      .decode(rows, part, this.resolver)
      .map((copy, index) => (large.includes(type.fields[index]!) ? this.largeField(type, index, row) : copy));
  }

  private largeField(type: EntityType, index: number, row: number): LargeField {
    const { rows, part } = this;
    const [start, end] = type.fields[index]!.words;
    const parts = Array.from(rows.words.subarray(row + start, row + end), (word, n) =>
      type.codec.blobs.includes(start + n) ? rows.blobs.get(row + start + n)! : word,
    );
    return new LargeField(parts, () => {
      type.codec.fillDefaults(rows, part);
      for (const [n, each] of parts.entries()) {
        if (typeof each === "number") rows.words[part + start + n] = each;
        else rows.blobs.set(part + start + n, each);
      }
      return type.decode(rows, part, this.resolver)[index];
    });
  }
}
