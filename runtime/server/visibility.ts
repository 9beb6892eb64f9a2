import { OWNER, STRANGER, type Access, TEAMMATE } from "../wire/access.js";
import type { Area } from "./area.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** What the game has set for one player and one entity. */
export interface Override {
  hidden: boolean;
  /** Null while they are the defaults. Replaced on each change, since accesses share it. */
  groups: readonly boolean[] | null;
}

/** One taking of a spawn record that waits for its state. The record is taken again when who sees the entity changes. */
export interface Take {
  readonly tick: number;
  /** The index in the event log at which the contents of its syncables start. */
  readonly editsFrom: number;
  /** What players saw of the entity then, where that was not the plain access. */
  readonly accesses: ReadonlyMap<ServerPlayer, Access | null>;
}

/** The one rule for what a player may see of an entity. Deltas, records, baselines, syncables and RPCs all obey it. */
export class Visibility {
  /** For the entities that have RPCs or syncables and were born between two states, oldest first. */
  readonly takes: Map<ServerReplica, Take[]> = new Map();
  private readonly ownerAccess: Access;
  private readonly teamAccess: Access;

  constructor(private readonly core: ServerCore) {
    const { groups } = core.settings;
    this.ownerAccess = { role: OWNER, groups: groups.map(() => true) };
    this.teamAccess = { role: TEAMMATE, groups };
  }

  /** Null if the player may not know of the entity. `area` has just been refreshed. */
  accessOf(player: ServerPlayer, replica: ServerReplica, area: Pick<Area, "contains"> | null): Access | null {
    for (let each: ServerReplica | null = replica; each; each = each.parent) {
      const role = this.roleOf(player, each);
      if ((each.kind.type.roles & role) === 0) return null;
      if (role === OWNER) break;
      if (player.overrides.get(each)?.hidden || (area && !area.contains(each))) return null;
    }
    const role = this.roleOf(player, replica);
    if (role === OWNER) return this.ownerAccess;
    const groups = player.overrides.get(replica)?.groups;
    if (groups) return { role, groups };
    return role === TEAMMATE ? this.teamAccess : this.core.records.plainAccess;
  }

  setVisible(player: ServerPlayer, replica: ServerReplica, visible: boolean): void {
    this.override(player, replica, { hidden: !visible });
  }

  setGroup(player: ServerPlayer, replica: ServerReplica, group: number, on: boolean): void {
    const defaults = this.core.settings.groups;
    const groups = (player.overrides.get(replica)?.groups ?? defaults).with(group, on);
    this.override(player, replica, { groups: groups.every((each, i) => each === defaults[i]) ? null : groups });
  }

  /** Both what the player sees of others' entities and what others see of theirs may change. */
  teamChanged(player: ServerPlayer, teams: readonly unknown[]): void {
    for (const owner of this.core.players.all) {
      if (owner !== player && (owner.team === null || !teams.includes(owner.team))) continue;
      for (const replica of owner.owned) {
        if (!replica.kind.usesTeams) continue;
        if (owner === player) replica.walk((each) => this.core.population.touch(each));
        else this.touchFor(player, replica);
      }
    }
  }

  noteTake(replica: ServerReplica): void {
    const { log, settings, players, records } = this.core;
    const { rpcs, syncables } = replica.kind.type;
    if (replica.bornAt % settings.sendEvery === 0 || rpcs.length + syncables.length === 0) return;
    const accesses = new Map<ServerPlayer, Access | null>();
    for (const player of players.all) {
      const access = this.accessOf(player, replica, null);
      if (access !== records.plainAccess) accesses.set(player, access);
    }
    this.takes.set(replica, [
      ...(this.takes.get(replica) ?? []),
      { tick: log.tick, editsFrom: replica.editsFrom, accesses },
    ]);
  }

  forgetSentTakes(): void {
    const { tick, replicator } = this.core;
    if (this.takes.size > 0 && replicator.lastTick === tick - 1) this.takes.clear();
  }

  private override(player: ServerPlayer, replica: ServerReplica, change: Partial<Override>): void {
    const previous = player.overrides.get(replica) ?? { hidden: false, groups: null };
    const next = { ...previous, ...change };
    if (!replica.alive || (next.hidden === previous.hidden && String(next.groups) === String(previous.groups))) return;
    if (next.hidden || next.groups) player.overrides.set(replica, next);
    else player.overrides.delete(replica);
    this.touchFor(player, replica);
  }

  private touchFor(player: ServerPlayer, root: ServerReplica): void {
    root.walk((replica) => {
      player.viewer.scope.touch(replica);
      this.core.population.noteNewAccess(replica);
    });
  }

  /** A teammate counts as a stranger for a class that makes no difference, so that they share bytes. */
  private roleOf(player: ServerPlayer, { ownerId, kind }: ServerReplica): number {
    if (ownerId === player.id) return OWNER;
    if (!kind.usesTeams || player.team === null) return STRANGER;
    return this.core.players.byId.get(ownerId)?.team === player.team ? TEAMMATE : STRANGER;
  }
}
