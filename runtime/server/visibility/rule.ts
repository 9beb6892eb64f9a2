import { type Access, OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import type { Journal, TickChanges } from "../entities/journal.js";
import type { Relations } from "../entities/relations.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { Audiences, overlap } from "./audiences.js";
import type { Override, Viewpoint } from "./viewpoint.js";

/** Says whether an entity is within a player's interest. */
export interface Range {
  contains(replica: ServerReplica): boolean;
}

/** The one rule for what a player may see of an entity. Deltas, records, baselines, syncables and RPCs all obey it. */
export class VisibilityRule {
  /** That of a stranger for whom no sync group has been switched. It is compared by identity. */
  readonly plainAccess: Access;
  readonly entityAudiences: Audiences<ServerReplica> = new Audiences();
  readonly playerAudiences: Audiences<Viewpoint> = new Audiences();
  private readonly ownerAccess: Access;
  private readonly teamAccess: Access;
  private readonly byId: Map<number, Viewpoint> = new Map();
  /** The viewpoints that have `touched` entities, and those that have overrides. */
  private readonly withTouches: Set<Viewpoint> = new Set();
  private readonly withOverrides: Set<Viewpoint> = new Set();
  /** Those that `setVisible` has ever given an override. */
  private readonly overridden: WeakSet<ServerReplica> = new WeakSet();

  constructor(
    plainAccess: Access,
    private readonly relations: Relations,
    private readonly journal: Journal,
  ) {
    this.plainAccess = plainAccess;
    this.ownerAccess = { role: OWNER, groups: plainAccess.groups.map(() => true) };
    this.teamAccess = { role: TEAMMATE, groups: plainAccess.groups };
  }

  /** Null if the player may not know of the entity. With no `range`, interest does not count. */
  accessOf(viewpoint: Viewpoint, replica: ServerReplica, range: Range | null): Access | null {
    const overrides = viewpoint.overrides.size > 0 ? viewpoint.overrides : null;
    for (let each: ServerReplica | null = replica; each; each = each.parent) {
      const role = this.roleOf(viewpoint, each);
      if ((each.kind.type.roles & role) === 0) return null;
      if (role === OWNER) break;
      const isVisible = overrides?.get(each)?.visible ?? (!each.kind.isChosen || this.shareAudience(viewpoint, each));
      if (!isVisible || (range && !range.contains(each))) return null;
    }
    const role = this.roleOf(viewpoint, replica);
    if (role === OWNER) return this.ownerAccess;
    const groups = overrides?.get(replica)?.groups;
    if (groups) return { role, groups };
    return role === TEAMMATE ? this.teamAccess : this.plainAccess;
  }

  /** False only if nothing but interest keeps the entity from any player. */
  mayHide(replica: ServerReplica): boolean {
    for (let each: ServerReplica | null = replica; each; each = each.parent) {
      const { isChosen, type } = each.kind;
      if (isChosen || type.roles !== (OWNER | TEAMMATE | STRANGER) || this.overridden.has(each)) return true;
    }
    return false;
  }

  /** The ids of the players who share a team with this one, who is among them. */
  teamOf(id: number): ReadonlySet<number> {
    const team = this.byId.get(id)?.team ?? null;
    const ids = new Set<number>();
    if (team !== null) for (const other of this.byId.values()) if (other.team === team) ids.add(other.id);
    return ids;
  }

  add(viewpoint: Viewpoint): void {
    this.byId.set(viewpoint.id, viewpoint);
  }

  remove(viewpoint: Viewpoint): void {
    this.byId.delete(viewpoint.id);
    this.withOverrides.delete(viewpoint);
    this.playerAudiences.delete(viewpoint);
    viewpoint.overrides.clear();
  }

  setVisible(viewpoint: Viewpoint, replica: ServerReplica, visible: boolean | null): void {
    const isDefault = visible === null || (visible && !replica.kind.isChosen);
    if (!isDefault) this.overridden.add(replica);
    this.override(viewpoint, replica, { visible: isDefault ? null : Boolean(visible) });
  }

  setGroup(viewpoint: Viewpoint, replica: ServerReplica, group: number, on: boolean): void {
    const defaults = this.plainAccess.groups;
    const groups = (viewpoint.overrides.get(replica)?.groups ?? defaults).with(group, on);
    this.override(viewpoint, replica, { groups: groups.every((each, i) => each === defaults[i]) ? null : groups });
  }

  setEntityAudiences(replica: ServerReplica, names: ReadonlySet<string>): void {
    if (!replica.kind.isChosen)
      throw new Error(`setAudiences: ${replica.kind.type.name} needs @entity({ to: "chosen" }).`);
    if (!replica.alive) return;
    for (const name of this.entityAudiences.set(replica, names)) {
      for (const viewpoint of this.playerAudiences.membersOf(name)) this.touchFor(viewpoint, replica);
    }
  }

  setPlayerAudiences(viewpoint: Viewpoint, names: ReadonlySet<string>): void {
    for (const name of this.playerAudiences.set(viewpoint, names)) {
      for (const replica of this.entityAudiences.membersOf(name)) this.touchFor(viewpoint, replica);
    }
  }

  /** Both what the player sees of others' entities and what others see of theirs may change. */
  setTeam(viewpoint: Viewpoint, team: Viewpoint["team"]): void {
    const teams = [viewpoint.team, team];
    if (team === viewpoint.team) return;
    viewpoint.team = team;
    for (const owner of this.byId.values()) {
      if (owner !== viewpoint && (owner.team === null || !teams.includes(owner.team))) continue;
      for (const replica of this.relations.ownedBy(owner.id)) {
        if (!replica.kind.usesTeams) continue;
        if (owner === viewpoint) replica.walk((each) => this.journal.touch(each));
        else this.touchFor(viewpoint, replica);
      }
    }
  }

  /** The young entities for whom the rule may give somebody a new answer. */
  touchedYoung({ young, touched }: TickChanges): ReadonlySet<ServerReplica> {
    const found = new Set<ServerReplica>();
    if (young.size === 0) return found;
    for (const set of [touched, ...[...this.withTouches].map((viewpoint) => viewpoint.touched!)]) {
      for (const replica of set) if (young.has(replica)) found.add(replica);
    }
    return found;
  }

  /** Forgets the dead, and after a state what was touched for it. Every player has been given the tick by now. */
  finishTick({ dead, isState }: TickChanges): void {
    this.forget(dead);
    if (!isState || this.withTouches.size === 0) return;
    for (const viewpoint of this.withTouches) viewpoint.touched = null;
    this.withTouches.clear();
  }

  forget(dead: Iterable<ServerReplica>): void {
    for (const replica of dead) {
      this.entityAudiences.delete(replica);
      for (const { overrides } of this.withOverrides) overrides.delete(replica);
      for (const { touched } of this.withTouches) touched!.delete(replica);
    }
  }

  private shareAudience(viewpoint: Viewpoint, replica: ServerReplica): boolean {
    return overlap(this.playerAudiences.namesOf(viewpoint), this.entityAudiences.namesOf(replica));
  }

  private override(viewpoint: Viewpoint, replica: ServerReplica, change: Partial<Override>): void {
    const previous = viewpoint.overrides.get(replica) ?? { visible: null, groups: null };
    const next = { ...previous, ...change };
    if (!replica.alive || !this.byId.has(viewpoint.id)) return;
    if (next.visible === previous.visible && String(next.groups) === String(previous.groups)) return;
    if (next.visible !== null || next.groups) viewpoint.overrides.set(replica, next);
    else viewpoint.overrides.delete(replica);
    this.withOverrides.add(viewpoint);
    this.touchFor(viewpoint, replica);
  }

  private touchFor(viewpoint: Viewpoint, root: ServerReplica): void {
    const touched = (viewpoint.touched ??= new Set());
    this.withTouches.add(viewpoint);
    root.walk((replica) => {
      touched.add(replica);
      this.journal.refresh(replica);
    });
  }

  /** A teammate counts as a stranger for a class that makes no difference, so that they share bytes. */
  private roleOf({ id, team }: Viewpoint, { ownerId, kind }: ServerReplica): number {
    if (ownerId === id) return OWNER;
    if (!kind.usesTeams || team === null) return STRANGER;
    return this.byId.get(ownerId)?.team === team ? TEAMMATE : STRANGER;
  }
}
