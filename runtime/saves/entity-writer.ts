import type { ServerReplica } from "../server/entities/server-replica.js";
import { pawnOf } from "../server/entities/teams.js";
import type { SavePort } from "../server/tools.js";
import type { HumanController } from "../world/controllers.js";
import type { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { Kind } from "../world/schema/kinds.js";
import type { Shape } from "../world/schema/saved-shapes.js";
import { type Json, type JsonObject, SAVE_FORMAT, type SaveHead, type SavedEntity } from "./format.js";
import { type KeptClass, KeptEntity, type KeptRelations, type KeptWorld, keptWorldOf } from "./kept-entities.js";
import { type LiveValue, freeName } from "./kept.js";
import { ObjectNumbers } from "./object-numbers.js";
import { excerpt } from "./save-error.js";
import { type GraphPorts, SaveGraph } from "./save-graph.js";
import { savedClassOf, savedSchemaOf, wordsOf } from "./schema.js";
import { UntypedWriter } from "./untyped.js";
import { ValueWriter } from "./value-writer.js";

interface ClassWriter {
  readonly kind: Kind;
  readonly fields: (entity: object) => JsonObject;
  readonly input: ((input: object) => JsonObject) | null;
}

/** Whether a world's save holds an entity, as far as its class and its parents say. */
export function isSaved(replica: ServerReplica): boolean {
  for (let each: ServerReplica | null = replica; each; each = each.parent)
    if (!savedClassOf(each.kind.type).isSaved) return false;
  return true;
}

/** Writes the entities of one save. */
export class EntityWriter implements GraphPorts {
  readonly graph: SaveGraph;
  readonly untyped: UntypedWriter;
  readonly kept: KeptWorld;
  private readonly writers: (ClassWriter | undefined)[] = [];
  private readonly valueWriters: Map<readonly Shape[], ValueWriter> = new Map();
  /** By their names in this save: the kept classes that it holds, each with its former names. */
  private readonly keptClasses: Map<string, string[]> = new Map();
  private readonly awaitingLateHook: ReadonlySet<ServerReplica>;

  constructor(
    private readonly tools: SavePort,
    /** Whether the save holds an entity of this world that a value refers to. */
    private readonly holds: (replica: ServerReplica) => boolean,
    private readonly holdsKept: (entity: KeptEntity) => boolean,
    numbers: ObjectNumbers = new ObjectNumbers(),
  ) {
    this.graph = new SaveGraph(this, numbers);
    this.untyped = new UntypedWriter([], this.graph);
    this.kept = keptWorldOf(tools);
    this.awaitingLateHook = new Set(tools.lifecycle.constructed);
  }

  refer(entity: object): number {
    if (entity instanceof KeptEntity) return entity.world === this.kept && this.holdsKept(entity) ? entity.id : 0;
    const replica = replicaOf(entity as Entity) as ServerReplica;
    return replica.reporter === this.tools.reporter && this.holds(replica) ? replica.id : 0;
  }

  /** 0 for one that is destroyed, too. */
  referToLiving(entity: Entity | KeptEntity | null): number {
    return entity && !entity.isDestroyed ? this.refer(entity) : 0;
  }

  misfit(place: string, value: unknown): void {
    const what = value === undefined || typeof value === "function" ? typeof value : excerpt(value);
    this.tools.reporter.warn(
      `${place} unsaved`,
      `${place} is ${what}, which does not fit its type, so it was not saved.`,
    );
  }

  writeLive({ value, shape, types }: LiveValue): Json {
    if (!shape) return this.untyped.contentsOf(value);
    return this.valuesOf(types).compile(shape, "An object that a kept value holds")(value) ?? null;
  }

  /** All that holds in any world. */
  write(replica: ServerReplica): SavedEntity {
    const { entity, kind, id, parent } = replica;
    const out: SavedEntity = { class: kind.type.name, id, fields: this.fieldsOf(replica) };
    if (!replica.alive || replica.isAway) return Object.assign(out, { destroyed: true });
    if (parent && !parent.isAway && this.holds(parent)) out.parent = parent.id;
    if (replica.asleep) out.asleep = true;
    const pawn = pawnOf(replica);
    if (pawn && this.refer(pawn.entity) > 0) out.pawn = pawn.id;
    if (replica.kind.isChosen) out.audiences = [...this.tools.rule.entityAudiences.namesOf(replica)];
    if (replica.offspring) this.addOffspring(replica, out);
    if (this.awaitingLateHook.size > 0 && this.awaitingLateHook.has(replica)) out.isNew = true;
    const relations = this.kept.relations?.get(entity);
    if (relations) this.addKept(relations, out);
    return out;
  }

  writeKept(entity: KeptEntity): SavedEntity {
    const { id, type, state, parent } = entity;
    const out: SavedEntity = {
      class: this.nameOf(type),
      id,
      fields: this.graph.writeKept(entity.fields) as JsonObject,
    };
    if (entity.isDestroyed) return Object.assign(out, { destroyed: true });
    if (parent) out.parent = parent.id;
    if (state.asleep) out.asleep = true;
    if (state.isNew) out.isNew = true;
    if (state.mark !== undefined) Object.assign(out, { mark: state.mark });
    this.addKept(entity, out);
    return out;
  }

  fieldsOf({ kind, entity }: ServerReplica): JsonObject {
    return this.writerOf(kind).fields(entity);
  }

  inputOf({ kind, entity }: ServerReplica): JsonObject | undefined {
    return this.writerOf(kind).input?.((entity as HumanController<object>).currentInput);
  }

  /** Puts the head before `body`, which has all the values that were written. */
  finish<Body extends object>(body: Body): SaveHead & Body {
    const { classes, hash } = savedSchemaOf(this.tools.protocol);
    const saved = classes.filter((type) => type.isSaved);
    const renames = [...saved.map(({ name, was }): [string, string[]] => [name, [...was]]), ...this.keptClasses];
    const was = renames.filter(([, names]) => names.length > 0);
    const words = [
      ...new Set(this.writers.flatMap((writer) => (writer ? wordsOf(savedClassOf(writer.kind.type)) : []))),
    ];
    const tables = {
      earlier: [...this.kept.earlier],
      words,
      objects: this.graph.finish(body),
      names: this.graph.names,
    };
    return {
      format: SAVE_FORMAT,
      schema: hash,
      classes: {
        known: saved.map(({ name }) => name),
        ...(was.length > 0 && { was: Object.fromEntries(was) }),
        ...(this.keptClasses.size > 0 && { kept: [...this.keptClasses.keys()] }),
      },
      ...Object.fromEntries(Object.entries(tables).filter(([, table]) => table.length > 0)),
      ...body,
    };
  }

  private nameOf({ name, was, isPresent }: KeptClass): string {
    if (isPresent) return name;
    const { classes } = savedSchemaOf(this.tools.protocol);
    const free = freeName(name, (each) => classes.some((type) => type.isSaved && type.name === each));
    if (!this.keptClasses.has(free)) this.keptClasses.set(free, free === name ? [...was] : [name, ...was]);
    return free;
  }

  /** What the game has set since the load comes first. */
  private addKept({ pawn, offspring, audiences }: KeptRelations, out: SavedEntity): void {
    const isTaken = !!pawn && !(pawn instanceof KeptEntity) && replicaOf(pawn).controller !== null;
    if (!isTaken && this.referToLiving(pawn) > 0) out.pawn ??= pawn!.id;
    if (audiences) out.audiences ??= [...audiences];
    for (const { class: type, targets } of offspring) {
      out.offspring = { ...out.offspring, [this.nameOf(type)]: targets.map((target) => this.referToLiving(target)) };
    }
  }

  /** Those that are left out for `save: false` are not listed, so that a load spawns them again. */
  private addOffspring({ offspring }: ServerReplica, out: SavedEntity): void {
    const byClass = new Map<string, number[]>();
    for (const { kind, id } of offspring!) {
      const living = this.tools.registry.byId.get(id);
      if (living ? !isSaved(living) : !savedClassOf(kind.type).isSaved) continue;
      if (!byClass.has(kind.type.name)) byClass.set(kind.type.name, []);
      byClass.get(kind.type.name)!.push(living && !living.isAway && this.holds(living) ? id : 0);
    }
    if (byClass.size > 0) out.offspring = Object.fromEntries(byClass);
  }

  private valuesOf(types: readonly Shape[]): ValueWriter {
    return this.valueWriters.get(types) ?? this.valueWriters.set(types, new ValueWriter(types, this.graph)).get(types)!;
  }

  private writerOf(kind: Kind): ClassWriter {
    const known = this.writers[kind.index];
    if (known) return known;
    const { name, members, types, input } = savedClassOf(kind.type);
    const values = this.valuesOf(types);
    return (this.writers[kind.index] = {
      kind,
      fields: values.members(members, name),
      input: input && values.members(input.members, `${name}.currentInput`),
    });
  }
}
