import type { ServerReplica } from "../entities/server-replica.js";
import type { VisibilityRule } from "../visibility/rule.js";
import type { Viewpoint } from "../visibility/viewpoint.js";

/** An entity's fields, or one of its collections. */
export interface Referrer {
  readonly counts: Map<number, number>;
  readonly hadSecrets: boolean;
}

interface Target<R> {
  /** Null once it is gone. */
  replica: ServerReplica | null;
  /** For one that is gone: whether all players were allowed to see it. */
  wasPublic: boolean;
  readonly referrers: Set<R>;
}

const NONE: readonly ServerReplica[] = [];

/**
 * The entities that fields and collections refer to, and from whom each must be kept. The rule forgets the dead, so
 * one that is gone is kept from everybody, unless it is known to have been no secret.
 */
export class Targets<R extends Referrer> {
  private readonly byId: Map<number, Target<R>> = new Map();
  /** Those of the tick that is being routed, whom the rule still knows. The map is made when it is first needed. */
  private dead: readonly ServerReplica[] = NONE;
  private deadById: Map<number, ServerReplica> | null = null;

  constructor(
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly rule: VisibilityRule,
  ) {}

  count(referrer: R, id: number, change: number): void {
    const count = (referrer.counts.get(id) ?? 0) + change;
    let target = this.byId.get(id);
    if (!target) this.byId.set(id, (target = { replica: this.find(id), wasPublic: false, referrers: new Set() }));
    if (count > 0) {
      referrer.counts.set(id, count);
      target.referrers.add(referrer);
    } else {
      referrer.counts.delete(id);
      target.referrers.delete(referrer);
      if (target.referrers.size === 0) this.byId.delete(id);
    }
  }

  release(referrer: R): void {
    for (const [id, count] of referrer.counts) this.count(referrer, id, -count);
  }

  referrersOf({ id }: ServerReplica): Iterable<R> {
    return this.byId.get(id)?.referrers ?? [];
  }

  /** False only if the entity is hidden from no player. */
  mayBeHidden(id: number): boolean {
    const replica = this.find(id);
    return replica ? this.rule.mayHide(replica) : !this.byId.get(id)?.wasPublic;
  }

  /** Interest does not count. */
  isHiddenFrom(viewpoint: Viewpoint, id: number): boolean {
    const replica = this.find(id);
    return replica ? this.rule.accessOf(viewpoint, replica, null) === null : !this.byId.get(id)?.wasPublic;
  }

  startTick(dead: readonly ServerReplica[]): void {
    this.dead = dead;
    this.deadById = null;
  }

  /** Runs `action` between two routings, when the rule still knows the `dead` of the open tick. */
  knowing<T>(dead: readonly ServerReplica[], action: () => T): T {
    const outer = this.dead;
    this.startTick(dead);
    try {
      return action();
    } finally {
      this.startTick(outer);
    }
  }

  /** Comes before the rule forgets the tick's dead. It adds to `due` what refers to one that is now kept from everybody. */
  finishTick(due: Set<R>): void {
    for (const replica of this.byId.size > 0 ? this.dead : []) {
      const target = this.byId.get(replica.id);
      if (!target) continue;
      target.replica = null;
      target.wasPublic = !this.rule.mayHide(replica);
      if (!target.wasPublic) for (const referrer of target.referrers) due.add(referrer);
    }
    this.startTick(NONE);
  }

  private find(id: number): ServerReplica | null {
    const known = this.replicas.get(id) ?? this.byId.get(id)?.replica;
    if (known || this.dead.length === 0) return known ?? null;
    return (this.deadById ??= new Map(this.dead.map((replica) => [replica.id, replica]))).get(id) ?? null;
  }
}
