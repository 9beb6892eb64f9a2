import { type Access, sameAccess } from "../../wire/access.js";
import { revealsSmoothField } from "../../world/simulation/smooth-fields.js";
import type { CommonTable } from "../capture/common-table.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { Area } from "./area.js";
import { type Grid, readPosition } from "./grid.js";
import type { Range, VisibilityRule } from "./rule.js";
import type { Viewpoint } from "./viewpoint.js";
import { VisibleList } from "./visible-list.js";

/** An exception of a broad set costs about as much in each state as this many entries of a listed one. */
const ENTRIES_AN_EXCEPTION = 4;

const NO_CHANGES: ReadonlyMap<ServerReplica, Access | null> = new Map();
const position = new Float64Array(3);

/** Whether a newborn that nothing has touched may be anything else to this client than it is to every stranger. */
function needsList({ scope, source }: Viewpoint): boolean {
  return scope !== "player" || source.interest !== null;
}

/**
 * Which entities one client holds, and with what access. A *broad* set holds every common entity, and its entries are
 * the exceptions. A *listed* set, for a player with an interest, a budget or much fog, holds its entries and nothing else.
 */
export class VisibleSet implements Range {
  isListed: boolean = false;
  /** False until the client's first baseline. */
  isStarted: boolean = false;
  readonly entries: VisibleList = new VisibleList();
  /** Null while there are none. To make a map costs less than to clear one. */
  private changed: Map<ServerReplica, Access | null> | null = null;
  /** Those that were within the interest of a saved player. The margin holds for them at the first baseline. */
  private wereInside: readonly ServerReplica[] = [];
  private area: Area | null = null;
  /** Whether the area has just been refreshed, and can be asked. */
  private isAreaFresh: boolean = false;
  private wantsList: boolean = false;
  private tick: number = 0;
  private readonly crossed: ServerReplica[] = [];

  constructor(
    readonly viewpoint: Viewpoint,
    private readonly rule: VisibilityRule,
    private readonly grid: Grid,
    private readonly common: CommonTable,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
  ) {}

  /** For each entity whose access the last `follow` changed, the access before. */
  get changes(): ReadonlyMap<ServerReplica, Access | null> {
    return this.changed ?? NO_CHANGES;
  }

  /** The entities that are within the player's interest, its margin included. */
  get inside(): readonly ServerReplica[] {
    return this.area?.inside ?? this.wereInside;
  }

  restoreInside(replicas: readonly ServerReplica[]): void {
    this.wereInside = replicas;
  }

  requireList(): void {
    this.wantsList = true;
  }

  /** What the client holds of an entity, or null. */
  accessOf(replica: ServerReplica): Access | null {
    const entry = this.entries.of(replica);
    if (entry) return entry.access;
    return this.isStarted && replica.bornAt <= this.tick ? this.defaultFor(replica) : null;
  }

  /** What the rule gives the player now. Between two states, that may be more or less than the client holds. */
  allowedAccess(replica: ServerReplica, { isState, touched }: TickChanges): Access | null {
    const mayDiffer = !this.isStarted || (!isState && (touched.has(replica) || this.viewpoint.touched?.has(replica)));
    return mayDiffer ? this.rule.accessOf(this.viewpoint, replica, this) : this.accessOf(replica);
  }

  /** Whether anything that the rule reads has changed for this entity or an ancestor since the last state. */
  mayHaveBeenRevealed(id: number, { touched }: TickChanges): boolean {
    let replica = this.replicas.get(id) ?? null;
    while (replica && !touched.has(replica) && !this.viewpoint.touched?.has(replica)) replica = replica.parent;
    return replica !== null || !this.replicas.has(id);
  }

  /** The grid knows only the living, and only at states. Otherwise what the client holds stays, and the rest is measured. */
  contains(replica: ServerReplica): boolean {
    if (this.isAreaFresh && replica.slot >= 0) return this.area!.has(replica.slot);
    const interest = this.viewpoint.range;
    if (!interest || !replica.isPlaced || (replica.bornAt < this.tick && this.accessOf(replica))) return true;
    return this.distanceTo(replica) <= interest.radius;
  }

  /** From the centre of the player's interest, or 0 if either has no place. */
  distanceTo(replica: ServerReplica): number {
    const { range, source } = this.viewpoint;
    const { centre } = source;
    let root = replica;
    while (root.parent) root = root.parent;
    if (!range || !root.isPlaced) return 0;
    readPosition(root, position, 0);
    return Math.hypot(position[0]! - centre[0]!, position[1]! - centre[1]!, position[2]! - centre[2]!);
  }

  /** The entities that the client holds, in order of id. */
  held(): readonly ServerReplica[] {
    const { entries, common } = this;
    const own = entries.all.filter((entry) => entry.access).map((entry) => entry.replica);
    if (this.isListed) return own;
    if (entries.count === 0) return common.replicas;
    const shared = common.replicas.filter((replica) => !entries.of(replica));
    return shared.concat(own).sort((a, b) => a.id - b.id);
  }

  /** Asks the rule about every entity, at the state of a client's first baseline. */
  start(tick: number): void {
    this.tick = tick;
    this.isStarted = true;
    this.isListed = this.wantsList || needsList(this.viewpoint);
    if (this.wereInside.length > 0) this.area = new Area(this.grid);
    for (const replica of this.wereInside) this.area!.include(replica);
    this.wereInside = [];
    this.refreshArea([]);
    for (const replica of this.replicas.values()) this.evaluate(replica);
    this.finishRefresh();
    this.changed = null;
  }

  /** Asks the rule again wherever its answer is due and may have changed. Returns whether one has. */
  follow(changes: TickChanges): boolean {
    const { touched } = this.viewpoint;
    this.tick = changes.tick;
    this.changed = null;
    if (needsList(this.viewpoint)) this.wantsList = true;
    if (!this.isStarted || (!this.wantsList && changes.touched.size === 0 && !touched)) return false;
    if (this.wantsList && !this.isListed) this.startList(changes);
    if (changes.isState && (this.area || this.viewpoint.range)) this.followArea(changes);
    if (this.isListed && changes.young.size > 0)
      for (const replica of changes.isState ? changes.young : changes.born) this.evaluate(replica);
    if (changes.touched.size > 0) this.followTouched(changes.touched, changes);
    if (touched) this.followTouched(touched, changes);
    this.finishRefresh();
    return this.changed !== null;
  }

  /** Forgets the dead, once their last events have been routed. */
  forget(dead: readonly ServerReplica[]): void {
    for (const replica of dead) this.entries.delete(replica);
    this.entries.settle();
  }

  /** Drops exceptions that have been the default since before any base that is still in use. */
  expire(oldestBase: number): void {
    if (this.isListed || this.entries.count === 0) return;
    let fogged = 0;
    for (const { replica, access, since, masks } of this.entries.all) {
      if (!access && replica.kind.sights.length > 0) fogged++;
      if (since <= oldestBase && !masks && access === this.defaultFor(replica)) this.entries.delete(replica);
    }
    this.entries.settle();
    if (fogged * ENTRIES_AN_EXCEPTION > this.common.replicas.length) this.wantsList = true;
  }

  private defaultFor(replica: ServerReplica): Access | null {
    return !this.isListed && replica.kind.isCommon ? this.rule.plainAccess : null;
  }

  private followTouched(touched: ReadonlySet<ServerReplica>, { isState, young }: TickChanges): void {
    for (const replica of touched) if (isState || replica.diedAt !== 0 || young.has(replica)) this.evaluate(replica);
  }

  private followArea({ young }: TickChanges): void {
    const cameOrWent = (this.area === null) !== (this.viewpoint.range === null);
    this.refreshArea(young);
    if (cameOrWent) for (const replica of this.replicas.values()) this.evaluate(replica);
    for (const root of this.crossed) {
      if (root.children.length === 0) this.evaluate(root);
      else root.walk((replica) => this.evaluate(replica));
    }
  }

  private refreshArea(young: Iterable<ServerReplica>): void {
    const { range, source } = this.viewpoint;
    if (!range) return void (this.area = null);
    if (this.area) for (const replica of young) if (this.entries.of(replica)) this.area.include(replica);
    (this.area ??= new Area(this.grid)).refresh(source.centre, range, this.crossed);
    this.isAreaFresh = true;
  }

  private startList({ tick, dead }: TickChanges): void {
    const { entries } = this;
    for (const replica of [...this.common.replicas, ...dead]) {
      const isHeld = replica.kind.isCommon && replica.bornAt < tick;
      if (isHeld && !entries.of(replica)) entries.add(replica, this.rule.plainAccess, replica.bornAt);
    }
    for (const { replica, access } of entries.all) if (!access) entries.delete(replica);
    this.isListed = true;
    entries.settle();
  }

  private evaluate(replica: ServerReplica): void {
    const access = this.rule.accessOf(this.viewpoint, replica, this);
    const before = this.accessOf(replica);
    if (sameAccess(access, before) || this.changed?.has(replica)) return;
    (this.changed ??= new Map()).set(replica, before);
    const isDrawnOn = before && access && !revealsSmoothField(replica.kind.type, before, access);
    const shownAt = isDrawnOn ? (this.entries.of(replica)?.shownAt ?? replica.bornAt) : this.tick;
    this.entries.delete(replica);
    if (access || this.defaultFor(replica)) this.entries.add(replica, access, this.tick, shownAt);
  }

  private finishRefresh(): void {
    this.isAreaFresh = false;
    if (this.crossed.length > 0) this.crossed.length = 0;
    this.entries.settle();
  }
}
