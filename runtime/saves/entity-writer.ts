import type { ServerReplica } from "../server/entities/server-replica.js";
import type { ServerTools } from "../server/tools.js";
import type { Controller, HumanController } from "../world/controllers.js";
import type { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { Kind } from "../world/schema/kinds.js";
import type { JsonObject, SavedEntity } from "./format.js";
import { excerpt } from "./save-error.js";
import { ValueWriter, type WriterPorts } from "./value-writer.js";

interface ClassWriter {
  readonly fields: (entity: object) => JsonObject;
  readonly input: ((input: object) => JsonObject) | null;
}

/** Whether a world's save holds an entity, as far as its class and its parents say. */
export function isSaved(replica: ServerReplica): boolean {
  for (let each: ServerReplica | null = replica; each; each = each.parent)
    if (!each.kind.type.saved!.isSaved) return false;
  return true;
}

/** Writes the entities of one save. */
export class EntityWriter implements WriterPorts {
  private readonly writers: ClassWriter[] = [];
  private readonly awaitingLateHook: ReadonlySet<ServerReplica>;

  constructor(
    private readonly tools: ServerTools,
    /** Whether the save holds an entity of this world that a value refers to. */
    private readonly holds: (replica: ServerReplica) => boolean,
  ) {
    this.awaitingLateHook = new Set(tools.lifecycle.constructed);
  }

  refer(entity: Entity): number {
    const replica = replicaOf(entity) as ServerReplica;
    return replica.reporter === this.tools.reporter && this.holds(replica) ? replica.id : 0;
  }

  misfit(place: string, value: unknown, problem?: string): void {
    const what = value === undefined || typeof value === "function" ? typeof value : excerpt(value);
    this.tools.reporter.warn(
      `${place} unsaved`,
      `${place} ${problem ?? `is ${what}, which does not fit its type`}, so it was not saved.`,
    );
  }

  /** All that holds in any world. */
  write(replica: ServerReplica): SavedEntity {
    const { entity, kind, id, parent } = replica;
    const out: SavedEntity = { class: kind.type.name, id, fields: this.fieldsOf(replica) };
    if (!replica.alive) return Object.assign(out, { destroyed: true });
    if (parent && this.holds(parent)) out.parent = parent.id;
    if (replica.asleep) out.asleep = true;
    if (kind.isController) {
      const { pawn } = entity as Controller;
      if (pawn && this.refer(pawn) > 0) out.pawn = pawn.id;
    }
    if (replica.kind.isChosen) out.audiences = [...this.tools.rule.entityAudiences.namesOf(replica)];
    if (replica.offspring) this.addOffspring(replica, out);
    if (this.awaitingLateHook.size > 0 && this.awaitingLateHook.has(replica)) out.isNew = true;
    return out;
  }

  fieldsOf({ kind, entity }: ServerReplica): JsonObject {
    return this.writerOf(kind).fields(entity);
  }

  inputOf({ kind, entity }: ServerReplica): JsonObject | undefined {
    return this.writerOf(kind).input?.((entity as HumanController<object>).currentInput);
  }

  /** Those that are left out for `save: false` are not listed, so that a load spawns them again. */
  private addOffspring({ offspring }: ServerReplica, out: SavedEntity): void {
    const byClass = new Map<string, number[]>();
    for (const { kind, id } of offspring!) {
      const living = this.tools.registry.byId.get(id);
      if (living ? !isSaved(living) : !kind.type.saved!.isSaved) continue;
      if (!byClass.has(kind.type.name)) byClass.set(kind.type.name, []);
      byClass.get(kind.type.name)!.push(living && this.holds(living) ? id : 0);
    }
    if (byClass.size > 0) out.offspring = Object.fromEntries(byClass);
  }

  private writerOf({ index, type }: Kind): ClassWriter {
    if (this.writers[index]) return this.writers[index];
    const { name, members, types, input } = type.saved!;
    const values = new ValueWriter(types, this);
    const fields = values.members(members, name);
    return (this.writers[index] = { fields, input: input && values.members(input.members, `${name}.currentInput`) });
  }
}
