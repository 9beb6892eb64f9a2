import { Entity, type World } from "netgen";
import { History, type Snapshot, snapshotOf } from "./history.js";
import { WorldSettings } from "./settings.js";
import { Visibility } from "./visibility.js";

/** All that the checks take for true. The script tells it each setting, so it never asks netgen who sees what. */
export class Model {
  readonly history: History;
  /** By player id. */
  readonly views = new Map<number, Visibility>();
  readonly settings = new WorldSettings();

  constructor(
    readonly server: World,
    sendEvery: number,
  ) {
    this.history = new History(server, sendEvery);
    server.onDespawn(Entity, (entity) => this.noteDeath(entity));
  }

  join(playerId: number): void {
    this.views.set(playerId, new Visibility(playerId, this.history, this.settings));
  }

  leave(playerId: number): void {
    const view = this.views.get(playerId);
    if (view) view.hasLeft = true;
  }

  /** The server asks the fogs once more for each. */
  expectLastStates(): void {
    for (const fog of this.settings.fogs.values()) fog.open = null;
  }

  closeTick(): void {
    const tick = this.history.openTick;
    this.history.closeTick();
    for (const fog of this.settings.fogs.values()) fog.open = new Set();
    for (const view of this.views.values()) view.closeTick(tick);
  }

  private noteDeath(entity: Entity): void {
    this.settings.entityTeams.set(entity, this.settings.ownTeamOf(entity));
    const family = new Map<number, Snapshot>();
    for (let each: Entity | null = entity; each; each = each.parent) family.set(each.id, snapshotOf(each));
    for (const view of this.views.values()) view.noteDeath(entity.id, family);
  }
}
