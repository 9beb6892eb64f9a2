import { Entity } from "netgen";
import { SHOT_LIFE_TICKS, Shot, Thing } from "../../fixtures/games/schema/index.js";
import type { Snapshot } from "../rules/history.js";
import { GROUPS, kindOf, readValues } from "../rules/schema.js";
import { type Value, isSame, show } from "../rules/values.js";
import { type Sight, shows } from "../rules/visibility.js";
import type { Check, Subject } from "./check.js";

/**
 * A client holds exactly what its player may see at `client.serverTick`, with each tick applied whole.
 *
 * The manual allows two departures: under a budget an entity's fields may be those of one earlier tick, and a client
 * predicts what it owns or shares.
 */
export class StateCheck implements Check {
  /** The tick whose fields each entity showed last. It never goes back. */
  private readonly fieldTicks = new WeakMap<Entity, number>();
  private lastTick = 0;
  private departure: string | null = null;

  constructor(private readonly subject: Subject) {}

  frame(): void {
    const { client, counts, disagree } = this.subject;
    const tick = this.subject.shownTick;
    if (tick < this.lastTick) disagree(`the picture went back from ${this.lastTick}`);
    this.lastTick = tick;
    this.departure = null;
    this.checkNoneIsMissing(tick);
    const entities = client.entities(Entity);
    for (const entity of entities) this.checkEntity(entity, tick);
    counts.add("checked: entities", entities.length);
  }

  unfinished(): string | null {
    return this.departure;
  }

  private checkNoneIsMissing(tick: number): void {
    const { client, history, view, counts, disagree } = this.subject;
    for (const [id, { entity }] of history.at(tick)) {
      if (client.entity(id)) continue;
      const { born, died } = history.lives.get(id)!;
      const { hiddenBy, isCertain, role } = view.sight(id, tick)!;
      if (hiddenBy) counts.add(`seen: hidden by ${hiddenBy}`);
      if (!isCertain || died <= tick) continue;
      const mayBePredictedDead = entity instanceof Shot && role === "owner" && client.tick >= born + SHOT_LIFE_TICKS;
      if (!mayBePredictedDead) disagree(`${show(entity)} is missing`);
    }
  }

  private checkEntity(entity: Entity, tick: number): void {
    const { history, view, counts, disagree } = this.subject;
    const life = history.lives.get(entity.id);
    if (!life) {
      this.departure = `${show(entity)} is neither confirmed nor rejected`;
      if (!(entity instanceof Shot && entity.isMine)) disagree(`${show(entity)} never was on the server`);
      return;
    }
    if (life.died <= tick) return disagree(`${show(entity)} is still there, and was destroyed at ${life.died}`);
    if (life.born > tick) return disagree(`${show(entity)} is there before the fields of its tick, ${life.born}`);

    const sight = view.sight(entity.id, tick)!;
    if (sight.hiddenBy) return disagree(`${show(entity)} is there, though ${sight.hiddenBy} hides it`);
    if (sight.zone === "margin")
      counts.add(sight.isCertain ? "seen: kept by the margin" : "seen: left open, in the margin");
    const values = readValues(entity, kindOf(entity));
    const fault =
      this.findRelationFault(entity, tick) ??
      this.compare(entity, values, tick, sight, "events") ??
      this.findFieldFault(entity, values, sight, tick);
    if (fault) disagree(fault);
  }

  private findRelationFault(entity: Entity, tick: number): string | null {
    const { client, history, view } = this.subject;
    const { ownerId, parent } = history.at(tick).get(entity.id)!;
    const sight = view.sight(entity.id, tick)!;
    if (entity.ownerId !== ownerId || entity.isMine !== (ownerId === view.playerId)) {
      return `${show(entity)} has owner ${entity.ownerId} and isMine ${entity.isMine}, and its owner is ${ownerId}`;
    }
    if (!isSame(entity.parent, parent, this.resolve)) {
      return `${show(entity)} has parent ${show(entity.parent)}, not ${show(parent)}`;
    }
    if (entity.parent?.children.includes(entity) === false || entity.children.some((each) => each.parent !== entity)) {
      return `${show(entity)} has a parent or a child that does not name it`;
    }
    if (!(entity instanceof Thing)) return null;
    const group = GROUPS.find((group) => client.isSyncGroupOn(entity, group) !== shows(sight, { group }));
    return group ? `${show(entity)} has the wrong isSyncGroupOn for ${group}` : null;
  }

  private findFieldFault(entity: Entity, values: Value[], sight: Sight, tick: number): string | null {
    const { view, counts } = this.subject;
    const fault = this.compare(entity, values, tick, sight, "states");
    if (!fault) {
      if (!view.budgetTicks.has(tick)) this.fieldTicks.set(entity, tick);
      return null;
    }
    if (!view.budgetTicks.has(tick) || sight.role === "owner" || kindOf(entity).isShared) return fault;
    for (let earlier = this.fieldTicks.get(entity) ?? view.firstTick; earlier < tick; earlier++) {
      if (!view.maySee(entity.id, earlier) || this.compare(entity, values, earlier, sight, "states")) continue;
      counts.add("seen: an entity that waits for the budget");
      this.fieldTicks.set(entity, earlier);
      this.departure = `${fault}, and still waits for the budget`;
      return null;
    }
    return `${fault}, and no earlier tick has all of its fields`;
  }

  /** The first member that differs from a tick, as text, among those that arrive in one way. */
  private compare(entity: Entity, values: Value[], tick: number, sight: Sight, by: "states" | "events"): string | null {
    const snapshot = this.subject.history.at(tick).get(entity.id)!;
    const { members } = snapshot.kind;
    for (let index = 0; index < members.length; index++) {
      const member = members[index]!;
      if ((member.shape === "field") !== (by === "states")) continue;
      const expected = expectedValue(snapshot, index, sight, this.resolve);
      if (isSame(values[index]!, expected, this.resolve)) continue;
      if (tick < this.subject.shownTick && this.isMaskedAt(tick, values[index]!, snapshot, index, sight)) continue;
      const why = shows(sight, member) ? "" : `, as it is hidden from the ${sight.role}`;
      const fault = `${show(entity)}.${member.name} is ${show(values[index]!)}, not ${show(expected)}${why}`;
      if (!member.isPredicted || !(entity.isMine || snapshot.kind.isShared)) return fault;
      this.departure = `${fault}, and is still predicted`;
    }
    return null;
  }

  /** Fields that wait for the budget still lack the entities that were hidden at their tick. */
  private isMaskedAt(tick: number, value: Value, snapshot: Snapshot, index: number, sight: Sight): boolean {
    const resolve = (entity: Entity) => (this.subject.view.isSecret(entity.id, tick) ? null : this.resolve(entity));
    return isSame(value, expectedValue(snapshot, index, sight, resolve), resolve);
  }

  private readonly resolve = ({ id }: Entity): Entity | null => this.subject.client.entity(id);
}

/** What a player with this sight reads in a member. */
export function expectedValue(
  { kind, values }: Snapshot,
  index: number,
  sight: Sight,
  resolve: (entity: Entity) => Entity | null,
): Value {
  const member = kind.members[index]!;
  if (!shows(sight, member)) return member.blank;
  if (!member.hasEntityKeys) return values[index]!;
  return (values[index] as Value[]).filter((entry) => resolve(Array.isArray(entry) ? entry[0] : entry));
}
