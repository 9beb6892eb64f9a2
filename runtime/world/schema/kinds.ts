import { OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import { ExactRows } from "../../wire/values/exact-rows.js";
import { Controller, Pawn } from "../controllers.js";
import { Entity, replicaOf } from "../entity.js";
import { type Syncable, bindingOf } from "../syncable.js";
import { checkMarkers } from "./check-markers.js";
import { type EntityOptions, ownMarks } from "./markers.js";
import { type EntityType, ON_ENTITY, type Protocol } from "./protocol.js";

/** An entity class that can be spawned. */
export type ConcreteClass<E extends Entity = Entity> = new () => E;

const EVERYONE = OWNER | TEAMMATE | STRANGER;

/** A generated entity type as one world uses it. */
export class Kind {
  /** The game's class, or a subclass of it that sends its RPCs and requests. */
  readonly construct: ConcreteClass;
  readonly updateable: boolean;
  readonly isController: boolean;
  /** Whether a teammate of the owner sees anything that a stranger does not. */
  readonly usesTeams: boolean;
  /** Whether some field is hidden from some player who has the entity. */
  readonly hasHiddenFields: boolean;
  /** Whether it has anything to send when a player gets it after its spawn. */
  readonly answersSyncRequests: boolean;
  readonly priority: number;
  readonly exactRows: ExactRows;
  /** For each syncable, by the prototype that the game gave it, the prototype that sends its RPCs. */
  private readonly senders: Map<object, object>[];

  constructor(
    readonly type: EntityType,
    readonly index: number,
    gameClass: ConcreteClass,
  ) {
    const prototype = gameClass.prototype as Entity;
    const ownPrototype = type.class.prototype as Entity;
    this.isController = prototype instanceof Controller;
    const overrides = [prototype, ownPrototype].some((each) => each.update !== Entity.prototype.update);
    this.updateable = type.updateable ?? (this.isController || prototype instanceof Pawn || overrides);
    const audiences = [...type.fields, ...type.syncables].map((member) => member.audience);
    const roles = [type.roles, ...audiences.map((audience) => audience.roles)];
    this.usesTeams = roles.some((each) => Boolean(each & TEAMMATE) !== Boolean(each & STRANGER));
    this.hasHiddenFields = type.fields.some(({ audience }) => audience.roles !== EVERYONE || audience.groups.length);
    this.answersSyncRequests =
      type.syncables.length > 0 || prototype.onSyncRequested !== Entity.prototype.onSyncRequested;
    this.priority = (type.declared.options as EntityOptions).priority ?? 1;
    this.exactRows = new ExactRows((type.exact?.count ?? 0) + 1);
    this.construct = withSenders(type, gameClass);
    this.senders = type.syncables.map(() => new Map());
  }

  /** Makes a syncable's RPCs send. */
  prepareSyncable(syncable: Syncable, index: number): void {
    const { name, declared } = this.type.syncables[index]!;
    if (!declared) return;
    const prototype = Object.getPrototypeOf(syncable) as object;
    let sender = this.senders[index]!.get(prototype);
    if (!sender) {
      checkMarkers(prototype.constructor, `${this.type.name}.${name}`, declared);
      sender = Object.create(prototype) as object;
      for (const [rpcIndex, rpc] of this.type.rpcs.entries()) {
        if (rpc.holder !== index) continue;
        define(sender, rpc.name, function (this: Syncable, ...args: unknown[]): void {
          const { replica } = bindingOf(this)!;
          replica.host.callRpc(replica, rpcIndex, args);
        });
      }
      this.senders[index]!.set(prototype, sender);
    }
    Object.setPrototypeOf(syncable, sender);
  }
}

/** Below the most derived class, an unmarked override is still sent, and a `super` call is not sent again. */
function withSenders(type: EntityType, gameClass: ConcreteClass): ConcreteClass {
  if (type.requests.length === 0 && !type.rpcs.some((rpc) => rpc.holder === ON_ENTITY)) return gameClass;
  const sender = class extends gameClass {};
  define(sender, "name", gameClass.name);
  define(sender.prototype, "constructor", gameClass);
  for (const [index, rpc] of type.rpcs.entries()) {
    if (rpc.holder !== ON_ENTITY) continue;
    define(sender.prototype, rpc.name, function (this: Entity, ...args: unknown[]): void {
      const replica = replicaOf(this);
      replica.host.callRpc(replica, index, args);
    });
  }
  for (const [index, request] of type.requests.entries()) {
    define(sender.prototype, request.name, function (this: Entity, ...args: unknown[]): unknown {
      const replica = replicaOf(this);
      return replica.host.callRequest(replica, index, args);
    });
  }
  return sender;
}

function define(target: object, name: string, value: unknown): void {
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

/** A protocol's entity types, checked against their classes, with this side's replacements in place. */
export class Kinds {
  readonly all: readonly Kind[];
  private readonly byClass: Map<object, Kind> = new Map();

  constructor(protocol: Protocol, replacements: readonly ConcreteClass[]) {
    for (const type of [...protocol.entities, ...protocol.structs]) checkMarkers(type.class, type.name, type.declared);
    const replaced = new Map<object, ConcreteClass>();
    for (const replacement of replacements) {
      const original = replacedClass(protocol, replacement);
      const rival = replaced.get(original);
      if (rival) throw new Error(`classes: ${rival.name} and ${replacement.name} replace the same class.`);
      replaced.set(original, replacement);
    }
    this.all = protocol.entities.map((type, index) => {
      const gameClass = replaced.get(type.class) ?? (type.class as ConcreteClass);
      const kind = new Kind(type, index, gameClass);
      this.byClass.set(type.class, kind).set(gameClass, kind);
      return kind;
    });
  }

  of(gameClass: ConcreteClass): Kind {
    const kind = this.byClass.get(gameClass);
    if (kind) return kind;
    throw new Error(
      `${gameClass.name} is not an entity of this schema. Mark it with @entity() and run \`npx netgen codegen\`, ` +
        "or list it in `classes` if it replaces one.",
    );
  }
}

function replacedClass(protocol: Protocol, replacement: ConcreteClass): object {
  for (let type: object | null = replacement; type; type = Object.getPrototypeOf(type) as object | null) {
    if (protocol.entities.some((entity) => entity.class === type)) return type;
    if (ownMarks(type)) throw new Error(`classes: ${replacement.name} adds markers. Move them to the schema's class.`);
  }
  throw new Error(`classes: ${replacement.name} does not extend an entity class of this schema.`);
}
