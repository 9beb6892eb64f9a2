import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { REPLY_FAILED, REPLY_OK, REPLY_REJECTED } from "../../wire/messages/events.js";
import { REQUEST, startMessage } from "../../wire/messages/message-type.js";
import type { Receipt } from "../../wire/messages/receipt.js";
import { writeRequestHeader } from "../../wire/messages/request.js";
import type { Resolver } from "../../wire/values/codecs.js";
import type { Guard } from "../../wire/values/guard.js";
import { RequestError, type RequestErrorCode, messageOf } from "../../world/errors.js";
import type { Replica } from "../../world/replica.js";
import { type GameRunner, refusingGuard } from "../../world/reporter.js";
import type { RequestInfo } from "../../world/schema/protocol.js";
import type { LocalClock } from "../clocks/local-clock.js";
import { RequestOutbox } from "./request-outbox.js";
import type { Session } from "./session.js";

interface Call {
  readonly info: RequestInfo;
  readonly replica: Replica;
  readonly message: Uint8Array;
  /** How many requests were made before it. */
  readonly place: number;
}

interface Pending extends Pick<Call, "info" | "place"> {
  readonly sentMs: number;
  resolve(value: unknown): void;
  reject(error: RequestError): void;
}

/** Sends requests, over as many links as it takes, and settles their promises. */
export class Requests {
  private readonly pending: Map<number, Pending> = new Map();
  private readonly guard: Guard;
  private lastSerial: number = 0;
  private outbox: RequestOutbox<Call>;
  /** How many requests had left when the newest baseline came. It cannot have lost the replies of the others. */
  private leftBeforeBaseline: number = 0;
  /** When the server was last out of reach. The wait for a reply starts again from then. */
  private unreachableMs: number = -Infinity;

  constructor(
    private readonly session: Session,
    private readonly clock: LocalClock,
    private readonly timeoutMs: number,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {
    this.outbox = new RequestOutbox(session);
    this.guard = { ...refusingGuard(runner), isToServer: true };
  }

  call(replica: Replica, index: number, args: unknown[]): Promise<unknown> | undefined {
    const { outbox } = this;
    const info = replica.kind.onServer.type.requests[index]!;
    const place = outbox.madeCount;
    if (!info.reply) {
      return void this.runner.attempt(`${info.name}()`, replica, () =>
        outbox.add({ info, replica, place, message: this.write(0, replica, index, args) }),
      );
    }
    return new Promise((resolve, reject) => {
      const serial = ++this.lastSerial;
      const message = this.write(serial, replica, index, args);
      // Before it leaves, since a link may fail or answer while it sends.
      this.pending.set(serial, { info, place, sentMs: this.clock.read(), resolve, reject });
      outbox.add({ info, replica, place, message });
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
    const input = BitReader.fromPayload(payload);
    if (serial === 0) {
      const text = input.readString(Infinity);
      this.runner.warn(text, `${text}. To handle that, let it return Promise<void>.`);
    }
    if (!request) return;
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
    const { nowMs } = this.clock;
    if (!this.session.hearsServer) this.unreachableMs = nowMs;
    for (const [serial, { info, sentMs, reject }] of this.pending) {
      if (nowMs - Math.max(sentMs, this.unreachableMs) <= this.timeoutMs) return;
      this.pending.delete(serial);
      reject(failure(info, "timeout", `it timed out after ${this.timeoutMs} ms`));
    }
  }

  hearReceipt(receipt: Receipt): void {
    this.outbox.hearReceipt(receipt);
  }

  hearBaseline(): void {
    this.leftBeforeBaseline = this.outbox.leftCount;
  }

  /** A baseline has been played that came without the events before it. */
  loseReplies(): void {
    for (const [serial, { info, place, reject }] of this.pending) {
      if (place >= this.leftBeforeBaseline) return;
      this.pending.delete(serial);
      reject(failure(info, "lost", "its reply may have been lost in a resync"));
    }
  }

  loseLink(): void {
    this.outbox.loseLink();
  }

  /** The client is connected again. */
  resume(): void {
    this.unreachableMs = this.clock.nowMs;
    this.outbox.flush();
  }

  /** The player is gone, or is in a world that knows nothing of these requests. None of them is sent again. */
  abandon(cause: string): void {
    const { untaken, leftCount } = this.outbox;
    // A goodbye follows what has left on the same link, and the server runs all that first.
    const isDelivered = this.session.hasSaidGoodbye;
    const errorOf = ({ info, place }: Pick<Call, "info" | "place">): RequestError => {
      const outcome = place < leftCount ? "may or may not have run" : "did not run";
      return new RequestError(`${info.name}() ${outcome}: ${cause}.`, "disconnected");
    };
    this.outbox = new RequestOutbox(this.session);
    this.leftBeforeBaseline = 0;
    for (const request of this.pending.values()) request.reject(errorOf(request));
    this.pending.clear();
    for (const call of untaken) {
      if (!call.info.reply && !isDelivered) this.runner.report(`${call.info.name}()`, call.replica, errorOf(call));
    }
  }

  /** Throws a `RequestError` for a request that must not leave. */
  private write(serial: number, replica: Replica, index: number, args: unknown[]): Uint8Array {
    const { session } = this;
    const info = replica.kind.onServer.type.requests[index]!;
    if (!session.isPlaying) throw failure(info, "disconnected", "the client is disconnected");
    const out = startMessage(new BitWriter(), REQUEST);
    writeRequestHeader(out, { serial, entityId: replica.id, index: info.index ?? index });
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
    const { maxMessageBytes } = session;
    const isBackedUp = session.isBackedUp || this.outbox.isFull;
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
