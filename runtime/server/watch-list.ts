import type { Guard } from "../wire/guard.js";
import { LATEST, SPARE, tryCommit } from "../wire/history.js";
import { type Rows, withRoom } from "../wire/rows.js";
import type { RowCodec } from "../world/protocol.js";
import type { Changed } from "./change-log.js";
import type { ServerReplica } from "./server-replica.js";

/** How far back histories must reach. */
export interface Horizons {
  readonly tick: number;
  readonly plain: number;
  /** For a class with lag compensated fields. */
  readonly rewinding: number;
}

/**
 * The entities that a capture looks at, in no order. What it needs of each stands in parallel arrays, because
 * following pointers to it would cost more than the capture.
 */
export class WatchList {
  readonly replicas: ServerReplica[] = [];
  /** The entity that `capture` is at. */
  cursor: number = 0;
  private readonly entities: object[] = [];
  private readonly codecs: RowCodec[] = [];
  /** The head of each history, plus 1 if its class is lag compensated. */
  private heads: Int32Array = new Int32Array(64);

  add(replica: ServerReplica): void {
    if (replica.watchIndex >= 0) return;
    this.heads = withRoom(this.heads, this.replicas.length + 1);
    this.put(replica, this.replicas.length);
  }

  remove(replica: ServerReplica): void {
    if (replica.watchIndex < 0) return;
    const last = this.replicas.pop()!;
    this.entities.pop();
    this.codecs.pop();
    if (last !== replica) this.put(last, replica.watchIndex);
    replica.watchIndex = -1;
  }

  /** Gives a new version to each entity from the cursor on that has changed. It throws what reading one does. */
  capture(rows: Rows, guard: Guard, { tick, plain, rewinding }: Horizons, changed: Changed): void {
    const { entities, codecs, heads } = this;
    const state = rows.heads;
    for (let i = this.cursor; i < entities.length; i++) {
      const head = heads[i]! & ~1;
      this.cursor = i;
      if (!codecs[i]!.capture(entities[i]!, rows, state[head + LATEST]!, state[head + SPARE]!, guard)) continue;
      const horizon = heads[i]! & 1 ? rewinding : plain;
      if (!tryCommit(rows, head, tick, horizon)) this.replicas[i]!.history.commit(tick, horizon);
      changed.heads[changed.count++] = head;
      changed.moved?.push(this.replicas[i]!);
    }
    this.cursor = entities.length;
  }

  private put(replica: ServerReplica, index: number): void {
    const { codec, rewind } = replica.kind.type;
    replica.watchIndex = index;
    this.replicas[index] = replica;
    this.entities[index] = replica.entity;
    this.codecs[index] = codec;
    this.heads[index] = replica.history.head + (rewind ? 1 : 0);
  }
}
