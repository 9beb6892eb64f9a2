import { type DespawnReason, Entity, type SpawnReason } from "netgen";
import { Shot } from "../../fixtures/games/schema/index.js";
import { mustGetSpawn } from "../rules/recipients.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/** Each spawn arrives, even of what dies before the next state, and an object leaves only for a true reason. */
export class SpawnCheck implements Check {
  private readonly arrivedIds = new Set<number>();
  private readonly predicted = new Set<Entity>();
  private readonly hidden: Entity[] = [];
  private lastTick = 0;
  /** The lowest id whose spawn has not been due yet. */
  private nextId = 1;

  constructor(private readonly subject: Subject) {
    subject.client.onSpawn(Entity, (entity, reason) => this.spawned(entity, reason));
    subject.client.onDespawn(Entity, (entity, reason) => this.despawned(entity, reason));
  }

  frame(): void {
    const { history, view, counts, eventsLostAt, disagree } = this.subject;
    const tick = this.subject.shownTick;
    for (const entity of this.predicted) this.noteIfConfirmed(entity);
    for (let life; (life = history.lives.get(this.nextId)) && life.born <= tick; this.nextId++) {
      if (life.born <= eventsLostAt || !mustGetSpawn(this.nextId, view, history)) continue;
      const { entity, ownerId } = history.at(life.born).get(this.nextId)!;
      if (life.died <= view.sentTickFrom(life.born)) counts.add("seen: a life between two states");
      // A shot that prediction has destroyed already is confirmed unseen.
      if (entity instanceof Shot && ownerId === view.playerId) continue;
      if (!this.arrivedIds.has(this.nextId)) disagree(`${show(entity)} never came, and was spawned at ${life.born}`);
    }
    for (const entity of this.hidden.splice(0)) this.checkWasHidden(entity, tick);
    this.lastTick = tick;
  }

  private spawned(entity: Entity, reason: SpawnReason): void {
    this.subject.counts.add(`seen: onSpawn, ${reason}`);
    if (reason === "predicted") this.predicted.add(entity);
    else this.arrivedIds.add(entity.id);
  }

  private despawned(entity: Entity, reason: DespawnReason): void {
    const { history, counts, disagree } = this.subject;
    counts.add(`seen: onDespawn, ${reason}`);
    this.noteIfConfirmed(entity);
    this.predicted.delete(entity);
    if (reason === "hidden") this.hidden.push(entity);
    if (reason === "rejected" && history.lives.has(entity.id)) disagree(`${show(entity)} was rejected, and is real`);
    if (reason === "destroyed" && !(entity instanceof Shot) && history.lives.get(entity.id)!.died === Infinity) {
      disagree(`${show(entity)} left as destroyed, and lives`);
    }
  }

  private noteIfConfirmed(entity: Entity): void {
    if (!this.subject.history.lives.has(entity.id) || !this.predicted.delete(entity)) return;
    this.subject.counts.add("seen: a predicted spawn confirmed");
    this.arrivedIds.add(entity.id);
  }

  /** The client keeps the object of an entity that stays in view, also across a resync. */
  private checkWasHidden(entity: Entity, tick: number): void {
    const { history, view, eventsLostAt, disagree } = this.subject;
    const { born, died } = history.lives.get(entity.id)!;
    if (died <= eventsLostAt) return;
    const last = Math.min(tick, died);
    if (view.mustSeeThroughout(entity.id, Math.max(born, this.lastTick), last)) {
      disagree(`${show(entity)} left as hidden, and was in view all the time`);
    }
  }
}
