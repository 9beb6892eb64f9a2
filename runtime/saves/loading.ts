import type { ServerReplica } from "../server/entities/server-replica.js";
import type { SavePort } from "../server/tools.js";
import { messageOf } from "../world/errors.js";
import type { HumanController } from "../world/controllers.js";
import { onceFieldsByType } from "../world/simulation/once-fields.js";
import { replicaOf } from "../world/replica.js";
import type { Entity } from "../world/entity.js";
import { type SyncTimer, restoreTimer } from "../world/sync-timer.js";
import { EntityWriter } from "./entity-writer.js";
import type { Place } from "./findings.js";
import type { JsonObject, Save, SavedEntity } from "./format.js";
import { type KeptWorld, keptWorldOf } from "./kept-entities.js";
import { LoadHooks } from "./load-hooks.js";
import { numbersOf } from "./object-numbers.js";
import { type ReadEntity, SaveReader } from "./read-save.js";
import { JsonComparison } from "./same-json.js";
import { SaveError } from "./save-error.js";
import { savedClassOf, savedSchemaOf } from "./schema.js";
import { escapeKey } from "./tags.js";

export type Loaded = readonly [ReadEntity, ServerReplica];

/** Brings the entities of one save into a world, in steps that `undo` can take back. */
export class Loading {
  readonly reader: SaveReader;
  /** By their ids in the save. Those that were destroyed before it are not here. */
  readonly replicas: Map<number, ServerReplica> = new Map();
  private readonly living: Loaded[] = [];
  private readonly loaded: Set<ServerReplica> = new Set();
  private readonly kept: KeptWorld;
  private hooks: LoadHooks | null = null;

  constructor(
    protected readonly tools: SavePort,
    /** It is linked. */
    private readonly save: Save,
    forget: readonly string[],
    idOf: (saved: SavedEntity) => number,
  ) {
    const { protocol, clock, settings } = tools;
    this.kept = keptWorldOf(tools);
    this.reader = new SaveReader(save, savedSchemaOf(protocol), forget, {
      world: this.kept,
      idOf,
      create: (index, id, saved, place) => this.create(index, id, saved, place).entity,
      isInWorld: (saved) => this.isInWorld(saved),
      setTimer: (timer, state) =>
        state ? restoreTimer(timer as SyncTimer, state, clock.tick, settings.tickRate) : (timer as SyncTimer).stop(),
    });
  }

  /** Makes the entities and gives them their values, outside the world. */
  read(): void {
    const { reader } = this;
    reader.read();
    this.throwRefusal();
    const onceFieldsOf = onceFieldsByType(this.tools.registry);
    for (const entity of reader.entities.values()) {
      const replica = replicaOf(entity.object as Entity) as ServerReplica;
      const { input } = replica.kind.type;
      // A save from inside a tick, or from before the field was `once`, may have it set. No tap would ever reset it.
      if (input?.once) onceFieldsOf(input).reset((entity.object as HumanController<object>).currentInput);
      if (replica.alive && !this.isInWorld(entity.saved)) this.living.push([entity, replica]);
    }
  }

  /** Puts them in the world and runs their hooks. Whatever those write, the save has the last word. */
  enter(ownerOf: (saved: SavedEntity) => number): void {
    const { tools, living } = this;
    const { lifecycle } = tools;
    for (const [{ saved, place }, replica] of living) {
      blame(place, "cannot enter the world", () => lifecycle.admit(replica, saved.isNew === true));
      Object.assign(replica, { spawnKey: saved.spawnKey ?? 0, spawnCount: saved.spawnCount ?? 0 });
      this.restoreOffspring(saved, replica);
    }
    this.relate(ownerOf);
    this.construct(living, new Map());
    this.relate(ownerOf);
    const { standIns } = this.hooks!;
    for (const standIn of standIns) for (const child of standIn.children) if (child.id !== 0) child.destroy();
    this.abandon(standIns);
  }

  has(replica: ServerReplica): boolean {
    return this.loaded.has(replica);
  }

  /** Once nothing can fail: hands what is kept to the world, for its saves. */
  commit(): void {
    const { reader, kept, save } = this;
    for (const entity of reader.kept.values()) if (!entity.parent && !entity.isDestroyed) kept.roots.push(entity);
    for (const [entity, relations] of reader.relations) (kept.relations ??= new WeakMap()).set(entity, relations);
    kept.learn([...(save.earlier ?? []), save.schema], savedSchemaOf(this.tools.protocol).hash);
  }

  /** Those whose `onConstructed` has begun get `onDestroy`, so that they can release what they have taken. */
  undo(spared: Iterable<ServerReplica> = []): void {
    const { hooks } = this;
    const started = [...(hooks?.constructed ?? [])].filter(({ alive }) => alive);
    for (const replica of started) if (replica.alive) this.tools.registry.announceDespawn(replica, "destroyed");
    const made = new Set([...this.replicas.values(), ...(hooks?.constructed ?? []), ...(hooks?.standIns ?? [])]);
    for (const replica of spared) made.delete(replica);
    for (const replica of made)
      for (const child of replica.children) if (!made.has(replicaOf(child) as ServerReplica)) child.parent = null;
    this.abandon(made);
  }

  /** Runs the hooks of `entities`, and of `others` that no save has. It then reads again what they have written over. */
  protected construct(entities: readonly Loaded[], others: ReadonlyMap<ServerReplica, string>): void {
    const { lifecycle, simulation } = this.tools;
    const before = this.writeFields(entities);
    const places = [...entities.map(([{ place }, replica]) => [replica, place.exact] as const), ...others];
    const hooks = (lifecycle.loader = this.hooks = new LoadHooks(this.tools, new Map(places)));
    const isNew = new Set(this.living.flatMap(([{ saved }, replica]) => (saved.isNew ? [replica] : [])));
    simulation.as(null, () => lifecycle.construct(null, () => hooks.run(isNew)));
    this.readAgain(this.changedSince(entities, before));
  }

  protected readAgain(changed: ReadonlyMap<ReadEntity, ReadonlySet<string>>): void {
    this.reader.readAgain(changed);
  }

  /** Whether `create` has given an entity that the world had before. */
  protected isInWorld(_saved: SavedEntity): boolean {
    return false;
  }

  protected throwRefusal(): void {
    const [refusal] = this.reader.findings.refused.values();
    if (refusal) throw refusal;
  }

  private writeFields(entities: readonly Loaded[]): JsonObject[] {
    const always = (): boolean => true;
    // This fills the world's table before the ticks start, which spares its first save the work.
    const numbers = this.save.netgen === "world" ? numbersOf(this.tools) : undefined;
    const writer = new EntityWriter(this.tools, always, always, numbers);
    return entities.map(([, replica]) => writer.fieldsOf(replica));
  }

  private changedSince(entities: readonly Loaded[], before: readonly JsonObject[]): Map<ReadEntity, Set<string>> {
    const [now, comparison] = [this.writeFields(entities), new JsonComparison()];
    const changed = new Map<ReadEntity, Set<string>>();
    for (const [index, [entity]] of entities.entries()) {
      const differs = (key: string): boolean => !comparison.isSame(before[index]![key], now[index]![key]);
      const names = entity.type.members.flatMap(({ name }) => (differs(escapeKey(name)) ? name : []));
      if (names.length > 0) changed.set(entity, new Set(names));
    }
    return changed;
  }

  private abandon(replicas: ReadonlySet<ServerReplica>): void {
    if (replicas.size === 0) return;
    this.tools.lifecycle.abandon(replicas);
    this.tools.rule.forget(replicas);
  }

  protected create(index: number, id: number, saved: SavedEntity, place: Place): ServerReplica {
    const { lifecycle, kinds, reporter, clock } = this.tools;
    const replica = blame(place, "threw in its constructor", () => lifecycle.create(kinds.all[index]!, id));
    if (!saved.destroyed) {
      this.replicas.set(saved.id, replica);
      this.loaded.add(replica);
      return replica;
    }
    replica.history.free();
    return Object.assign(replica, {
      alive: false,
      diedAt: Math.max(1, clock.tick),
      ownerId: saved.owner ?? 0,
      reporter,
    });
  }

  protected restoreOffspring({ offspring = {} }: SavedEntity, replica: ServerReplica): void {
    for (const [name, ids] of Object.entries(offspring)) {
      const type = this.reader.classes.get(name);
      const kind = this.tools.kinds.all.find((each) => savedClassOf(each.type) === type);
      if (!kind) continue;
      for (const id of ids) {
        const loaded = this.replicas.get(id);
        (replica.offspring ??= []).push({ kind, id: loaded?.kind === kind ? loaded.id : 0 });
      }
    }
  }

  /** Owners come last and one by one, because a parent and a controller hand theirs on. */
  private relate(ownerOf: (saved: SavedEntity) => number): void {
    const { relations, lifecycle, rule } = this.tools;
    const find = (id: number | undefined): ServerReplica | null =>
      this.replicas.get(id!)?.alive ? this.replicas.get(id!)! : null;
    const living = this.living.filter(([, { alive }]) => alive);
    // A hook may hang what the save leaves free on an entity from outside it, such as the root of a zone.
    for (const [{ saved }, replica] of living) {
      const { parent } = replica;
      if (parent && parent !== find(saved.parent) && (this.has(parent) || parent.id === 0 || saved.parent))
        relations.setParent(replica, null);
    }
    for (const [{ saved }, replica] of living) {
      if (saved.parent) relations.setParent(replica, find(saved.parent));
      if (replica.kind.isController && (saved.pawn || this.holdsSavedPawn(replica)))
        relations.possess(replica, find(saved.pawn));
      lifecycle.setAsleep(replica, saved.asleep === true);
      // A team means something only in its own world, so an entity that comes alone keeps what its hooks have set.
      if (this.save.netgen === "world") relations.teams.set(replica, saved.team ?? null);
      if (replica.kind.isChosen) rule.setEntityAudiences(replica, new Set(saved.audiences));
    }
    for (const [{ saved }, replica] of living)
      if (replica.ownerId !== ownerOf(saved)) relations.assignOwner(replica, ownerOf(saved));
  }

  private holdsSavedPawn({ entity }: ServerReplica): boolean {
    const { pawn } = entity as { pawn?: Entity | null };
    return !!pawn && savedClassOf(replicaOf(pawn).kind.type).isSaved;
  }
}

function blame<T>({ exact }: Place, problem: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new SaveError(exact, `${problem}: ${messageOf(cause)}`, { cause });
  }
}
