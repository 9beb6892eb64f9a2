import { OWNER, admits } from "../../wire/access.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Replica } from "../../world/replica.js";
import type { PredictedTime } from "../clocks/clocks.js";
import { sameValue } from "../entities/changes.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { RpcCall } from "./prediction.js";

/** The server's call is the echo of a predicted one if their ticks are this close, as when an input came late. */
const ECHO_SECONDS = 0.25;

/** The predicted RPCs that have run and await the server's own call, so that each runs once. */
export class PredictedCalls {
  /** Their arguments are as the wire would deliver them. */
  private calls: RpcCall[] = [];
  private readonly reach: number;
  private readonly out: BitWriter = new BitWriter();

  constructor(
    private readonly welcome: Welcome,
    private readonly entities: EntityParts,
    private readonly now: PredictedTime,
  ) {
    this.reach = ECHO_SECONDS * welcome.tickRate;
  }

  predict(replica: ClientReplica, index: number, args: unknown[]): void {
    const { simulation, registry, rpcs } = this.entities;
    const { predicted, audience } = replica.kind.type.rpcs[index]!;
    const { tick, running, replaying } = this.now;
    if (!predicted || !running || replaying || replica.predicted !== "updates") return;
    if (this.isRivals(replica) || this.isRivals(simulation.current)) return;
    if (!(replica.entity.isMine ? audience.roles & OWNER : admits(audience, replica.access!))) return;
    const call = { replica, index, tick, args };
    this.calls.push({ ...call, args: this.copyArgs(call, registry) });
    simulation.as(null, () => rpcs!.run(replica, index, args));
  }

  takeEcho({ replica, index, tick, args }: RpcCall, resolver: Resolver): boolean {
    const found = this.calls.findIndex(
      (call) =>
        call.replica === replica &&
        call.index === index &&
        Math.abs(call.tick - tick) <= this.reach &&
        // Copied again, since an entity among them may have gone.
        sameValue(this.copyArgs(call, resolver), args),
    );
    if (found >= 0) this.calls.splice(found, 1);
    return found >= 0;
  }

  /** Forgets the calls whose echo would have come by tick `applied`, and those of ticks after `predicted`. */
  trim(applied: number, predicted: number): void {
    if (this.calls.length > 0)
      this.calls = this.calls.filter(({ tick }) => tick + this.reach >= applied && tick <= predicted);
  }

  /** What such an entity does is predicted from a guess at its player's input, and a call cannot be taken back. */
  private isRivals(replica: Replica | null): boolean {
    return !!replica?.ownerId && replica.ownerId !== this.welcome.playerId;
  }

  private copyArgs({ replica, index, args }: RpcCall, resolver: Resolver): unknown[] {
    const codec = replica.kind.type.rpcs[index]!.args;
    codec.write(this.out.reset(), args, SILENT_GUARD);
    return codec.read(BitReader.fromPayload(replica.kind.onServer.echoOf?.(index, this.out) ?? this.out), resolver);
  }
}
