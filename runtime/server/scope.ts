import { type Access, sameAccess } from "../wire/access.js";
import type { Interest } from "../world/authority.js";
import { Area } from "./area.js";
import type { Batch } from "./replicator.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";
import { Sightings } from "./sightings.js";

/**
 * Which entities one player has. A broad scope has every common entity, and its sightings are the exceptions. A
 * listed scope, for a player with an interest or a budget, has its sightings and nothing else.
 */
export class Scope {
  listed: boolean = false;
  /** What the game has asked for. `area` follows it at the next refresh. */
  interest: Interest | null = null;
  area: Area | null = null;
  readonly sightings: Sightings = new Sightings();
  /** Entities for which the rule may give this player a new answer. */
  touched: Set<ServerReplica> | null = null;
  /** For each entity whose access the last refresh changed, the access before. */
  readonly changes: Map<ServerReplica, Access | null> = new Map();
  private readonly crossed: ServerReplica[] = [];
  private hasChanges: boolean = false;
  private wantsList: boolean = false;

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
  ) {}

  get radius(): number | null {
    return this.interest?.radius ?? null;
  }

  setInterest(interest: Interest | null): void {
    this.interest = interest;
    if (!interest) return;
    this.requireList();
    this.core.replicator.hasInterests = true;
  }

  touch(replica: ServerReplica): void {
    (this.touched ??= new Set()).add(replica);
  }

  requireList(): void {
    this.wantsList = true;
  }

  accessOf(replica: ServerReplica): Access | null {
    const sighting = this.sightings.of(replica);
    return sighting ? sighting.access : this.defaultFor(replica);
  }

  /** The living entities that the player has, in order of id. */
  replicas(): readonly ServerReplica[] {
    const own = this.sightings.all.filter((sighting) => sighting.access).map((sighting) => sighting.replica);
    if (this.listed) return own;
    const common = this.core.recorder.common.replicas;
    if (this.sightings.count === 0) return common;
    return common
      .filter((replica) => !this.sightings.of(replica))
      .concat(own)
      .sort((a, b) => a.id - b.id);
  }

  /** Starts again from the rule, for a player who gets a baseline and nothing before it. */
  rebuild(tick: number): void {
    this.sightings.clear();
    this.listed = this.wantsList;
    this.area = null;
    this.refreshArea();
    for (const replica of this.core.registry.byId.values()) if (replica.bornAt <= tick) this.evaluate(replica, tick);
    this.finishRefresh();
    this.changes.clear();
  }

  /** Asks the rule again wherever its answer may have changed since the last state. Returns whether one has. */
  refresh(batch: Batch): boolean {
    const { tick } = batch;
    if (this.hasChanges) this.changes.clear();
    this.hasChanges = false;
    if (!this.wantsList && batch.touched.size === 0 && !this.touched) return false;
    if (this.wantsList && !this.listed) this.startList(batch);
    const areaCameOrWent = (this.area === null) !== (this.interest === null);
    this.refreshArea();
    if (areaCameOrWent) for (const replica of this.core.registry.byId.values()) this.evaluate(replica, tick);
    for (const root of this.crossed) {
      if (root.children.length === 0) this.evaluate(root, tick);
      else root.walk((replica) => this.evaluate(replica, tick));
    }
    if (this.listed) for (const replica of batch.born) this.evaluate(replica, tick);
    for (const replica of batch.touched) this.evaluate(replica, tick);
    for (const replica of this.touched ?? [])
      if (replica.diedAt === 0 || replica.diedAt > batch.previous) this.evaluate(replica, tick);
    this.finishRefresh();
    return (this.hasChanges = this.changes.size > 0);
  }

  /** Forgets the dead, once their last events have been addressed. */
  forget(dead: readonly ServerReplica[]): void {
    for (const replica of dead) {
      this.player.overrides.delete(replica);
      const sighting = this.sightings.of(replica);
      if (sighting) this.sightings.drop(sighting);
    }
    this.sightings.settle();
  }

  /** Drops exceptions that have been the default since before any base that is still in use. */
  expire(oldestBase: number): void {
    if (this.listed || this.sightings.count === 0) return;
    for (const sighting of this.sightings.all) {
      if (sighting.since <= oldestBase && sighting.access === this.defaultFor(sighting.replica))
        this.sightings.drop(sighting);
    }
    this.sightings.settle();
  }

  private defaultFor(replica: ServerReplica): Access | null {
    return !this.listed && replica.isCommon ? this.core.records.plainAccess : null;
  }

  private refreshArea(): void {
    const { interest } = this;
    if (!interest) return void (this.area = null);
    this.area ??= new Area(this.core.replicator.grid, interest);
    this.area.interest = interest;
    this.area.refresh(this.crossed);
  }

  private startList({ dead, previous }: Batch): void {
    const { plainAccess } = this.core.records;
    for (const replica of [...this.core.recorder.common.replicas, ...dead]) {
      const hasIt = replica.isCommon && replica.bornAt <= previous;
      if (hasIt && !this.sightings.of(replica)) this.sightings.add(replica, plainAccess, replica.bornAt);
    }
    for (const sighting of this.sightings.all) if (!sighting.access) this.sightings.drop(sighting);
    this.listed = true;
    this.sightings.settle();
  }

  private evaluate(replica: ServerReplica, tick: number): void {
    // One that was spawned while this state is composed belongs to the next.
    if (replica.bornAt > tick) return;
    const access = this.core.visibility.accessOf(this.player, replica, this.area);
    const before = this.accessOf(replica);
    if (sameAccess(access, before) || this.changes.has(replica)) return;
    this.changes.set(replica, before);
    const since = replica.bornAt > this.core.replicator.previousTick ? replica.bornAt : tick;
    const sighting = this.sightings.of(replica);
    if (sighting) this.sightings.drop(sighting);
    if (access || this.defaultFor(replica)) this.sightings.add(replica, access, since);
  }

  private finishRefresh(): void {
    this.crossed.length = 0;
    // What was touched for an entity that belongs to the next state must wait for it.
    const { lastTick } = this.core.replicator;
    const { touched } = this;
    this.touched = null;
    if (touched) for (const replica of touched) if (replica.bornAt > lastTick) this.touch(replica);
    this.sightings.settle();
  }
}
