import { type Replication, replicationOf } from "../../world/collection-port.js";
import type { GameRunner } from "../../world/reporter.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** A collection with no more objects than this is looked through in one state. */
const MIN_SHARE = 256;

/** A look through one collection, which may last for several states. */
interface Visit {
  readonly replica: ServerReplica;
  readonly items: Iterator<unknown>;
}

/** Finds the writes inside collections' items that no `edit` has announced, a part of the world at each state. */
export class ItemSweep {
  /** The entities that have collections, by the turn at which they are visited. */
  private readonly turns: Set<ServerReplica>[];
  private readonly visits: Map<Replication, Visit> = new Map();
  /** Until an entity has a collection, a tick touches nothing here. */
  private isUsed: boolean = false;

  constructor(
    turnCount: number,
    private readonly sendEvery: number,
    private readonly runner: GameRunner,
  ) {
    this.turns = Array.from({ length: turnCount }, () => new Set());
  }

  enrol({ born, dead }: TickChanges): void {
    for (const replica of born) {
      if (!replica.syncables.some(replicationOf)) continue;
      this.isUsed = true;
      this.turnOf(replica).add(replica);
    }
    for (const replica of dead) if (replica.syncables.length > 0) this.turnOf(replica).delete(replica);
  }

  /** The small collections of `stirred` entities do not wait for their turn. Reading an item may run game code. */
  run(tick: number, stirred: readonly ServerReplica[]): void {
    const { turns, visits, sendEvery } = this;
    if (tick % sendEvery !== 0) return;
    for (const replica of stirred) if (replica.syncables.length > 0) this.finish(replica, MIN_SHARE);
    if (!this.isUsed) return;
    for (const replica of turns[(tick / sendEvery) % turns.length]!) {
      for (const collection of collectionsOf(replica)) {
        // A visit falls behind only if the collection has shrunk or grown meanwhile.
        if (visits.has(collection)) this.advance(collection, visits.get(collection)!, Infinity);
        visits.set(collection, { replica, items: collection.objects.keys() });
      }
    }
    for (const [collection, visit] of visits) {
      this.advance(collection, visit, Math.max(MIN_SHARE, collection.objects.size / turns.length));
    }
  }

  /** Looks through every collection now. */
  runAll(): void {
    for (const turn of this.turns) for (const replica of turn) this.finish(replica, Infinity);
  }

  private advance(collection: Replication, { replica, items }: Visit, count: number): void {
    const share: unknown[] = [];
    for (let next; share.length < count && !(next = items.next()).done;) share.push(next.value);
    if (share.length < count) this.visits.delete(collection);
    this.send(replica, collection, share);
  }

  /** Looks through the entity's collections that have at most `maxSize` objects. */
  private finish(replica: ServerReplica, maxSize: number): void {
    for (const collection of collectionsOf(replica)) {
      if (collection.objects.size <= maxSize) this.send(replica, collection, [...collection.objects.keys()]);
    }
  }

  private send(replica: ServerReplica, collection: Replication, items: readonly unknown[]): void {
    if (replica.alive) this.runner.attempt("Reading a collection", replica, () => collection.sendChanged(items));
  }

  private turnOf({ id }: ServerReplica): Set<ServerReplica> {
    return this.turns[id % this.turns.length]!;
  }
}

/** Those that hold any object. */
function collectionsOf({ syncables }: ServerReplica): Replication[] {
  return syncables.map(replicationOf).filter((each): each is Replication => !!each?.objects.size);
}
