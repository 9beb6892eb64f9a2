import { History } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import type { Entity } from "../../world/entity.js";
import { type Host, Replica, replicaOf } from "../../world/replica.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { ServerKind } from "./server-kind.js";

export interface Offspring {
  readonly kind: Kind;
  /** 0 for one that a save has left behind. */
  readonly id: number;
}

/** What the server knows about an entity. */
export class ServerReplica extends Replica {
  declare readonly kind: ServerKind;
  declare parent: ServerReplica | null;
  /** The head of its history. What every change needs stands together here, to be fetched at once. */
  readonly head: number = 0;
  /** Its place in the `CommonTable`, the `Grid` and a `WatchList`, or -1. Each of them writes its own. */
  rank: number = -1;
  slot: number = -1;
  watchIndex: number = -1;
  /** The same in a list of sleepers, where it stays from its first sleep on. */
  bedIndex: number = -1;
  /** Written by `Journal`: whether the next state will look at it even if it sleeps. */
  isStirred: boolean = false;
  /** Written by `Lifecycle`: the tick of its DESTROY event, or 0. */
  diedAt: number = 0;
  readonly history: History;
  /** Written by `Capture`: the unrounded values, kept from the time that it first has an owner. */
  exact: History | null = null;
  /** Written by `Lifecycle`: the tick of its birth or its last teleport. No rewind goes further back. */
  jumpedAt: number;
  /** Written by `Lifecycle`: the last tick in which one of its RPCs was called, or 0. */
  calledAt: number = 0;
  /** Written by `Lifecycle`: false until its collections have sent their first contents. */
  logsEdits: boolean = false;
  /** Written by `Lifecycle`: what its hooks spawned when it was constructed. A load does not spawn those again. */
  offspring: Offspring[] | null = null;

  constructor(
    host: Host,
    kind: Kind,
    id: number,
    readonly bornAt: number,
    rows: Rows,
  ) {
    super(host, kind, id);
    this.history = new History(rows, kind.type.codec);
    this.head = this.history.head;
    this.jumpedAt = bornAt;
  }

  /** Whether its own position decides who is interested in it. */
  get isPlaced(): boolean {
    return this.kind.type.position !== null && this.parent === null;
  }

  /** Whether a field that `access` takes in has changed in any state after `tick`, if only to change back. */
  changedAfter(tick: number, access: Access, rows: Rows): boolean {
    const { history, kind } = this;
    if (history.changedAt <= tick) return false;
    if (!kind.hasHiddenFields) return true;
    for (let back = 0; history.stampOf(history.rowBack(back)) > tick && back < history.olderVersions; back++) {
      if (kind.type.codec.differs(rows, history.rowBack(back), history.rowBack(back + 1), access)) return true;
    }
    return false;
  }

  /** Calls `visit` for this replica and all below it, parents first. */
  walk(visit: (replica: ServerReplica) => void): void {
    visit(this);
    if (this.children.length === 0) return;
    const queue = this.children.map(replicaOf) as ServerReplica[];
    for (const replica of queue) {
      visit(replica);
      for (const child of replica.children) queue.push(replicaOf(child) as ServerReplica);
    }
  }
}

/** The replica of an entity that the game has passed to `method`. */
export function replicaIn(host: Host, entity: Entity, method: string): ServerReplica {
  const replica = replicaOf(entity);
  if (replica.host !== host) throw new Error(`${method}: ${replica.name} belongs to another world.`);
  return replica as ServerReplica;
}
