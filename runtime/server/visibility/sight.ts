import { withRoom } from "../../store/rows.js";
import type { Player, Team } from "../../world/authority.js";
import type { Entity } from "../../world/entity.js";
import type { GameRunner } from "../../world/reporter.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { readPosition } from "./grid.js";
import { distanceSquared } from "./movement.js";
import type { Viewpoint } from "./viewpoint.js";

/** What a sight needs of the rest of the rule. */
export interface OtherRules {
  /** Whether the player may see the entity if its own sights agree. Interest does not count. */
  allowsUnseen(viewer: Viewpoint, replica: ServerReplica): boolean;
  touchFor(viewer: Viewpoint, replica: ServerReplica): void;
}

/** What the game has passed to `setSight`. */
export interface SightSettings {
  readonly test: (viewer: Player<unknown>, entity: Entity) => unknown;
  readonly lingerTicks: number;
  readonly perTeam: boolean;
}

/** In `owners`, beside a player's id or 0: a member that the whole rule must judge, and one that `askRoots` skips. */
const RULED = -1;
const SKIPPED = -2;

/** Whether a viewer sees a member. Null hides it at once, with no linger. */
type Verdict = boolean | null;

/** By slot: the verdict of the last round as a number, or for a member that lingers, minus its last tick in view. */
type Table = number[];
const HIDDEN = 0;
const SEEN = 1;

/** One call of `setSight`: the entities of its class, and which of them each player sees. */
export class Sight {
  /** Written by `Sights`: set until the end of the first tick, when all players are asked. */
  isNew: boolean = true;
  /** The slots of the members that have a parent, as of `prepare`. */
  readonly childSlots: number[] = [];
  /** By slot. */
  readonly members: ServerReplica[] = [];
  private readonly entities: Entity[] = [];
  private readonly slots: Map<ServerReplica, number> = new Map();
  private readonly tables: Map<Viewpoint, Table> = new Map();
  /** The journal's revision for which `owners`, `marked` and `childSlots` hold, or null for none. */
  private revision: number | null = null;
  /** From here on, all holds for a whole round of asking, and the lists are by slot. */
  private owners: Int32Array = new Int32Array(0);
  /** The slots at which `owners` is not 0. */
  private marked: Int32Array = new Int32Array(0);
  private markedCount: number = 0;
  /** Those of each member's root. They are read only if a viewer has an interest. */
  private positions: Float64Array = new Float64Array(0);
  private readonly teamVerdicts: Map<Team, Verdict[]> = new Map();
  private tick: number = 0;
  /** The last tick in view for what is seen in this tick, and for what was seen in the one before. */
  private lingerEnd: number = 0;
  private lastLingerEnd: number = 0;
  private hasFailed: boolean = false;

  constructor(
    readonly name: string,
    public settings: SightSettings,
    private readonly rules: OtherRules,
    private readonly runner: GameRunner,
  ) {}

  /** What nobody has asked about is hidden. */
  hides(viewer: Viewpoint, replica: ServerReplica): boolean {
    const slot = this.slots.get(replica);
    return slot === undefined || !this.tables.get(viewer)?.[slot];
  }

  add(replica: ServerReplica): void {
    if (this.slots.has(replica)) return;
    this.slots.set(replica, this.members.push(replica) - 1);
    this.entities.push(replica.entity);
    this.revision = null;
  }

  remove(replica: ServerReplica): void {
    const { members, entities, slots } = this;
    const slot = slots.get(replica);
    if (slot === undefined) return;
    const last = members.length - 1;
    members[slot] = members[last]!;
    entities[slot] = entities[last]!;
    slots.set(members[slot]!, slot);
    slots.delete(replica);
    this.revision = null;
    members.length = entities.length = last;
    for (const table of this.tables.values()) {
      if (slot < table.length) table[slot] = table[last] ?? HIDDEN;
      if (last < table.length) table.length = last;
    }
  }

  /** Forgets those who have left or become spectators. */
  keepViewers(viewers: readonly Viewpoint[]): void {
    if (this.tables.size === viewers.length) return;
    const kept = new Set(viewers);
    for (const viewer of this.tables.keys()) if (!kept.has(viewer)) this.tables.delete(viewer);
  }

  /** Returns a function that takes back all that the viewer has been answered since. */
  remember(viewer: Viewpoint): () => void {
    const table = this.tableOf(viewer).slice();
    return () => void this.tables.set(viewer, table);
  }

  /** Starts a round of asking. `revision` is the journal's, or null if the journal may not be up to date. */
  prepare(tick: number, revision: number | null, hasInterests: boolean): void {
    if (tick !== this.tick) this.lastLingerEnd = this.lingerEnd;
    this.tick = tick;
    this.lingerEnd = tick + this.settings.lingerTicks;
    this.hasFailed = false;
    if (this.teamVerdicts.size > 0) this.teamVerdicts.clear();
    if (revision === null || revision !== this.revision) this.readOwners(revision);
    if (hasInterests) this.readPositions();
  }

  askRoots(viewer: Viewpoint): void {
    const { owners, marked } = this;
    const count = this.members.length;
    const table = this.tableOf(viewer);
    const shared = this.verdictsOfTeam(viewer);
    const hasSettings = viewer.overrides.size > 0 || viewer.interest !== null;
    if (hasSettings || shared) {
      for (let slot = 0; slot < count; slot++) this.askRoot(viewer, table, slot, shared, hasSettings);
      return;
    }
    let first = 0;
    for (let i = 0; i < this.markedCount; i++) {
      const slot = marked[i]!;
      if (isPlainFor(viewer, owners[slot]!)) continue;
      this.askPlain(viewer, table, first, slot);
      this.askRoot(viewer, table, slot, null, false);
      first = slot + 1;
    }
    this.askPlain(viewer, table, first, count);
  }

  /** Comes after the same for its ancestors. */
  askChild(viewer: Viewpoint, slot: number): void {
    this.settle(viewer, this.tableOf(viewer), slot, this.judge(viewer, slot, this.verdictsOfTeam(viewer)));
  }

  private askRoot(viewer: Viewpoint, table: Table, slot: number, shared: Verdict[] | null, hasSettings: boolean): void {
    const owner = this.owners[slot]!;
    if (owner === SKIPPED) return;
    const isPlain = !hasSettings && isPlainFor(viewer, owner);
    const verdict = isPlain ? this.answer(viewer, slot, shared) : this.judge(viewer, slot, shared);
    if (Number(verdict) !== table[slot]) this.settle(viewer, table, slot, verdict);
  }

  /** Asks about members that no other rule can hide. Most pairs pass through this loop, so it holds next to nothing. */
  private askPlain(viewer: Viewpoint, table: Table, first: number, end: number): void {
    const { entities } = this;
    const { player } = viewer;
    const { test } = this.settings;
    for (let slot = first; slot < end; slot++) {
      let verdict: Verdict;
      try {
        let result: unknown;
        for (; slot < end; slot++) {
          result = test(player!, entities[slot]!);
          // Numbers, since booleans would compile to a branch on the result, which a processor cannot foresee.
          // Only `true` repeats `SEEN`, since a promise is truthy too.
          const entry = table[slot]!;
          if (Number(result === true) !== entry || Number(Boolean(result)) !== entry) break;
        }
        if (slot === end) return;
        verdict = verdictOf(result);
      } catch (error) {
        verdict = this.fail(viewer, slot, error);
      }
      this.settle(viewer, table, slot, verdict);
    }
  }

  private settle(viewer: Viewpoint, table: Table, slot: number, verdict: Verdict): void {
    const before = table[slot]!;
    const lingerEnd = before === SEEN ? this.lastLingerEnd : Math.abs(before);
    const after = (table[slot] = verdict === false && lingerEnd >= this.tick ? -lingerEnd : Number(verdict));
    if ((before === HIDDEN) !== (after === HIDDEN)) this.rules.touchFor(viewer, this.members[slot]!);
  }

  private judge(viewer: Viewpoint, slot: number, shared: Verdict[] | null): Verdict {
    const replica = this.members[slot]!;
    if (replica.ownerId === viewer.id) return true;
    if (!this.isNear(viewer, slot) || !this.rules.allowsUnseen(viewer, replica)) return null;
    return this.answer(viewer, slot, shared);
  }

  /** Whether the interest can hold the member. Which of those in its margin it does hold is settled later. */
  private isNear({ id, interest, centre }: Viewpoint, slot: number): boolean {
    if (!interest) return true;
    const reach = interest.radius + (interest.margin ?? 0);
    if (distanceSquared(this.positions, slot * 3, centre[0]!, centre[1]!, centre[2]!) <= reach * reach) return true;
    let root = this.members[slot]!;
    while (root.parent && root.ownerId !== id) root = root.parent;
    return root.ownerId === id || !root.isPlaced;
  }

  private answer(viewer: Viewpoint, slot: number, shared: Verdict[] | null): Verdict {
    const known = shared?.[slot];
    if (known !== undefined) return known;
    const verdict = this.runTest(viewer, slot);
    if (shared) shared[slot] = verdict;
    return verdict;
  }

  private runTest(viewer: Viewpoint, slot: number): Verdict {
    const { test } = this.settings;
    try {
      return verdictOf(test(viewer.player!, this.entities[slot]!));
    } catch (error) {
      return this.fail(viewer, slot, error);
    }
  }

  /** A fault in the test would otherwise be reported for every pair in every tick. */
  private fail({ player }: Viewpoint, slot: number, error: unknown): null {
    if (!this.hasFailed) this.runner.report("The setSight test", this.members[slot]!, error, player);
    this.hasFailed = true;
    return null;
  }

  private verdictsOfTeam({ team }: Viewpoint): Verdict[] | null {
    const { teamVerdicts } = this;
    if (!this.settings.perTeam || team === null) return null;
    return teamVerdicts.get(team) ?? teamVerdicts.set(team, new Array<Verdict>(this.members.length)).get(team)!;
  }

  private tableOf(viewer: Viewpoint): Table {
    const table = this.tables.get(viewer) ?? this.tables.set(viewer, []).get(viewer)!;
    while (table.length < this.members.length) table.push(HIDDEN);
    return table;
  }

  private readOwners(revision: number | null): void {
    const { members, childSlots, tick } = this;
    const owners = (this.owners = withRoom(this.owners, members.length));
    const marked = (this.marked = withRoom(this.marked, members.length));
    this.revision = revision;
    this.markedCount = 0;
    if (childSlots.length > 0) childSlots.length = 0;
    for (let slot = 0; slot < members.length; slot++) {
      const replica = members[slot]!;
      if (!replica.alive) this.revision = null;
      // The game may have released what the test reads of a destroyed entity, so its last answer stands, if it has one.
      if (replica.isAway || (!replica.alive && replica.bornAt < tick)) owners[slot] = SKIPPED;
      else if (replica.parent) {
        owners[slot] = SKIPPED;
        childSlots.push(slot);
      } else owners[slot] = replica.kind.isCommon ? replica.ownerId : RULED;
      if (owners[slot] !== 0) marked[this.markedCount++] = slot;
    }
  }

  private readPositions(): void {
    const { members } = this;
    if (this.positions.length < members.length * 3) this.positions = new Float64Array(members.length * 6);
    for (let slot = 0; slot < members.length; slot++) {
      let root = members[slot]!;
      while (root.parent) root = root.parent;
      if (root.isPlaced) readPosition(root, this.positions, slot * 3);
    }
  }
}

/** Whether only its sights can hide a member from a viewer who has no settings. `owner` is from `Sight.owners`. */
function isPlainFor({ id }: Viewpoint, owner: number): boolean {
  return owner >= 0 && owner !== id;
}

/** A promise is truthy, and would show everything. */
function verdictOf(result: unknown): boolean {
  if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then !== "function") return Boolean(result);
  Promise.resolve(result).catch(() => {});
  throw new TypeError("It has returned a promise, but a tick does not wait. Return true or false.");
}
