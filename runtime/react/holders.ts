/** What the hooks need to know of an entity or a syncable, which are the two things that hold fields. */
import type { Client } from "../client/client.js";
import { Entity } from "../world/entity.js";
import { prototypesOf } from "../world/identity.js";
import { type Replica, replicaOf } from "../world/replica.js";
import { type FieldInfo, ON_ENTITY, type SyncableInfo } from "../world/schema/protocol.js";
import { type Syncable, bindingOf } from "../world/syncable.js";

export class Holder {
  private constructor(
    private readonly replica: Replica,
    private readonly index: number,
  ) {}

  /** Throws unless `object` is in a client's world, or was. It may be a proxy. */
  static of(object: Entity | Syncable): Holder {
    const binding = object instanceof Entity ? { replica: replicaOf(object), index: ON_ENTITY } : bindingOf(object);
    if (!binding) {
      throw new Error(
        `netgen/react was given a ${object.constructor.name}, which is neither an entity nor a syncable in one of its ` +
          "@sync fields. To read a part of plain data, give useField the entity and its field, or use useWorld.",
      );
    }
    const replica = binding.replica as Replica;
    if (!replica.host.world.server) return new Holder(replica, binding.index);
    throw new Error(
      `netgen/react was given the server's ${replica.name}, and follows only clients. Use client.entity(id) to find ` +
        "a client's copy.",
    );
  }

  get object(): Record<string, unknown> {
    return this.replica.holder(this.index);
  }

  get entity(): Entity {
    return this.replica.entity;
  }

  get client(): Client {
    return this.replica.host.world as Client;
  }

  /** For a syncable. */
  get kind(): SyncableInfo["kind"] {
    return this.replica.kind.type.syncables[this.index]!.kind;
  }

  /** For a syncable: changes with the entity's field that holds it. */
  get version(): number {
    const { syncables } = this.replica.kind.type;
    let outermost = syncables[this.index]!;
    while (outermost.holder !== ON_ENTITY) outermost = syncables[outermost.holder]!;
    // A field's version stands still while a predicted destruction lasts, and that can be undone.
    return this.client.version(this.entity, outermost.name as never) * 2 + Number(this.entity.isDestroyed);
  }

  /** A function whose result changes whenever the member may have. Throws if nothing would tell of its changes. */
  versionFor(name: string): () => number {
    const { client, entity, object, index } = this;
    const { fields, syncables } = this.replica.kind.type;
    const isIt = (member: FieldInfo | SyncableInfo): boolean => member.holder === index && member.name === name;
    if (fields.some(isIt)) return () => client.version(entity);
    // A getter may read any entity, and a syncable's snapshot has a version of its own.
    const isGetter = prototypesOf(object).some((each) => Object.getOwnPropertyDescriptor(each, name)?.get);
    if (isGetter || syncables.some(isIt)) return () => client.version();
    const owner = index === ON_ENTITY ? this.replica.kind.type : syncables[index]!;
    throw new Error(
      `useField: ${owner.name}.${name} is neither a @sync field nor a getter. Mark it with @sync, or read it with ` +
        "useWorld and everyFrame.",
    );
  }
}
