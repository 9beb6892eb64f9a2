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

/** What is known of one viewer and one member. `BARRED` ends a linger, and 0 is for one who has not been asked. */
const UNSEEN = 1;
const SEEN = 2;
const BARRED = 3;

/** One call of `setSight`: the entities of its class, and which of them each player sees. */
export class Sight {
  /** The slots of the members that have a parent, as of `prepare`. */
  readonly childSlots: number[] = [];
  /** By slot. */
  readonly members: ServerReplica[] = [];
  private readonly entities: Entity[] = [];
  private readonly slots: Map<ServerReplica, number> = new Map();
  /** For each viewer, by slot: 0 while the member is hidden, and else the first tick in which it no longer lingers. */
  private readonly tables: Map<Viewpoint, Int32Array> = new Map();
  /** From here on, all holds for one round of asking, and the lists are by slot. */
  private owners: Int32Array = new Int32Array(0);
  /** Those of each member's root. They are read only if a viewer has an interest. */
  private positions: Float64Array = new Float64Array(0);
  private readonly teamVerdicts: Map<Team, Uint8Array> = new Map();
  private tick: number = 0;
  private lingerEnd: number = 0;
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
    members.length = entities.length = last;
    for (const table of this.tables.values()) {
      table[slot] = table[last] ?? 0;
      table[last] = 0;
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

  /** Starts a round of asking. */
  prepare(tick: number, hasInterests: boolean): void {
    const { members, childSlots } = this;
    const owners = (this.owners = withRoom(this.owners, members.length));
    this.tick = tick;
    this.lingerEnd = Math.min(tick + this.settings.lingerTicks + 1, 2 ** 31 - 1);
    this.hasFailed = false;
    if (this.teamVerdicts.size > 0) this.teamVerdicts.clear();
    if (childSlots.length > 0) childSlots.length = 0;
    for (let slot = 0; slot < members.length; slot++) {
      const replica = members[slot]!;
      // The game may have released what the test reads of a destroyed entity, so its last answer stands, if it has one.
      if (!replica.alive && replica.bornAt < tick) owners[slot] = SKIPPED;
      else if (replica.parent) {
        owners[slot] = SKIPPED;
        childSlots.push(slot);
      } else owners[slot] = replica.kind.isCommon ? replica.ownerId : RULED;
    }
    if (hasInterests) this.readPositions();
  }

  askRoots(viewer: Viewpoint): void {
    const { owners, lingerEnd, tick } = this;
    const { id } = viewer;
    const count = this.members.length;
    const table = this.tableOf(viewer);
    const shared = this.verdictsOfTeam(viewer);
    const hasSettings = viewer.overrides.size > 0 || viewer.interest !== null;
    for (let slot = 0; slot < count; slot++) {
      const owner = owners[slot]!;
      if (owner === SKIPPED) continue;
      const isPlain = !hasSettings && owner !== RULED && owner !== id;
      const verdict = isPlain ? this.answer(viewer, slot, shared) : this.judge(viewer, slot, shared);
      const before = table[slot]!;
      const after = verdict === SEEN ? lingerEnd : verdict === UNSEEN && before > tick ? before : 0;
      table[slot] = after;
      if ((before === 0) !== (after === 0)) this.rules.touchFor(viewer, this.members[slot]!);
    }
  }

  /** Comes after the same for its ancestors. */
  askChild(viewer: Viewpoint, slot: number): void {
    const table = this.tableOf(viewer);
    const verdict = this.judge(viewer, slot, this.verdictsOfTeam(viewer));
    const before = table[slot]!;
    if (verdict === SEEN) table[slot] = this.lingerEnd;
    else if (verdict === BARRED || before <= this.tick) table[slot] = 0;
    if ((before === 0) !== (table[slot] === 0)) this.rules.touchFor(viewer, this.members[slot]!);
  }

  private judge(viewer: Viewpoint, slot: number, shared: Uint8Array | null): number {
    const replica = this.members[slot]!;
    if (replica.ownerId === viewer.id) return SEEN;
    if (!this.isNear(viewer, slot) || !this.rules.allowsUnseen(viewer, replica)) return BARRED;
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

  private answer(viewer: Viewpoint, slot: number, shared: Uint8Array | null): number {
    return shared ? (shared[slot] ||= this.runTest(viewer, slot)) : this.runTest(viewer, slot);
  }

  private runTest({ player }: Viewpoint, slot: number): number {
    const { test } = this.settings;
    try {
      const result = test(player!, this.entities[slot]!);
      return typeof result === "boolean" ? UNSEEN + Number(result) : verdictOf(result);
    } catch (error) {
      // A fault in the test would otherwise be reported for every pair in every tick.
      if (!this.hasFailed) this.runner.report("The setSight test", this.members[slot]!, error, player);
      this.hasFailed = true;
      return BARRED;
    }
  }

  private verdictsOfTeam({ team }: Viewpoint): Uint8Array | null {
    const { teamVerdicts } = this;
    if (!this.settings.perTeam || team === null) return null;
    return teamVerdicts.get(team) ?? teamVerdicts.set(team, new Uint8Array(this.members.length)).get(team)!;
  }

  private tableOf(viewer: Viewpoint): Int32Array {
    const known = this.tables.get(viewer);
    if (known && known.length >= this.members.length) return known;
    const table = withRoom(known ?? new Int32Array(0), this.members.length);
    this.tables.set(viewer, table);
    return table;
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

/** A promise is truthy, and would show everything. */
function verdictOf(result: unknown): number {
  if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then !== "function") return result ? SEEN : UNSEEN;
  Promise.resolve(result).catch(() => {});
  throw new TypeError("It has returned a promise, but a tick does not wait. Return true or false.");
}
