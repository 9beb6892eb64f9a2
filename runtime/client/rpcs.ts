import { OWNER } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import type { Entity, EntityClass } from "../world/entity.js";
import { Listeners, type Unsubscribe } from "../world/listeners.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { ClientCore } from "./client-core.js";
import type { ClientReplica } from "./client-replica.js";
import type { QueuedEvent } from "./track.js";

/** The server's call is the echo of a predicted one if their ticks are this close, as when an input came late. */
const ECHO_SECONDS = 0.25;

type RpcListener = readonly [type: EntityClass, name: string, listener: (entity: Entity, ...args: unknown[]) => void];

/** Runs RPCs on a client: each once, whether the server's call or the prediction of it comes first. */
export class Rpcs {
  private readonly listeners: Listeners<RpcListener> = new Listeners();
  private predictedCalls: { replica: ClientReplica; index: number; tick: number }[] = [];

  constructor(private readonly core: ClientCore) {}

  listen(...listener: RpcListener): Unsubscribe {
    const [type, name] = listener;
    const matching = this.core.kinds.all.filter(
      (kind) => kind.construct === type || kind.construct.prototype instanceof type,
    );
    if (!matching.some((kind) => kind.type.rpcs.some((rpc) => rpc.holder === ON_ENTITY && rpc.name === name))) {
      throw new Error(`onRpc: ${type.name}.${name} is not an @rpc method.`);
    }
    return this.listeners.add(listener);
  }

  /** Shared code calls RPCs on both sides. On a client only the first prediction of a predicted one does anything. */
  call(replica: ClientReplica, index: number, args: unknown[]): void {
    const { prediction, simulation, tick, playback, welcome } = this.core;
    const { predicted, audience } = replica.kind.type.rpcs[index]!;
    const first = prediction.running && !prediction.replaying;
    if (!predicted || !first || !replica.forecast?.owned || (audience.roles & OWNER) === 0) return;
    const oldest = playback.applied - ECHO_SECONDS * welcome.tickRate;
    this.predictedCalls = [...this.predictedCalls.filter((call) => call.tick >= oldest), { replica, index, tick }];
    simulation.as(null, () => this.run(replica, index, args));
  }

  receive(replica: ClientReplica, { tick, index, payload }: QueuedEvent): void {
    const { welcome, mirror } = this.core;
    const reach = ECHO_SECONDS * welcome.tickRate;
    const echoed = this.predictedCalls.findIndex(
      (call) => call.replica === replica && call.index === index && Math.abs(call.tick - tick) <= reach,
    );
    if (echoed >= 0) this.predictedCalls.splice(echoed, 1);
    else this.run(replica, index!, replica.kind.type.rpcs[index!]!.args.read(BitReader.fromPayload(payload!), mirror));
  }

  private run(replica: ClientReplica, index: number, args: unknown[]): void {
    const { reporter } = this.core;
    const { entity } = replica;
    const { holder, name } = replica.kind.type.rpcs[index]!;
    reporter.attempt(`${name}()`, replica, () => replica.invoke(holder, name, args));
    if (holder !== ON_ENTITY) return;
    for (const [type, wanted, listener] of this.listeners.all) {
      if (wanted !== name || !(entity instanceof type)) continue;
      reporter.attempt("An onRpc listener", replica, () => listener(entity, ...args));
    }
  }
}
