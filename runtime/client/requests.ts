import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../wire/bits/bit-writer.js";
import { REPLY_FAILED, REPLY_OK, REPLY_REJECTED } from "../wire/messages/events.js";
import { REQUEST, startMessage } from "../wire/messages/message-type.js";
import type { Guard } from "../wire/values/guard.js";
import { RequestError, type RequestErrorCode, messageOf } from "../world/errors.js";
import type { Replica } from "../world/replica.js";
import { describeMisfit } from "../world/reporter.js";
import type { RequestInfo } from "../world/schema/protocol.js";
import type { ClientCore } from "./client-core.js";

interface Pending {
  readonly info: RequestInfo;
  readonly sentMs: number;
  resolve(value: unknown): void;
  reject(error: RequestError): void;
}

/** Clamping an argument would ask the server for something that the player did not. */
const STRICT_GUARD: Guard = {
  misfit: (place, value, expected) => {
    throw new RangeError(describeMisfit(place, value, expected));
  },
};

/** Sends requests, and settles their promises. None is ever sent twice. */
export class Requests {
  private readonly pending: Map<number, Pending> = new Map();
  private lastSerial: number = 0;

  constructor(private readonly core: ClientCore) {}

  call(replica: Replica, index: number, args: unknown[]): Promise<unknown> | undefined {
    const { prediction, clock, reporter } = this.core;
    const info = replica.kind.type.requests[index]!;
    // The first run of the tick has sent it, and holds the promise that will settle.
    if (prediction.replaying) return info.reply ? new Promise(() => {}) : undefined;
    if (!info.reply) return void reporter.attempt(`${info.name}()`, replica, () => this.send(0, replica, index, args));
    return new Promise((resolve, reject) => {
      const serial = ++this.lastSerial;
      this.send(serial, replica, index, args);
      this.pending.set(serial, { info, sentMs: clock.now(), resolve, reject });
    });
  }

  settle(serial: number, outcome: number, payload: Payload): void {
    const request = this.pending.get(serial);
    if (!request) return;
    const input = BitReader.fromPayload(payload);
    if (outcome === REPLY_OK) request.resolve(request.info.reply!.read(input, this.core.registry));
    else if (outcome === REPLY_REJECTED) request.reject(new RequestError(input.readString(Infinity)));
    else
      request.reject(
        failure(request.info, outcome === REPLY_FAILED ? "failed" : "refused", input.readString(Infinity)),
      );
    this.pending.delete(serial);
  }

  expire(): void {
    const { nowMs, limits } = this.core;
    if (this.pending.size === 0) return;
    for (const [serial, { info, sentMs, reject }] of this.pending) {
      if (nowMs - sentMs <= limits.requestTimeoutMs) return;
      this.pending.delete(serial);
      reject(failure(info, "timeout", `it timed out after ${limits.requestTimeoutMs} ms`));
    }
  }

  rejectAll(code: RequestErrorCode, cause: string): void {
    for (const { info, reject } of this.pending.values()) reject(failure(info, code, cause));
    this.pending.clear();
  }

  private send(serial: number, replica: Replica, index: number, args: unknown[]): void {
    const { session, registry } = this.core;
    const info = replica.kind.type.requests[index]!;
    if (session.status !== "connected") throw failure(info, "disconnected", "the client is disconnected");
    const out = startMessage(new BitWriter(), REQUEST);
    for (const count of [serial, replica.id, index]) out.writeCount(count);
    const start = out.bitLength;
    try {
      info.args.write(out, args, STRICT_GUARD);
      // Read back as the server will, since it drops a client for NaN or an infinity.
      const input = new BitReader(out.words, start, out.bitLength);
      input.untrusted = true;
      info.args.read(input, registry);
    } catch (error) {
      throw failure(info, "refused", messageOf(error));
    }
    session.send(out.toBytes(), false);
  }
}

function failure({ name }: RequestInfo, code: RequestErrorCode, cause: string): RequestError {
  return new RequestError(`${name}() has no reply: ${cause}`, code);
}
