import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import type { DisconnectReason } from "../../wire/messages/close.js";
import { REPLY, REPLY_FAILED, REPLY_OK, REPLY_REFUSED, REPLY_REJECTED } from "../../wire/messages/events.js";
import { readRequestHeader } from "../../wire/messages/request.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { WireError } from "../../wire/wire-error.js";
import type { Player } from "../../world/authority.js";
import { RequestError } from "../../world/errors.js";
import { type GameRunner, refusingGuard } from "../../world/reporter.js";
import { ON_ENTITY, type RequestInfo } from "../../world/schema/protocol.js";
import type { Counters } from "../counters.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { EventLog } from "../events/event-log.js";
import { Handlers } from "./handlers.js";
import type { QueuedRequest, RequestQueue } from "./request-queue.js";

/** One answer for all three, so that it tells nothing about an entity that the sender may not see. */
const UNREACHABLE = "the entity is gone, out of view or another player's";

/** A request that an honest client may have sent, but that must not run. */
class Refusal extends Error {}

/** A player whose request could not be read, and who must go. */
export type Offence = readonly [player: Player<unknown>, reason: DisconnectReason];

/** Step 1: runs the requests that have arrived, and logs their replies. */
export class Requests {
  sender: Player<unknown> | null = null;
  readonly handlers: Handlers = new Handlers();
  /** The async handlers that have not finished. The last save waits for them. */
  readonly running: ReadonlySet<Promise<unknown>> = this.handlers.running;
  /** Written by `Ending`: why no request runs any more. */
  refusal: string | null = null;
  /** Those that hold a request or are in debt. */
  private readonly queues: Set<RequestQueue> = new Set();
  private arrivals: number = 0;

  constructor(
    private readonly maxPendingRequests: number,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly log: EventLog,
    private readonly runner: GameRunner,
    private readonly counters: Pick<Counters, "refusedRequests">,
  ) {}

  /** Whether `handlePending` has nothing to do, until a message comes. */
  get isIdle(): boolean {
    return this.queues.size === 0;
  }

  add(queue: RequestQueue, input: BitReader): void {
    queue.add(input, this.arrivals++);
    this.queues.add(queue);
  }

  /** Runs each player's share for this tick, in order of arrival. */
  handlePending(): readonly Offence[] {
    const offences: Offence[] = [];
    if (this.isIdle) return offences;
    const due = [...this.queues].flatMap((queue) => queue.startTick()).sort((a, b) => a.arrival - b.arrival);
    for (const request of due) {
      const { queue } = request;
      if (queue.isClosed || queue.isInDebt) continue;
      queue.removeFirst();
      queue.noteTurn(request);
      this.sender = queue.player;
      try {
        this.handle(request);
      } catch (error) {
        if (error instanceof WireError) {
          queue.close();
          offences.push([queue.player, { code: "protocol", message: `Malformed request: ${error.message}.` }]);
        } else this.runner.report("Reading a request", null, error, queue.player);
      }
      queue.charge(request.input.cost);
      this.sender = null;
    }
    for (const queue of this.queues) if (queue.isEmpty && !queue.isInDebt) this.queues.delete(queue);
    if (due.length > 0) this.handlers.rest();
    return offences;
  }

  private handle(request: QueuedRequest): void {
    const { queue, input } = request;
    const { serial, entityId, index } = readRequestHeader(input);
    const replica = this.replicas.get(entityId);
    let name = "A request";
    try {
      if (!replica || !queue.resolver.sees(replica)) throw new Refusal(UNREACHABLE);
      const info = replica.kind.type.requests[index];
      if (!info) throw new WireError("its class has no such request");
      name = `${replica.kind.type.name}.${info.name}()`;
      if (queue.player.isSpectator !== (info.from === "spectator")) {
        throw new Refusal(queue.player.isSpectator ? "a spectator cannot act" : "it is only for spectators");
      }
      if (info.from === "owner" && replica.ownerId !== queue.player.id) throw new Refusal(UNREACHABLE);
      if (this.refusal) throw new Refusal(this.refusal);
      if (queue.runningCount >= this.maxPendingRequests) {
        throw new Refusal("too many requests are still running (limits.maxPendingRequests)");
      }
      this.run(request, serial, replica, info, info.args.read(input, refusingMissing(queue.resolver)));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.counters.refusedRequests++;
      // Without a serial, the client cannot tell which one it was.
      const text = serial === 0 ? `${name} was refused: ${error.message}` : error.message;
      this.reply(request, serial, REPLY_REFUSED, (out) => out.writeString(text));
    }
  }

  private run(
    request: QueuedRequest,
    serial: number,
    replica: ServerReplica,
    info: RequestInfo,
    args: unknown[],
  ): void {
    const { runner } = this;
    const { queue } = request;
    const succeed = (value: unknown): void => {
      // A client of another schema may await a method that returns nothing here.
      this.reply(request, serial, REPLY_OK, (out) => info.reply?.write(out, value, refusingGuard(runner)));
    };
    const fail = (error: unknown): void => {
      const isMeant = error instanceof RequestError;
      if (!isMeant) runner.report(`${info.name}()`, replica, error, queue.player);
      const text = isMeant ? error.message : "the handler failed on the server";
      this.reply(request, serial, isMeant ? REPLY_REJECTED : REPLY_FAILED, (out) => out.writeString(text));
    };
    const finish = (settle: (outcome: unknown) => void) => (outcome: unknown) => {
      queue.runningCount--;
      try {
        settle(outcome);
      } catch (error) {
        fail(error);
      }
    };
    queue.runningCount++;
    runner.meter?.charge(replica.kind.type.name);
    this.handlers.run(() => replica.invoke(ON_ENTITY, info.name, args), finish(succeed), finish(fail));
    runner.meter?.charge(null);
  }

  /** Serial 0 is a request that awaits no reply. Its sender hears only if it has not run. */
  private reply(request: QueuedRequest, serial: number, outcome: number, write: (out: BitWriter) => void): void {
    const { log } = this;
    const { queue } = request;
    if ((serial === 0 && outcome !== REPLY_REFUSED) || queue.isClosed) return;
    const recipients = (id: number): boolean => id === queue.player.id && queue.awaitsReply(request);
    log.add(log.create(REPLY, serial, log.encode(outcome, write), { recipients }));
  }
}

/** An argument whose type has no `| null` must name an entity that the sender sees. */
function refusingMissing(resolver: Resolver): Resolver {
  const require: Resolver["require"] = (id, classes) => {
    const entity = resolver.resolve(id, classes);
    if (!entity) throw new Refusal("an argument names an entity that is gone or out of view");
    return entity;
  };
  return { resolve: (id, classes) => resolver.resolve(id, classes), require };
}
