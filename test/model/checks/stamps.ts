import { Entity } from "netgen";
import { kindOf, readValues } from "../rules/schema.js";
import { type Value, show, stampsIn } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/**
 * No callback sees an entity or a stamp that the player was never allowed. This finds what is gone again by the end of
 * the frame, such as the spawn of something that lived and died between two states.
 */
export class StampCheck implements Check {
  private readonly allowed = new Set<number>();

  constructor(private readonly subject: Subject) {
    subject.client.onSpawn(Entity, (entity) => this.inspect(entity));
    subject.client.onDespawn(Entity, (entity) => this.inspect(entity));
  }

  inspect(entity: Entity): void {
    const { history, view, disagree } = this.subject;
    const life = history.lives.get(entity.id);
    if (!life) return;
    let tick = life.born;
    while (tick < history.openTick && !view.maySee(entity.id, tick)) tick++;
    if (tick === history.openTick) return disagree(`${show(entity)} came, and was never in view`);
    readValues(entity, kindOf(entity)).forEach((value, index) => this.inspectValue(entity, index, value));
  }

  inspectValue(entity: Entity, index: number, value: Value): void {
    const { counts, disagree } = this.subject;
    for (const stamp of stampsIn(value)) {
      if (this.allowed.has(stamp)) continue;
      counts.add("checked: stamps");
      if (this.wasAllowed(entity, index, stamp)) this.allowed.add(stamp);
      else disagree(`${show(entity)}.${kindOf(entity).members[index]!.name} had ${stamp}, which was never allowed`);
    }
  }

  private wasAllowed(entity: Entity, index: number, stamp: number): boolean {
    const { history, view } = this.subject;
    const member = kindOf(entity).members[index]!;
    const written = history.stampTicks.get(stamp) ?? Infinity;
    // An edit is sent even if another undoes it in the same tick.
    if (member.shape !== "field" && view.maySee(entity.id, written, member)) return true;
    for (let tick = written; tick < history.openTick; tick++) {
      const value = history.at(tick).get(entity.id)?.values[index] ?? null;
      if (!stampsIn(value).includes(stamp)) return false;
      if (view.maySee(entity.id, tick, member)) return true;
    }
    return false;
  }
}
