import { type ConcreteClass, type Entity, handleOf } from "../entity.js";
import { define } from "../identity.js";
import { Kind } from "./kinds.js";
import { type EntityType, ON_ENTITY } from "./protocol.js";

/** For a world whose schema has RPCs or requests. A call of one goes to the entity's host, and not to its body. */
export class SendingKind extends Kind {
  constructor(...args: ConstructorParameters<typeof Kind>) {
    super(...args);
    this.construct = withSenders(this.type, this.construct);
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
      const replica = handleOf(this);
      replica.host.callRpc(replica, index, args);
    });
  }
  for (const [index, request] of type.requests.entries()) {
    define(sender.prototype, request.name, function (this: Entity, ...args: unknown[]): unknown {
      const replica = handleOf(this);
      return replica.host.callRequest(replica, index, args);
    });
  }
  return sender;
}
