import { flaggedHead, hasFlag, latestOf, spareOf, tryCommit, withoutFlag } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";
import type { RowCodec } from "../../wire/values/codecs.js";
import type { GameRunner } from "../../world/reporter.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Changed } from "./change-log.js";

/** In place of a head. */
const PAUSED = -1;

/** How far back histories must reach. */
interface Horizons {
  readonly tick: number;
  readonly plain: number;
  /** For a class with lag compensated fields. */
  readonly rewinding: number;
}

/** Such as a struct field that game code has set to undefined. */
export function reportUnreadable(runner: GameRunner, replica: ServerReplica, error: unknown): void {
  runner.report("Reading the fields", replica, error);
}

/**
 * The entities that a capture looks at, in no order. What it needs of each stands in parallel arrays, because
 * following pointers to it would cost more than the capture.
 */
export class WatchList {
  readonly replicas: ServerReplica[] = [];
  /** Those of them that have an owner. */
  readonly owned: Set<ServerReplica> = new Set();
  private readonly entities: object[] = [];
  private readonly codecs: RowCodec[] = [];
  /** The head of each history, flagged if its class is lag compensated. */
  private heads: Int32Array = new Int32Array(64);

  /** `slot` is where each entity keeps its index in this list. */
  constructor(private readonly slot: "watchIndex" | "bedIndex") {}

  /** It also ends a pause. */
  add(replica: ServerReplica): void {
    const { replicas, slot } = this;
    if (replica.ownerId !== 0) this.owned.add(replica);
    else if (this.owned.size > 0) this.owned.delete(replica);
    if (replica[slot] < 0) {
      this.heads = withRoom(this.heads, replicas.length + 1);
      this.put(replica, replicas.length);
    }
    this.heads[replica[slot]] = flaggedHead(replica.head, Boolean(replica.kind.type.rewind));
  }

  /** Captures pass the entity over, but it keeps its place. A removal would shuffle the list, and scatter its reads. */
  pause(replica: ServerReplica): void {
    const index = replica[this.slot];
    if (index < 0) return;
    if (this.owned.size > 0) this.owned.delete(replica);
    this.heads[index] = PAUSED;
  }

  remove(replica: ServerReplica): void {
    const index = replica[this.slot];
    if (index < 0) return;
    if (this.owned.size > 0) this.owned.delete(replica);
    const last = this.replicas.pop()!;
    this.entities.pop();
    this.codecs.pop();
    this.heads[index] = this.heads[this.replicas.length]!;
    if (last !== replica) this.put(last, index);
    replica[this.slot] = -1;
  }

  /** Gives a new version to each entity that has changed, and adds those to `changed`, and to `moved` if it is given. */
  capture(rows: Rows, guard: GameRunner, horizons: Horizons, changed: Changed, moved: ServerReplica[] | null): void {
    const { entities, codecs, heads } = this;
    const { tick, plain, rewinding } = horizons;
    const state = rows.heads;
    const found = changed.heads;
    let { count } = changed;
    for (let i = 0; i < entities.length; i++) {
      if (heads[i] === PAUSED) continue;
      const head = withoutFlag(heads[i]!);
      try {
        if (!codecs[i]!.capture(entities[i]!, rows, latestOf(state, head), spareOf(state, head), guard)) continue;
      } catch (error) {
        reportUnreadable(guard, this.replicas[i]!, error);
        continue;
      }
      const horizon = hasFlag(heads[i]!) ? rewinding : plain;
      if (!tryCommit(state, rows.words, head, tick, horizon)) this.replicas[i]!.history.commit(tick, horizon);
      found[count++] = head;
      if (moved) moved.push(this.replicas[i]!);
    }
    changed.count = count;
  }

  private put(replica: ServerReplica, index: number): void {
    replica[this.slot] = index;
    this.replicas[index] = replica;
    this.entities[index] = replica.entity;
    this.codecs[index] = replica.kind.type.codec;
  }
}
