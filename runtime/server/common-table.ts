import type { BitWriter } from "../wire/bit-writer.js";
import { CHANGED_AT, LATEST, TAG, rowAt } from "../wire/history.js";
import { type Rows, withRoom } from "../wire/rows.js";
import type { Sight } from "../wire/sight.js";
import type { Frame } from "../wire/state-format.js";
import type { RowCodec } from "../world/protocol.js";
import type { ServerReplica } from "./server-replica.js";

/**
 * The living entities that strangers may see, in order of id, as the encoder of their shared bodies wants them. An
 * entity's index here is its rank, which is also the tag of its history.
 */
export class CommonTable {
  readonly replicas: ServerReplica[] = [];
  private readonly codecs: RowCodec[] = [];
  /** For each rank: the head of its history, plus 1 if its class has hidden fields, and the tick of its birth. */
  private facts: Int32Array = new Int32Array(64);

  constructor(private readonly rows: Rows) {}

  add(replica: ServerReplica): void {
    this.facts = withRoom(this.facts, 2 * (this.replicas.length + 1));
    this.put(replica, this.replicas.length);
  }

  /** Only the entities after the first of the dead move up, and short-lived ones are near the end. */
  remove(dead: readonly ServerReplica[]): void {
    const { replicas } = this;
    let count = replicas.length;
    for (const { rank } of dead) if (rank >= 0 && rank < count) count = rank;
    for (let i = count; i < replicas.length; i++) {
      const replica = replicas[i]!;
      if (replica.diedAt === 0) this.put(replica, count++);
      else this.rows.heads[replica.history.head + TAG] = replica.rank = -1;
    }
    replicas.length = this.codecs.length = count;
  }

  /** Whether a delta against `base` must mention the entity to a stranger who has had it since its birth or before. */
  hasBody(rank: number, base: number, sight: Sight): boolean {
    const { facts, rows } = this;
    const head = facts[rank * 2]!;
    const since = Math.max(base, facts[rank * 2 + 1]!);
    if (rows.heads[(head & ~1) + CHANGED_AT]! <= since) return false;
    return (head & 1) === 0 || this.replicas[rank]!.changedAfter(since, sight, rows);
  }

  /** What `Records.writeBody` writes for such a stranger. */
  writeBody(out: BitWriter, rank: number, frame: Frame, sight: Sight): void {
    const { facts, rows } = this;
    const head = facts[rank * 2]! & ~1;
    const bornAt = facts[rank * 2 + 1]!;
    const base = rowAt(rows, head, Math.max(frame.base, bornAt));
    const older = bornAt > frame.older ? base : rowAt(rows, head, frame.older);
    this.codecs[rank]!.writeDelta(out, rows, rows.heads[head + LATEST]!, base, older, frame.slope, sight);
  }

  private put(replica: ServerReplica, rank: number): void {
    const { history, kind, bornAt } = replica;
    this.rows.heads[history.head + TAG] = replica.rank = rank;
    this.replicas[rank] = replica;
    this.codecs[rank] = kind.type.codec;
    this.facts[rank * 2] = history.head + (kind.hasHiddenFields ? 1 : 0);
    this.facts[rank * 2 + 1] = bornAt;
  }
}
