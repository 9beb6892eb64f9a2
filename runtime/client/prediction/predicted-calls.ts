import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Replica } from "../../world/replica.js";
import { sameValue } from "../entities/changes.js";

/** The server's call is the echo of a predicted one if their ticks are this close, as when an input came late. */
const ECHO_SECONDS = 0.25;

interface Call {
  readonly replica: Replica;
  readonly index: number;
  readonly tick: number;
  /** As the wire would deliver them. */
  readonly args: unknown[];
}

/** The predicted RPCs that have run and await the server's own call, so that each runs once. */
export class PredictedCalls {
  private calls: Call[] = [];
  private readonly reach: number;
  private readonly out: BitWriter = new BitWriter();

  constructor(tickRate: number) {
    this.reach = ECHO_SECONDS * tickRate;
  }

  add(call: Call, resolver: Resolver): void {
    this.calls.push({ ...call, args: this.copyArgs(call, resolver) });
  }

  /** Whether a call of the server's has been predicted, with the same arguments. Each prediction answers for one. */
  takeEcho({ replica, index, tick, args }: Call, resolver: Resolver): boolean {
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

  private copyArgs({ replica, index, args }: Call, resolver: Resolver): unknown[] {
    const codec = replica.kind.type.rpcs[index]!.args;
    codec.write(this.out.reset(), args, SILENT_GUARD);
    return codec.read(BitReader.fromPayload(this.out), resolver);
  }
}
