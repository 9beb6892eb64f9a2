/** Who may see what, as docs/visibility.md and docs/big-worlds.md state it. */
import { Entity, type Point } from "netgen";
import type { History, Snapshot } from "./history.js";
import { type Audience, GROUP_DEFAULTS, type Group, type To } from "./schema.js";
import type { WorldSettings } from "./settings.js";

export type Role = "owner" | "teammate" | "stranger" | "viewer of everything";

/** At the end of a tick the fogs are asked and remember, for a last state only asked, and at a death neither. */
type Moment = "the end of a tick" | "a last state" | "a death";

const NO_GROUPS = { detail: false, secret: false };
const ALL_GROUPS = { detail: true, secret: true };

export interface Interest {
  readonly around: Point;
  readonly radius: number;
  readonly margin: number;
}

/** What one player may see of one entity at the end of one tick. */
export interface Sight {
  /** The rule that hides the entity, or null. */
  readonly hiddenBy:
    | "having nobody to watch"
    | "setSight"
    | "its class"
    | "setVisible"
    | "its audience"
    | "its parent"
    | "the radius"
    | "the margin"
    | null;
  /** False if it is hidden, and where the manual leaves it open whether the interest holds it. */
  readonly isCertain: boolean;
  /** Where it is, if its own position counts. */
  readonly zone: "radius" | "margin" | "beyond" | null;
  readonly role: Role;
  readonly groups: Readonly<Record<Group, boolean>>;
}

export function reaches(to: To, role: Role): boolean {
  if (role === "viewer of everything") return true;
  if (to === "owner") return role === "owner";
  if (to === "team") return role !== "stranger";
  return to === "all" || role !== "owner";
}

/** Whether a member of an entity in view is shown. */
export function shows({ role, groups }: Sight, { to = "all", group }: Audience): boolean {
  return reaches(to, role) && (!group || role === "owner" || groups[group]);
}

function allows(sight: Sight | undefined, audience: Audience): boolean {
  return sight?.hiddenBy === null && shows(sight, audience);
}

function demands(sight: Sight | undefined, audience: Audience): boolean {
  return sight?.isCertain === true && shows(sight, audience);
}

/** One player's settings, and what they let the player see in each tick. */
export class Visibility {
  /** What `setVisible` was last given. */
  readonly visible = new Map<Entity, boolean>();
  audiences: readonly string[] = [];
  readonly groups = new Map<Entity, Record<Group, boolean>>();
  interest: Interest | null = null;
  /** What `viewAs` was last given. */
  watched: Visibility | "everything" | null = null;
  hasLeft = false;
  readonly spectatorTicks = new Set<number>();
  hasBudget = false;
  readonly budgetTicks = new Set<number>();
  /** The ticks in which a state is known to have left for this player. A server may skip the rule in the others. */
  readonly sentTicks = new Set<number>();
  readonly firstTick: number;
  private centre: Point = { x: 0, y: 0 };
  private readonly sights: Map<number, Sight>[] = [];
  /** At the moment of a destruction. What the game sets in the rest of that tick may count or not. */
  private readonly lastSights = new Map<number, Sight>();
  /** The margin keeps what was in view: surely the first set, and nothing outside the second. */
  private readonly surelyKept = new Set<number>();
  private readonly perhapsKept = new Set<number>();

  constructor(
    readonly playerId: number,
    private readonly history: History,
    private readonly world: WorldSettings,
  ) {
    this.firstTick = history.openTick;
  }

  /** The player whose settings count, or null for a spectator who follows none. */
  get eyes(): Visibility | null {
    const { watched } = this;
    if (watched === null) return this;
    return watched instanceof Visibility && !watched.hasLeft && watched.watched === null ? watched : null;
  }

  /** The interest that limits the view. */
  get range(): Interest | null {
    return this.watched === "everything" ? null : (this.eyes ?? this).interest;
  }

  /** As things are now. */
  roleFor(entity: Entity): Role {
    const { eyes, world } = this;
    if (!eyes) return this.watched === "everything" ? "viewer of everything" : "stranger";
    if (eyes.playerId === entity.ownerId) return "owner";
    const team = world.teams.get(eyes.playerId) ?? null;
    return team !== null && team === world.teamOf(entity) ? "teammate" : "stranger";
  }

  sight(id: number, tick: number): Sight | undefined {
    return this.sights[tick]?.get(id);
  }

  maySee(id: number, tick: number, audience: Audience = {}): boolean {
    return allows(this.sight(id, tick), audience) || allows(this.lastSight(id, tick), audience);
  }

  /** Whether something other than interest hides an entity. */
  isSecret(id: number, tick: number): boolean {
    const hiddenBy = this.sight(id, tick)?.hiddenBy;
    if (hiddenBy === "its parent") return this.isSecret(this.history.at(tick).get(id)!.parent!.id, tick);
    return hiddenBy !== null && hiddenBy !== "the radius" && hiddenBy !== "the margin";
  }

  mustSee(id: number, tick: number, audience: Audience = {}): boolean {
    const sight = this.sight(id, tick);
    return demands(sight, audience) && demands(this.lastSight(id, tick) ?? sight, audience);
  }

  mustSeeThroughout(id: number, from: number, to: number, audience: Audience = {}): boolean {
    for (let tick = from; tick <= to; tick++) if (!this.mustSee(id, tick, audience)) return false;
    return true;
  }

  /** The first tick from `tick` on in which a state left, or else the newest tick. */
  sentTickFrom(tick: number): number {
    while (!this.sentTicks.has(tick) && tick < this.history.openTick - 1) tick++;
    return tick;
  }

  /** The last tick before `tick` in which a state left, or else one before the player joined. */
  sentTickBefore(tick: number): number {
    do tick--;
    while (!this.sentTicks.has(tick) && tick >= this.firstTick);
    return tick;
  }

  /** `family` has the entity and its ancestors. A newborn is judged only at the end of its tick. */
  noteDeath(id: number, family: ReadonlyMap<number, Snapshot>): void {
    const tick = this.history.openTick;
    if (this.history.lives.get(id)!.born === tick) return;
    this.rememberView(tick - 1);
    this.lastSights.set(id, this.judgeAll(family, tick, "a death").get(id)!);
  }

  closeTick(tick: number): void {
    this.rememberView(tick - 1);
    if (this.hasBudget) this.budgetTicks.add(tick);
    if (this.watched) for (const fog of this.world.fogs.values()) fog.forget(this.playerId);
    if (this.watched) this.spectatorTicks.add(tick);
    for (const view of new Set([this, this.eyes])) view?.followCentre(this.history.at(tick));
    this.sights[tick] = this.judgeAll(this.history.at(tick), tick, "the end of a tick");
  }

  private lastSight(id: number, tick: number): Sight | undefined {
    return this.history.lives.get(id)?.died === tick ? this.lastSights.get(id) : undefined;
  }

  judgeAll(snapshots: ReadonlyMap<number, Snapshot>, tick: number, moment: Moment): Map<number, Sight> {
    const sights = new Map<number, Sight>();
    for (const id of snapshots.keys()) this.judge(id, tick, moment, snapshots, sights);
    return sights;
  }

  /** Adds an entity to `sights`, after its ancestors. */
  private judge(
    id: number,
    tick: number,
    moment: Moment,
    snapshots: ReadonlyMap<number, Snapshot>,
    sights: Map<number, Sight>,
  ): Sight {
    const known = sights.get(id);
    if (known) return known;
    const snapshot = snapshots.get(id)!;
    const parent = snapshot.parent && this.judge(snapshot.parent.id, tick, moment, snapshots, sights);
    const role = this.roleFor(snapshot.entity);
    const zone = parent ? null : this.zoneOf(snapshot);
    const ownRule = this.findHidingRule(snapshot, role);
    const isInFog = this.isInFog(snapshot, ownRule !== null, tick, moment, sights);
    const byParent = role !== "owner" && parent?.hiddenBy ? "its parent" : null;
    const hiddenBy = ownRule ?? (isInFog ? "setSight" : byParent) ?? this.findInterestRule(id, tick, role, zone);
    const ownGroups = this.eyes && (this.eyes.groups.get(snapshot.entity) ?? GROUP_DEFAULTS);
    const groups = ownGroups ?? (this.watched === "everything" ? ALL_GROUPS : NO_GROUPS);
    const isInRange = parent ? parent.isCertain : zone === null || zone === "radius" || this.surelyKept.has(id);
    const isCertain = !hiddenBy && (role === "owner" || (isInRange && !this.mayWaitForState(id, tick)));
    const sight: Sight = { hiddenBy, isCertain, zone, role, groups };
    sights.set(id, sight);
    return sight;
  }

  private findHidingRule({ entity, kind }: Snapshot, role: Role): Sight["hiddenBy"] {
    const { eyes, world } = this;
    if (role === "viewer of everything") return null;
    if (!eyes) {
      const mayBeSecret = kind.to !== "all" || world.everHidden.has(entity) || world.fogsOf(entity).length > 0;
      return mayBeSecret ? "having nobody to watch" : null;
    }
    if (kind.to !== "chosen" && !reaches(kind.to, role)) return "its class";
    if (role === "owner") return null;
    if (eyes.visible.get(entity) === false) return "setVisible";
    return kind.to === "chosen" && !eyes.isChosenFor(entity) ? "its audience" : null;
  }

  /** `sights` has the entity's ancestors. */
  private isInFog(
    snapshot: Snapshot,
    isBarred: boolean,
    tick: number,
    moment: Moment,
    sights: Map<number, Sight>,
  ): boolean {
    const { eyes, world } = this;
    const { entity } = snapshot;
    const fogs = world.fogsOf(entity);
    if (!eyes || fogs.length === 0) return false;
    const { playerId } = eyes;
    const team = world.teams.get(playerId) ?? null;
    const isOwn = entity.ownerId === playerId;
    if (moment === "a death" || (entity.isDestroyed && this.history.lives.get(entity.id)!.born < tick))
      return !isOwn && fogs.some((fog) => fog.recall(playerId, entity) === null);
    const isAsked = !isOwn && !isBarred && this.isWithinReach(snapshot, sights);
    const answers = fogs.map((fog) => {
      const ownTick = isOwn ? tick + fog.settings.lingerTicks : null;
      const lastTick = isAsked ? fog.lastTickAfter(playerId, team, entity, tick) : ownTick;
      if (moment !== "the end of a tick" || eyes !== this) return lastTick;
      if (isAsked) fog.open!.add(fog.question(playerId, team, entity));
      fog.remember(playerId, entity, lastTick);
      return lastTick;
    });
    return answers.includes(null);
  }

  /** Whether no ancestor is a secret, and the interest with its margin could hold the family. */
  private isWithinReach(snapshot: Snapshot, sights: Map<number, Sight>): boolean {
    let zone = this.zoneOf(snapshot);
    for (let above = snapshot.parent; above; above = above.parent) {
      const sight = sights.get(above.id)!;
      if (sight.role === "owner") return true;
      if (![null, "its parent", "the radius", "the margin"].includes(sight.hiddenBy)) return false;
      zone = sight.zone;
    }
    return zone !== "beyond";
  }

  private findInterestRule(id: number, tick: number, role: Role, zone: Sight["zone"]): Sight["hiddenBy"] {
    if (role === "owner" || zone === null || zone === "radius") return null;
    if (!this.perhapsKept.has(id)) return "the radius";
    // Only a state takes an entity out of the interest.
    return zone === "beyond" && this.history.isInState(id, tick) ? "the margin" : null;
  }

  private isChosenFor(entity: Entity): boolean {
    const names = this.world.audiences.get(entity) ?? [];
    return this.visible.has(entity) || names.some((name) => this.audiences.includes(name));
  }

  /** Interest is read at states, so an entity that it may have hidden need not come into view between them. */
  private mayWaitForState(id: number, tick: number): boolean {
    const before = this.sight(id, tick - 1);
    if (!before || before.isCertain || this.history.isInState(id, tick)) return false;
    const wasNear = before.zone === null || before.zone === "radius";
    return !wasNear || before.hiddenBy === null || before.hiddenBy === "its parent";
  }

  /** An entity is where its topmost ancestor with a position is. Once it is destroyed, the centre stays. */
  private followCentre(snapshots: ReadonlyMap<number, Snapshot>): void {
    const around = this.interest?.around ?? this.centre;
    if (!(around instanceof Entity)) return void (this.centre = around);
    for (let each = snapshots.get(around.id); each; each = snapshots.get(each.parent?.id ?? 0)) {
      const [x, y] = each.values as [number, number];
      if (each.kind.hasPosition) this.centre = { x, y };
    }
  }

  private zoneOf({ kind, values }: Snapshot): Sight["zone"] {
    if (!this.range || !kind.hasPosition) return null;
    const { radius, margin } = this.range;
    const { centre } = this.eyes ?? this;
    const [x, y] = values as [number, number];
    const squared = (x - centre.x) ** 2 + (y - centre.y) ** 2;
    if (squared <= radius ** 2) return "radius";
    return squared <= (radius + margin) ** 2 ? "margin" : "beyond";
  }

  private rememberView(tick: number): void {
    const wasSent = this.sentTicks.has(tick);
    for (const [id, { hiddenBy, isCertain, zone }] of this.sights[tick] ?? []) {
      if (hiddenBy === null || zone === "radius") this.perhapsKept.add(id);
      else if (wasSent && zone !== "margin") this.perhapsKept.delete(id);

      if (!isCertain || !zone || (zone === "beyond" && this.history.isInState(id, tick))) this.surelyKept.delete(id);
      else if (wasSent && zone === "radius") this.surelyKept.add(id);
    }
  }
}
