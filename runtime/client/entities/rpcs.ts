import type { Entity, EntityClass } from "../../world/entity.js";
import { Listeners, type Unsubscribe } from "../../world/listeners.js";
import type { Replica } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kinds } from "../../world/schema/kinds.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";

type RpcListener = readonly [type: EntityClass, name: string, listener: (entity: Entity, ...args: unknown[]) => void];

export function notAnRpc(kinds: Kinds, type: EntityClass, name: string): Error {
  return new Error(`onRpc: ${kinds.whyNone(type) ?? `${type.name}.${name} is not an @rpc method.`}`);
}

/** Runs the body of an RPC, and then its listeners. */
export class Rpcs {
  private readonly listeners: Listeners<RpcListener> = new Listeners();

  constructor(
    private readonly kinds: Kinds,
    private readonly runner: GameRunner,
  ) {}

  listen(...listener: RpcListener): Unsubscribe {
    const [type, name] = listener;
    const matching = this.kinds.all.filter(
      (kind) => kind.construct === type || kind.construct.prototype instanceof type,
    );
    if (!matching.some((kind) => kind.type.rpcs.some((rpc) => rpc.holder === ON_ENTITY && rpc.name === name))) {
      throw notAnRpc(this.kinds, type, name);
    }
    return this.listeners.add(listener);
  }

  run(replica: Replica, index: number, args: unknown[]): void {
    const { runner } = this;
    const { entity } = replica;
    const { holder, name } = replica.kind.type.rpcs[index]!;
    runner.attempt(`${name}()`, replica, () => replica.invoke(holder, name, args));
    if (holder !== ON_ENTITY) return;
    for (const [type, wanted, listener] of this.listeners.all) {
      if (wanted !== name || !(entity instanceof type)) continue;
      runner.attempt("An onRpc listener", replica, () => listener(entity, ...args));
    }
  }
}
