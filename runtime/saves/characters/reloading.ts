import type { Offspring, ServerReplica } from "../../server/entities/server-replica.js";
import { pawnOf } from "../../server/entities/teams.js";
import type { SavePort } from "../../server/tools.js";
import { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { SavedMember, Shape } from "../../world/schema/saved-shapes.js";
import { Syncable } from "../../world/syncable.js";
import type { Place } from "../findings.js";
import type { EntitySave, SavedEntity } from "../format.js";
import { keptWorldOf } from "../kept-entities.js";
import { KEPT } from "../kept.js";
import { type Loaded, Loading } from "../loading.js";
import type { ReadEntity } from "../read-save.js";
import { savedClassOf } from "../schema.js";
import { resolve } from "../variants.js";
import { changedMembers, pairUp } from "./changes.js";
import { rememberReferences } from "./references.js";

/** A character that is still in the world, and the two saves with which it left and has come back. */
export interface Return {
  readonly family: readonly ServerReplica[];
  readonly sent: EntitySave;
  /** Its entities after their `onDestroy`, with the ids of `sent`. Null if that is not known. */
  readonly left: EntitySave | null;
  readonly back: EntitySave;
}

/**
 * Loads a character into the entities that it has already. Only what `onDestroy` or the other world has changed is
 * touched, and that must be: that world may have traded with the character, and stored its own half.
 */
export class Reloading extends Loading {
  private readonly pairs: Map<number, SavedEntity>;
  private readonly changed: Map<number, Set<string>> | null;
  /** By their ids in the save. */
  private readonly stayers: Map<number, ServerReplica> = new Map();
  private readonly family: ReadonlySet<ServerReplica>;
  private readonly keepers: ReadonlySet<ServerReplica>;
  /** Those of the family that the first save has. The others have `save: false`. */
  private readonly sentIds: ReadonlySet<number>;

  constructor({ family, sent, left, back }: Return, ...args: ConstructorParameters<typeof Loading>) {
    super(...args);
    this.pairs = pairUp(sent, back);
    this.changed = left && changedMembers(left, back, this.pairs);
    this.family = new Set(family);
    this.keepers = new Set(family.filter(({ entity }) => KEPT in entity));
    this.sentIds = new Set(sent.entities.map(({ id }) => id));
  }

  /** Clients have the family, so it stays until it is destroyed. It has had its `onDestroy` by then. */
  override undo(): void {
    for (const replica of this.family) if (replica.alive) this.tools.lifecycle.despawned.add(replica);
    super.undo(this.family);
  }

  /** The entities that have stayed get their relations and values, and then their hooks together with the new ones. */
  protected override construct(added: readonly Loaded[]): void {
    const stayers = [...this.stayers].map(([id, replica]): Loaded => [this.reader.entities.get(id)!, replica]);
    this.rearrange(stayers);
    this.destroyMissing();
    this.readChanges(stayers);
    this.readAudiences(stayers);
    for (const [{ saved }, replica] of stayers) {
      keptWorldOf(this.tools).relations?.delete(replica.entity);
      this.mergeOffspring(saved, replica);
    }
    const unsaved = [...this.family].filter(({ alive, id }) => alive && !this.sentIds.has(id));
    for (const replica of unsaved) replica.offspring &&= replica.offspring.filter(({ id }) => this.isAlive(id));
    for (const replica of this.family) replica.awaitsAnnouncement = true;
    const repairs = [
      ...stayers.map(([, replica]) => this.rememberReferences(replica, namesOf(replica))),
      ...[...this.family].map((replica) => rememberTies(this.tools, replica)),
    ];
    const restoreAccess = this.rememberAccess();
    super.construct(
      [...stayers, ...added].sort(([, a], [, b]) => a.id - b.id),
      new Map(unsaved.map((replica) => [replica, replica.name])),
    );
    for (const repair of repairs) repair();
    this.rearrange(stayers.filter(([, { alive }]) => alive));
    restoreAccess();
  }

  protected override readAgain(changed: ReadonlyMap<ReadEntity, ReadonlySet<string>>): void {
    for (const [{ object }, names] of changed) {
      const { members, types } = savedClassOf(replicaOf(object as Entity).kind.type);
      const read = members.filter(({ name }) => names.has(name));
      copyInstances(object, read, types);
    }
    super.readAgain(changed);
  }

  protected override create(index: number, id: number, saved: SavedEntity, place: Place): ServerReplica {
    const replica = this.tools.registry.byId.get(this.pairs.get(saved.id)?.id ?? 0);
    if (replica?.kind.index !== index || saved.destroyed) return super.create(index, id, saved, place);
    this.stayers.set(saved.id, replica);
    this.replicas.set(saved.id, replica);
    return replica;
  }

  protected override isInWorld({ id }: SavedEntity): boolean {
    return this.stayers.has(id);
  }

  /** A new parent hands its owner on, so the owners are put back afterwards. */
  private rearrange(stayers: readonly Loaded[]): void {
    const { relations, lifecycle } = this.tools;
    const owners = [...this.family].map((replica) => [replica, replica.ownerId] as const);
    const find = (id: number | undefined): ServerReplica | null =>
      this.replicas.get(id!)?.alive ? this.replicas.get(id!)! : null;
    const moved = stayers.filter(([{ saved }, { parent }]) => saved.parent && find(saved.parent) !== parent);
    for (const [, replica] of moved) relations.setParent(replica, null);
    for (const [{ saved }, replica] of moved) relations.setParent(replica, find(saved.parent));
    for (const [{ saved }, replica] of stayers) {
      lifecycle.setAsleep(replica, saved.asleep === true);
      if (saved.pawn || this.sentIds.has(pawnOf(replica)?.id ?? 0)) relations.possess(replica, find(saved.pawn));
    }
    for (const [replica, ownerId] of owners) if (replica.ownerId !== ownerId) relations.assignOwner(replica, ownerId);
  }

  private destroyMissing(): void {
    const staying = new Set(this.stayers.values());
    const missing = [...this.family].filter((replica) => this.sentIds.has(replica.id) && !staying.has(replica));
    for (const replica of missing) destroyAlone(this.tools, replica, this.family);
  }

  private readChanges(stayers: readonly Loaded[]): void {
    const changes = new Map<ReadEntity, ReadonlySet<string>>();
    const repairs = stayers.map(([read, replica]) => {
      // What is kept for an entity is collected anew, and from all its members.
      const known = this.keepers.has(replica) ? undefined : this.changed?.get(read.saved.id);
      changes.set(read, known ?? namesOf(replica));
      return this.rememberReferences(replica, changes.get(read)!);
    });
    this.readAgain(changes);
    this.throwRefusal();
    for (const repair of repairs) repair();
  }

  private readAudiences(stayers: readonly Loaded[]): void {
    for (const [{ saved }, replica] of stayers) {
      if (
        replica.kind.isChosen &&
        JSON.stringify(saved.audiences) !== JSON.stringify(this.pairs.get(saved.id)!.audiences)
      )
        this.tools.rule.setEntityAudiences(replica, new Set(saved.audiences));
    }
  }

  /** The hooks give each entity the owner, team and audiences of a new one, which would show its secrets to others. */
  private rememberAccess(): () => void {
    const { relations, rule } = this.tools;
    const repairs = [...this.family].map((replica) => {
      const [ownerId, team] = [replica.ownerId, relations.teams.givenTo(replica)];
      const audiences = replica.kind.isChosen && new Set(rule.entityAudiences.namesOf(replica));
      return (): void => {
        if (!replica.alive) return;
        if (replica.ownerId !== ownerId && (ownerId === 0 || this.tools.sessions.byId.has(ownerId)))
          relations.assignOwner(replica, ownerId);
        relations.teams.set(replica, team);
        if (audiences) rule.setEntityAudiences(replica, audiences);
      };
    });
    return () => repairs.forEach((repair) => repair());
  }

  private rememberReferences(replica: ServerReplica, names: ReadonlySet<string>): () => void {
    return rememberReferences(replica.entity, names, (entity) => {
      const other = replicaOf(entity) as ServerReplica;
      return other.alive && !(this.family.has(other) && this.sentIds.has(other.id));
    });
  }

  /** The save lacks what is not saved, and has no id for what is outside the character. A hook gets those again too. */
  private mergeOffspring(saved: SavedEntity, replica: ServerReplica): void {
    const own = (replica.offspring ?? []).filter(({ id }) => this.isAlive(id) && !this.sentIds.has(id));
    const merged = (replica.offspring = [] as Offspring[]);
    this.restoreOffspring(saved, replica);
    for (const entry of own) {
      const index = merged.findIndex(({ kind, id }) => kind === entry.kind && id === 0);
      merged[index < 0 ? merged.length : index] = entry;
    }
  }

  private isAlive(id: number): boolean {
    return this.tools.registry.byId.has(id);
  }
}

function namesOf({ kind }: ServerReplica): Set<string> {
  return new Set(savedClassOf(kind.type).members.map(({ name }) => name));
}

/** A hook gets a stand-in for what it has spawned outside the character. The result puts the real one in its places. */
function rememberTies({ relations }: SavePort, replica: ServerReplica): () => void {
  const { entity, parent, controller } = replica;
  const held = Object.entries(entity).filter(([, value]) => value instanceof Entity);
  return () => {
    if (!replica.alive) return;
    if (replica.parent?.id === 0) relations.setParent(replica, parent?.alive ? parent : null);
    if (replica.controller?.id === 0 && controller?.alive) relations.possess(controller as ServerReplica, replica);
    for (const [name, real] of held) {
      const now: unknown = Reflect.get(entity, name);
      if (now instanceof Entity && now.id === 0) Reflect.set(entity, name, real);
    }
  };
}

/** Destroys a part of a character, and leaves the passengers that it carries. */
export function destroyAlone({ relations }: SavePort, root: ServerReplica, family: ReadonlySet<ServerReplica>): void {
  const passengers: ServerReplica[] = [];
  root.walk((each) => void (!family.has(each) && family.has(each.parent!) && passengers.push(each)));
  for (const passenger of passengers) relations.setParent(passenger, null);
  root.entity.destroy();
}

/** A load writes into the instance that a member has. By now that may be one that others share, such as a constant. */
function copyInstances(
  holder: object,
  members: readonly Pick<SavedMember, "name" | "shape">[],
  types: readonly Shape[],
): void {
  for (const { name, shape } of members) {
    const [value, type] = [Reflect.get(holder, name) as object | undefined, resolve(shape, types) as Shape];
    if (!value || (type.kind !== "object" && type.kind !== "tuple")) continue;
    const blank: object = Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value) as object | null);
    const copy = value instanceof Syncable ? value : Object.assign(blank, value);
    if (copy !== value) Reflect.set(holder, name, copy);
    const inner = type.kind === "object" ? type.members : type.items.map((item, i) => ({ name: `${i}`, shape: item }));
    copyInstances(copy, inner, types);
  }
}
