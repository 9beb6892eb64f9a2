/** Apart from `Replica`, so that a client whose schema has no syncable does not download it. */
import { type ClientPort, type ServerPort, replicationOf } from "./collection-port.js";
import { define, loadedTwice } from "./identity.js";
import type { Replica } from "./replica.js";
import { checkMarkers } from "./schema/check-markers.js";
import type { EntityType, SyncableInfo } from "./schema/protocol.js";
import { BINDING, Syncable, type SyncableBinding, bindingOf } from "./syncable.js";

/** What a side gives each collection of an entity. */
interface Ports<R extends Replica> {
  portFor(replica: R, index: number): ServerPort | ClientPort;
}

/** For each syncable of a schema, by the prototype that the game gave it, the prototype that sends its RPCs. */
const SENDERS = /* @__PURE__ */ new WeakMap<SyncableInfo, Map<object, object>>();

/** Joins a new entity's syncables to it and to its side. */
export function bindSyncables<R extends Replica>(replica: R, ports: Ports<R>): void {
  const { type } = replica.kind;
  const syncables: Syncable[] = [];
  replica.syncables = syncables;
  for (const [index, info] of type.syncables.entries()) {
    const holder = replica.holder(info.holder);
    const syncable = holder[info.name];
    if (!(syncable instanceof Syncable) || syncable[BINDING]) {
      const cause = syncable instanceof Syncable ? "" : ` If it is, ${loadedTwice("netgen")}`;
      throw new Error(`${type.name}.${info.name} must be initialized with a new syncable of its own.${cause}`);
    }
    syncables.push(syncable);
    const binding: SyncableBinding = { replica, index };
    Object.defineProperty(syncable, BINDING, { value: () => binding });
    // A replacement would be left out of replication without a word. This way the assignment throws.
    Object.defineProperty(holder, info.name, { writable: false });
    if (info.declared) Object.setPrototypeOf(syncable, senderFor(type, index, Object.getPrototypeOf(syncable)));
    replicationOf(syncable)?.attach(ports.portFor(replica, index));
  }
}

function senderFor(type: EntityType, index: number, prototype: object): object {
  const info = type.syncables[index]!;
  const senders = SENDERS.get(info) ?? SENDERS.set(info, new Map()).get(info)!;
  const known = senders.get(prototype);
  if (known) return known;
  checkMarkers(prototype.constructor, `${type.name}.${info.name}`, info.declared!);
  const sender = Object.create(prototype) as object;
  for (const [rpcIndex, rpc] of type.rpcs.entries()) {
    if (rpc.holder !== index) continue;
    define(sender, rpc.name, function (this: Syncable, ...args: unknown[]): void {
      const { replica } = bindingOf(this)!;
      replica.host.callRpc(replica, rpcIndex, args);
    });
  }
  senders.set(prototype, sender);
  return sender;
}
