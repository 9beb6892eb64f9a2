import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { REPLY_FAILED, REPLY_OK, REPLY_REJECTED } from "../../wire/messages/events.js";
import { REQUEST, startMessage } from "../../wire/messages/message-type.js";
import { writeRequestHeader } from "../../wire/messages/request.js";
import type { Resolver } from "../../wire/values/codecs.js";
import type { Guard } from "../../wire/values/guard.js";
import { RequestError, type RequestErrorCode, messageOf } from "../../world/errors.js";
import type { Replica } from "../../world/replica.js";
import { type GameRunner, refusingGuard } from "../../world/reporter.js";
import type { RequestInfo } from "../../world/schema/protocol.js";
import type { LocalClock } from "../clocks/local-clock.js";
import type { Session } from "./session.js";

interface Pending {
  readonly info: RequestInfo;
  readonly sentMs: number;
  resolve(value: unknown): void;
  reject(error: RequestError): void;
}

/** Sends requests, and settles their promises. None is ever sent twice. */
export class Requests {
  private readonly pending: Map<number, Pending> = new Map();
  private readonly guard: Guard;
  private lastSerial: number = 0;

  constructor(
    private readonly session: Session,
    private readonly clock: LocalClock,
    private readonly timeoutMs: number,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {
    this.guard = { ...refusingGuard(runner), isToServer: true };
  }

  call(replica: Replica, index: number, args: unknown[]): Promise<unknown> | undefined {
    const { session } = this;
    const info = replica.kind.type.requests[index]!;
    if (!info.reply) {
      return void this.runner.attempt(`${info.name}()`, replica, () =>
        session.send(this.write(0, replica, index, args), false),
      );
    }
    return new Promise((resolve, reject) => {
      const serial = ++this.lastSerial;
      const message = this.write(serial, replica, index, args);
      // Before it leaves, since a link may fail or answer while it sends.
      this.pending.set(serial, { info, sentMs: this.clock.read(), resolve, reject });
      session.send(message, false);
    });
  }

  /** For an entity from before the last `connect`. In another game, its id would name some other entity. */
  callFormer(replica: Replica, index: number, args: unknown[], isSameGame: boolean): Promise<unknown> | undefined {
    const info = replica.kind.type.requests[index]!;
    const cause = `this ${replica.kind.type.name} is from an earlier connection. Use the present one's entities.`;
    if (isSameGame) {
      this.runner.warn(`${info.name}() former`, `${info.name}() may be refused: ${cause}`);
      return this.call(replica, index, args);
    }
    const error = new RequestError(`The request was not sent: ${cause}`, "refused");
    return info.reply ? Promise.reject(error) : void this.runner.report(`${info.name}()`, replica, error);
  }

  settle(serial: number, outcome: number, payload: Payload): void {
    const request = this.pending.get(serial);
    if (!request) return;
    const input = BitReader.fromPayload(payload);
    if (outcome === REPLY_OK) request.resolve(request.info.reply!.read(input, this.resolver));
    else if (outcome === REPLY_REJECTED) request.reject(new RequestError(input.readString(Infinity)));
    else
      request.reject(
        failure(request.info, outcome === REPLY_FAILED ? "failed" : "refused", input.readString(Infinity)),
      );
    this.pending.delete(serial);
  }

  expire(): void {
    if (this.pending.size === 0) return;
    for (const [serial, { info, sentMs, reject }] of this.pending) {
      if (this.clock.nowMs - sentMs <= this.timeoutMs) return;
      this.pending.delete(serial);
      reject(failure(info, "timeout", `it timed out after ${this.timeoutMs} ms`));
    }
  }

  rejectAll(code: RequestErrorCode, cause: string): void {
    for (const { info, reject } of this.pending.values()) reject(failure(info, code, cause));
    this.pending.clear();
  }

  /** Throws a `RequestError` for a request that must not leave. */
  private write(serial: number, replica: Replica, index: number, args: unknown[]): Uint8Array {
    const { session } = this;
    const info = replica.kind.type.requests[index]!;
    if (session.status !== "connected") throw failure(info, "disconnected", "the client is disconnected");
    const out = startMessage(new BitWriter(), REQUEST);
    writeRequestHeader(out, { serial, entityId: replica.id, index });
    const start = out.bitLength;
    try {
      info.args.write(out, args, this.guard);
      // Read back as the server will, since it drops a client for NaN, an infinity or too many values.
      const input = new BitReader(out.words, start, out.bitLength);
      input.untrusted = true;
      input.maxCost = session.maxMessageBytes;
      info.args.read(input, this.resolver);
    } catch (error) {
      throw failure(info, "refused", messageOf(error));
    }
    const message = out.toBytes();
    const { isBackedUp, maxMessageBytes } = session;
    // The server would drop this client for a request that is too large.
    if (!isBackedUp && message.length <= maxMessageBytes) return message;
    const cause = isBackedUp
      ? "the link is backed up"
      : `it has ${message.length} bytes, and the server accepts ${maxMessageBytes} (limits.maxMessageBytes)`;
    throw new RequestError(`The request was not sent: ${cause}.`, "refused");
  }
}

function failure({ name }: RequestInfo, code: RequestErrorCode, cause: string): RequestError {
  return new RequestError(`${name}() has no reply: ${cause}`, code);
}
