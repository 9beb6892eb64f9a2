import { Entity, type World } from "netgen";
import { History, type Snapshot, snapshotOf } from "./history.js";
import { type Team, Visibility } from "./visibility.js";

/** All that the checks take for true. The script tells it each setting, so it never asks netgen who sees what. */
export class Model {
  readonly history: History;
  /** Both by player id. */
  readonly views = new Map<number, Visibility>();
  readonly teams = new Map<number, Team>();
  /** The audiences of chosen entities. */
  readonly audiences = new Map<Entity, readonly string[]>();

  constructor(
    readonly server: World,
    sendEvery: number,
  ) {
    this.history = new History(server, sendEvery);
    server.onDespawn(Entity, (entity) => this.noteDeath(entity));
  }

  join(playerId: number): void {
    this.views.set(playerId, new Visibility(playerId, this.history, this.teams, this.audiences));
  }

  closeTick(): void {
    const tick = this.history.openTick;
    this.history.closeTick();
    for (const view of this.views.values()) view.closeTick(tick);
  }

  private noteDeath(entity: Entity): void {
    const family = new Map<number, Snapshot>();
    for (let each: Entity | null = entity; each; each = each.parent) family.set(each.id, snapshotOf(each));
    for (const view of this.views.values()) view.noteDeath(entity.id, family);
  }
}
