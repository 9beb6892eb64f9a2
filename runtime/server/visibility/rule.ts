import { type Access, OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import type { Team } from "../../world/authority.js";
import type { Journal, TickChanges } from "../entities/journal.js";
import type { Relations } from "../entities/relations.js";
import type { ServerKind } from "../entities/server-kind.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { Audiences, overlap } from "./audiences.js";
import { Spectators } from "./spectators.js";
import type { Override, Viewpoint } from "./viewpoint.js";

const EVERY_ROLE = OWNER | TEAMMATE | STRANGER;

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
  readonly spectators: Spectators = new Spectators((viewpoint) => this.touchAll(viewpoint));
  private readonly ownerAccess: Access;
  private readonly teamAccess: Access;
  private readonly fullAccess: Access;
  private readonly publicAccess: Access;
  private readonly byId: Map<number, Viewpoint> = new Map();
  /** The viewpoints that have `touched` entities, and those that have overrides. */
  private withTouches: Viewpoint[] = [];
  private readonly withOverrides: Set<Viewpoint> = new Set();
  /** Those that `setVisible` has ever given an override. */
  private readonly overridden: WeakSet<ServerReplica> = new WeakSet();
  /** For each character that is away, the players who may go on seeing it. */
  private readonly witnesses: Map<ServerReplica, ReadonlySet<Viewpoint>> = new Map();

  constructor(
    plainAccess: Access,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly relations: Relations,
    private readonly journal: Journal,
  ) {
    this.plainAccess = plainAccess;
    this.ownerAccess = { role: OWNER, groups: plainAccess.groups.map(() => true) };
    this.teamAccess = { role: TEAMMATE, groups: plainAccess.groups };
    this.fullAccess = { role: EVERY_ROLE, groups: this.ownerAccess.groups };
    this.publicAccess = plainAccess.groups.includes(true)
      ? { role: STRANGER, groups: plainAccess.groups.map(() => false) }
      : plainAccess;
  }

  /** Those of all players and spectators. */
  get viewpoints(): Iterable<Viewpoint> {
    return this.byId.values();
  }

  /** Null if the player may not know of the entity. With no `range`, interest does not count. */
  accessOf(viewpoint: Viewpoint, replica: ServerReplica, range: Range | null): Access | null {
    const { scope, source } = viewpoint;
    if (scope === "everything") return this.fullAccess;
    if (scope === "public" && this.mayHide(replica)) return null;
    if (!this.allows(source, replica, range, null)) return null;
    if (scope === "public") return this.publicAccess;
    const role = this.roleOf(source, replica);
    // A spectator predicts the watched player's shared pawn as every other client does, from the relayed input.
    if (role === OWNER)
      return source !== viewpoint && replica.kind.onlyRelaysToOthers ? this.fullAccess : this.ownerAccess;
    const groups = source.overrides.size > 0 ? source.overrides.get(replica)?.groups : null;
    if (groups) return { role, groups };
    return role === TEAMMATE ? this.teamAccess : this.plainAccess;
  }

  allowsUnseen(viewpoint: Viewpoint, replica: ServerReplica): boolean {
    return this.allows(viewpoint, replica, null, replica);
  }

  /** For a reference from a player's client. Interest does not count, and nor does a sight that has no answers yet. */
  allowsUse({ scope, source }: Viewpoint, replica: ServerReplica): boolean {
    if (scope === "everything") return true;
    return !(scope === "public" && this.mayHide(replica)) && this.allows(source, replica, null, null, true);
  }

  /** False only if nothing but interest keeps the entity from any player. */
  mayHide(replica: ServerReplica): boolean {
    for (let each: ServerReplica | null = replica; each; each = each.parent) {
      const { isChosen, type, sights } = each.kind;
      if (isChosen || type.roles !== EVERY_ROLE || sights.length > 0 || this.overridden.has(each)) return true;
      if (each.isAway) return true;
    }
    return false;
  }

  /** The entity's own team, or else its owner's. */
  teamOf(replica: ServerReplica): Team | null {
    return this.relations.teams.of(replica) ?? this.byId.get(replica.ownerId)?.team ?? null;
  }

  /** Each player's role by their id, as it is at this call. Without `withTeams`, teammates count as strangers. */
  rolesNow(replica: ServerReplica, withTeams: boolean): (id: number) => number {
    const { ownerId } = replica;
    const team = withTeams ? this.teamOf(replica) : null;
    if (team === null && this.spectators.all.size === 0) return (id) => (id === ownerId ? OWNER : STRANGER);
    const roles = new Map<number, number>();
    for (const { id, scope, source } of team === null ? this.spectators.all : this.byId.values()) {
      if (scope === "everything") roles.set(id, EVERY_ROLE);
      else if (source.id === ownerId) roles.set(id, OWNER);
      else if (scope === "player" && team !== null && source.team === team) roles.set(id, TEAMMATE);
    }
    return (id) => roles.get(id) ?? (id === ownerId ? OWNER : STRANGER);
  }

  add(viewpoint: Viewpoint): void {
    this.byId.set(viewpoint.id, viewpoint);
  }

  remove(viewpoint: Viewpoint): void {
    for (const replica of this.journal.dead)
      if (replica.ownerId === viewpoint.id) this.relations.teams.keep(replica, viewpoint.team);
    this.byId.delete(viewpoint.id);
    this.spectators.remove(viewpoint);
    this.withOverrides.delete(viewpoint);
    this.playerAudiences.delete(viewpoint);
    viewpoint.overrides.clear();
  }

  setVisible(viewpoint: Viewpoint, replica: ServerReplica, visible: boolean | null): void {
    const isDefault = visible === null || (visible && !replica.kind.isChosen);
    if (!isDefault && !this.overridden.has(replica)) {
      this.overridden.add(replica);
      for (const spectator of this.spectators.all) if (spectator.scope === "public") this.touchFor(spectator, replica);
    }
    this.override(viewpoint, replica, { visible: isDefault ? null : Boolean(visible) });
  }

  /** Keeps a character that is away from all but these players, or with null no longer. Its relations may have changed. */
  setWitnesses(root: ServerReplica, witnesses: ReadonlySet<Viewpoint> | null): void {
    if (witnesses) this.witnesses.set(root, witnesses);
    else this.witnesses.delete(root);
    root.walk((each) => this.journal.touch(each));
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
    for (const root of this.relations.teams.rootsIn(teams)) this.touchFor(viewpoint, root);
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
    for (const set of [touched, ...this.withTouches.map((viewpoint) => viewpoint.touched!)]) {
      for (const replica of set) if (young.has(replica)) found.add(replica);
    }
    return found;
  }

  /** Whether any player's own settings have changed since the last state. */
  get hasTouches(): boolean {
    return this.withTouches.length > 0;
  }

  /** Forgets the dead, and after a state what was touched for it. Every player has been given the tick by now. */
  finishTick({ dead, isState }: TickChanges): void {
    this.forget(dead);
    if (!isState || this.withTouches.length === 0) return;
    for (const viewpoint of this.withTouches) viewpoint.touched = null;
    this.withTouches = [];
  }

  forget(dead: Iterable<ServerReplica>): void {
    for (const replica of dead) {
      this.entityAudiences.delete(replica);
      this.relations.teams.forget(replica);
      for (const { overrides } of this.withOverrides) overrides.delete(replica);
      for (const { touched } of this.withTouches) touched!.delete(replica);
    }
  }

  /** Has the rule asked again about an entity and its children, for a player and for those who watch them. */
  touchFor(viewpoint: Viewpoint, root: ServerReplica): void {
    if (!viewpoint.touched) this.withTouches.push(viewpoint);
    const touched = (viewpoint.touched ??= new Set());
    root.walk((replica) => {
      touched.add(replica);
      this.journal.refresh(replica);
    });
    if (viewpoint.watchers.size > 0) for (const watcher of viewpoint.watchers) this.touchFor(watcher, root);
  }

  private touchAll(viewpoint: Viewpoint): void {
    for (const replica of this.replicas.values()) if (!replica.parent) this.touchFor(viewpoint, replica);
    // They still have last events, which must not go to one who has stopped watching their owner.
    for (const replica of this.journal.dead) this.touchFor(viewpoint, replica);
  }

  /** The sights of `unseen` itself do not count. A recording of no player has nobody to ask them for. */
  private allows(
    viewpoint: Viewpoint,
    replica: ServerReplica,
    range: Range | null,
    unseen: ServerReplica | null,
    skipsNewSights: boolean = false,
  ): boolean {
    const overrides = viewpoint.overrides.size > 0 ? viewpoint.overrides : null;
    for (let each: ServerReplica | null = replica; each; each = each.parent) {
      const { type, isChosen, sights }: ServerKind = each.kind;
      const role = this.roleOf(viewpoint, each);
      if ((type.roles & role) === 0) return false;
      if (role === OWNER) break;
      if (each.isAway && viewpoint.player && this.witnesses.get(each)?.has(viewpoint) === false) return false;
      const isVisible = overrides?.get(each)?.visible ?? (!isChosen || this.shareAudience(viewpoint, each));
      if (!isVisible || (range && !range.contains(each))) return false;
      if (sights.length === 0 || each === unseen || !viewpoint.player) continue;
      for (const sight of sights) if (sight.hides(viewpoint, each) && !(skipsNewSights && sight.isNew)) return false;
    }
    return true;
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

  /** A teammate counts as a stranger for a class that makes no difference, so that they share bytes. */
  private roleOf({ id, team }: Viewpoint, replica: ServerReplica): number {
    if (replica.ownerId === id) return OWNER;
    if (!replica.kind.usesTeams || team === null) return STRANGER;
    return this.teamOf(replica) === team ? TEAMMATE : STRANGER;
  }
}
