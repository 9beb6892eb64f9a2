import { type Sight, sameSight } from "../wire/sight.js";
import type { Interest } from "../world/authority.js";
import { rankOf } from "../world/roster.js";
import { Area } from "./area.js";
import type { Hold } from "./budget.js";
import type { Batch } from "./replicator.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** Later than any tick. */
const NEVER = 2 ** 31 - 1;

/** What one player has of one entity. */
export interface Sighting {
  readonly id: number;
  readonly replica: ServerReplica;
  readonly sight: Sight | null;
  /** The tick of the last record that they were sent. No delta reaches further back. */
  readonly since: number;
  /** Set once a budget has held the entity back. */
  hold: Hold | null;
}

/**
 * Which entities one player has. A broad scope has every common entity, and its sightings are the exceptions. A
 * listed scope, for a player with an interest or a budget, has its sightings and nothing else.
 */
export class Scope {
  listed: boolean = false;
  /** What the game has asked for. `area` follows it at the next refresh. */
  interest: Interest | null = null;
  area: Area | null = null;
  /** In order of id. */
  sightings: Sighting[] = [];
  /** Their number, which spares each tick a visit to the array. */
  size: number = 0;
  /**
   * For each sighting, so that the encoder need not visit it: the head of its history, and the oldest base from which
   * its bodies are those of every other stranger.
   */
  heads: number[] = [];
  sharedFrom: number[] = [];
  /** Entities for which the rule may give this player a new answer. */
  touched: Set<ServerReplica> | null = null;
  /** For each entity whose sight the last refresh changed, the sight before. */
  readonly changes: Map<ServerReplica, Sight | null> = new Map();
  private readonly byReplica: Map<ServerReplica, Sighting> = new Map();
  private readonly crossed: ServerReplica[] = [];
  private readonly added: Sighting[] = [];
  private readonly removed: Sighting[] = [];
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

  sightingOf(replica: ServerReplica): Sighting | undefined {
    return this.byReplica.get(replica);
  }

  sightOf(replica: ServerReplica): Sight | null {
    const sighting = this.byReplica.size > 0 ? this.byReplica.get(replica) : undefined;
    return sighting ? sighting.sight : this.defaultFor(replica);
  }

  /** The living entities that the player has, in order of id. */
  replicas(): readonly ServerReplica[] {
    const own = this.sightings.filter((sighting) => sighting.sight).map((sighting) => sighting.replica);
    if (this.listed) return own;
    const common = this.core.recorder.common.replicas;
    if (this.sightings.length === 0) return common;
    return common
      .filter((replica) => !this.byReplica.has(replica))
      .concat(own)
      .sort(byId);
  }

  /** Starts again from the rule, for a player who gets a baseline and nothing before it. */
  rebuild(tick: number): void {
    this.byReplica.clear();
    this.sightings = [];
    this.size = 0;
    this.heads = [];
    this.sharedFrom = [];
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
      const sighting = this.byReplica.get(replica);
      if (sighting) this.drop(sighting);
    }
    this.settle();
  }

  /** Drops exceptions that have been the default since before any base that is still in use. */
  expire(oldestBase: number): void {
    if (this.listed || this.size === 0) return;
    for (const sighting of this.sightings) {
      if (sighting.since <= oldestBase && sighting.sight === this.defaultFor(sighting.replica)) this.drop(sighting);
    }
    this.settle();
  }

  private defaultFor(replica: ServerReplica): Sight | null {
    return !this.listed && replica.isCommon ? this.core.records.plainSight : null;
  }

  private refreshArea(): void {
    const { interest } = this;
    if (!interest) return void (this.area = null);
    this.area ??= new Area(this.core.replicator.grid, interest);
    this.area.interest = interest;
    this.area.refresh(this.crossed);
  }

  private startList({ dead, previous }: Batch): void {
    const { plainSight } = this.core.records;
    for (const sighting of this.sightings) if (!sighting.sight) this.drop(sighting);
    const hidden = new Set(this.removed.map((sighting) => sighting.replica));
    for (const replica of [...this.core.recorder.common.replicas, ...dead]) {
      const hasIt = replica.isCommon && replica.bornAt <= previous && !hidden.has(replica);
      if (hasIt && !this.byReplica.has(replica)) this.add(replica, plainSight, replica.bornAt);
    }
    this.listed = true;
    this.settle();
  }

  private evaluate(replica: ServerReplica, tick: number): void {
    // One that was spawned while this state is composed belongs to the next.
    if (replica.bornAt > tick) return;
    const sight = this.core.visibility.sightOf(this.player, replica, this.area);
    const before = this.sightOf(replica);
    if (sameSight(sight, before) || this.changes.has(replica)) return;
    this.changes.set(replica, before);
    const since = replica.bornAt > this.core.replicator.previousTick ? replica.bornAt : tick;
    const sighting = this.byReplica.get(replica);
    if (sighting) this.drop(sighting);
    if (sight || this.defaultFor(replica)) this.add(replica, sight, since);
  }

  private finishRefresh(): void {
    this.crossed.length = 0;
    // What was touched for an entity that belongs to the next state must wait for it.
    const { lastTick } = this.core.replicator;
    const { touched } = this;
    this.touched = null;
    if (touched) for (const replica of touched) if (replica.bornAt > lastTick) this.touch(replica);
    this.settle();
  }

  private add(replica: ServerReplica, sight: Sight | null, since: number): void {
    const sighting = { id: replica.id, replica, sight, since, hold: null };
    this.byReplica.set(replica, sighting);
    this.added.push(sighting);
  }

  private drop(sighting: Sighting): void {
    this.byReplica.delete(sighting.replica);
    this.removed.push(sighting);
  }

  /** A few changes are spliced in, which spares a visit to every sighting. */
  private settle(): void {
    const { added, removed, sightings, heads, sharedFrom } = this;
    if (added.length + removed.length === 0) return;
    if (added.length + removed.length > 16) {
      this.sightings = [...this.byReplica.values()].sort(byId);
      this.heads = this.sightings.map(({ replica }) => replica.history.head);
      this.sharedFrom = this.sightings.map((sighting) => this.sharedFromOf(sighting));
    } else {
      for (const { id } of removed) {
        const index = rankOf(sightings, id);
        for (const list of [sightings, heads, sharedFrom]) list.splice(index, 1);
      }
      for (const sighting of added) {
        const index = rankOf(sightings, sighting.id);
        sightings.splice(index, 0, sighting);
        heads.splice(index, 0, sighting.replica.history.head);
        sharedFrom.splice(index, 0, this.sharedFromOf(sighting));
      }
    }
    this.size = this.sightings.length;
    added.length = removed.length = 0;
  }

  private sharedFromOf({ replica, sight, since }: Sighting): number {
    if (sight !== this.core.records.plainSight) return NEVER;
    return since === replica.bornAt ? 0 : since;
  }
}

function byId(a: { readonly id: number }, b: { readonly id: number }): number {
  return a.id - b.id;
}
