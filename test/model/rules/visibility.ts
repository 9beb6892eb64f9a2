/** Who may see what, as docs/visibility.md and docs/big-worlds.md state it. */
import { Entity, type Point } from "netgen";
import type { History, Snapshot } from "./history.js";
import { type Audience, GROUP_DEFAULTS, type Group, type To } from "./schema.js";

export type Role = "owner" | "teammate" | "stranger";
export type Team = string | number | null;

export interface Interest {
  readonly around: Point;
  readonly radius: number;
  readonly margin: number;
}

/** What one player may see of one entity at the end of one tick. */
export interface Sight {
  /** The rule that hides the entity, or null. */
  readonly hiddenBy: "its class" | "setVisible" | "its audience" | "its parent" | "the radius" | "the margin" | null;
  /** False if it is hidden, and where the manual leaves it open whether the interest holds it. */
  readonly isCertain: boolean;
  /** Where it is, if its own position counts. */
  readonly zone: "radius" | "margin" | "beyond" | null;
  readonly role: Role;
  readonly groups: Readonly<Record<Group, boolean>>;
}

export function roleOf(playerId: number, ownerId: number, teams: ReadonlyMap<number, Team>): Role {
  if (playerId === ownerId) return "owner";
  const team = teams.get(playerId) ?? null;
  return team !== null && team === teams.get(ownerId) ? "teammate" : "stranger";
}

export function reaches(to: To, role: Role): boolean {
  if (to === "owner") return role === "owner";
  if (to === "team") return role !== "stranger";
  return to === "all" || role !== "owner";
}

/** Whether a member of an entity in view is shown. */
export function shows({ role, groups }: Sight, { to = "all", group }: Audience): boolean {
  return reaches(to, role) && (!group || role === "owner" || groups[group]);
}

/** One player's settings, and what they let the player see in each tick. */
export class Visibility {
  /** What `setVisible` was last given. */
  readonly visible = new Map<Entity, boolean>();
  audiences: readonly string[] = [];
  readonly groups = new Map<Entity, Record<Group, boolean>>();
  interest: Interest | null = null;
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
    private readonly teams: ReadonlyMap<number, Team>,
    private readonly entityAudiences: ReadonlyMap<Entity, readonly string[]>,
  ) {
    this.firstTick = history.openTick;
  }

  sight(id: number, tick: number): Sight | undefined {
    return this.sights[tick]?.get(id);
  }

  maySee(id: number, tick: number, audience: Audience = {}): boolean {
    const allows = (sight?: Sight) => sight?.hiddenBy === null && shows(sight, audience);
    return allows(this.sight(id, tick)) || allows(this.lastSight(id, tick));
  }

  mustSee(id: number, tick: number, audience: Audience = {}): boolean {
    const demands = (sight?: Sight) => sight?.isCertain === true && shows(sight, audience);
    return demands(this.sight(id, tick)) && demands(this.lastSight(id, tick) ?? this.sight(id, tick));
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
    this.lastSights.set(id, this.judgeAll(family, tick).get(id)!);
  }

  closeTick(tick: number): void {
    this.rememberView(tick - 1);
    if (this.hasBudget) this.budgetTicks.add(tick);
    this.followCentre(this.history.at(tick));
    this.sights[tick] = this.judgeAll(this.history.at(tick), tick);
  }

  private lastSight(id: number, tick: number): Sight | undefined {
    return this.history.lives.get(id)?.died === tick ? this.lastSights.get(id) : undefined;
  }

  private judgeAll(snapshots: ReadonlyMap<number, Snapshot>, tick: number): Map<number, Sight> {
    const sights = new Map<number, Sight>();
    const sightOf = (id: number): Sight => {
      const snapshot = snapshots.get(id)!;
      if (!sights.has(id)) sights.set(id, this.judge(snapshot, tick, snapshot.parent && sightOf(snapshot.parent.id)));
      return sights.get(id)!;
    };
    for (const id of snapshots.keys()) sightOf(id);
    return sights;
  }

  private judge(snapshot: Snapshot, tick: number, parent: Sight | null): Sight {
    const { entity, kind } = snapshot;
    const role = roleOf(this.playerId, snapshot.ownerId, this.teams);
    const zone = parent ? null : this.zoneOf(snapshot);
    const groups = this.groups.get(entity) ?? GROUP_DEFAULTS;
    const hidden = (hiddenBy: Sight["hiddenBy"]): Sight => ({ hiddenBy, isCertain: false, zone, role, groups });
    const mayWait = role !== "owner" && this.mayWaitForState(entity.id, tick);
    const shown = (isSure: boolean): Sight => ({ hiddenBy: null, isCertain: isSure && !mayWait, zone, role, groups });

    if (kind.to !== "chosen" && !reaches(kind.to, role)) return hidden("its class");
    if (role === "owner") return shown(true);
    if (this.visible.get(entity) === false) return hidden("setVisible");
    if (kind.to === "chosen" && !this.isChosenFor(entity)) return hidden("its audience");
    if (parent) return parent.hiddenBy ? hidden("its parent") : shown(parent.isCertain);
    if (zone === null || zone === "radius") return shown(true);
    // Only a state takes an entity out of the interest.
    const wasKept = this.perhapsKept.has(entity.id);
    if (zone === "beyond" && (this.history.isInState(entity.id, tick) || !wasKept))
      return hidden(wasKept ? "the margin" : "the radius");
    return wasKept ? shown(this.surelyKept.has(entity.id)) : hidden("the radius");
  }

  private isChosenFor(entity: Entity): boolean {
    const names = this.entityAudiences.get(entity) ?? [];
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
    if (!this.interest || !kind.hasPosition) return null;
    const { radius, margin } = this.interest;
    const [x, y] = values as [number, number];
    const squared = (x - this.centre.x) ** 2 + (y - this.centre.y) ** 2;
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
