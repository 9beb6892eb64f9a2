import type { BitReader } from "../wire/bits/bit-reader.js";
import type { BitWriter } from "../wire/bits/bit-writer.js";
import { REPLY, REPLY_FAILED, REPLY_OK, REPLY_REFUSED, REPLY_REJECTED } from "../wire/messages/events.js";
import type { AnyClass, Resolver } from "../wire/values/codecs.js";
import { WireError } from "../wire/wire-error.js";
import { type Entity, replicaOf } from "../world/entity.js";
import { RequestError } from "../world/errors.js";
import { ON_ENTITY, type RequestInfo } from "../world/schema/protocol.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

const MAX_ERROR_CHARACTERS = 1024;
/** One answer for all three, so that it tells nothing about an entity that the sender may not see. */
const UNREACHABLE = "the entity is gone, out of view or another player's";

/** A request that an honest client may have sent, but that must not run. */
class Refusal extends Error {}

/** Step 1: the requests that have arrived since the last tick. */
export class Requests implements Resolver {
  sender: ServerPlayer | null = null;
  private queue: [player: ServerPlayer, input: BitReader][] = [];

  constructor(private readonly core: ServerCore) {}

  add(player: ServerPlayer, input: BitReader): void {
    player.queuedRequests++;
    this.queue.push([player, input]);
  }

  handlePending(): void {
    const { queue } = this;
    if (queue.length === 0) return;
    this.queue = [];
    for (const [player, input] of queue) {
      player.queuedRequests--;
      if (player.hasLeft) continue;
      this.sender = player;
      try {
        this.handle(player, input);
      } catch (error) {
        if (!(error instanceof WireError)) this.core.reporter.report("Reading a request", null, error);
        else this.core.players.remove(player, { code: "protocol", message: `Malformed request: ${error.message}.` });
      }
      this.sender = null;
      if (player.leaving && player.queuedRequests === 0) this.core.players.remove(player, player.leaving);
    }
  }

  /** An argument can name only what its sender may see. */
  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    const entity = this.core.registry.resolve(id, classes);
    return entity && this.isVisible(replicaOf(entity) as ServerReplica) ? entity : null;
  }

  require(id: number, classes: readonly AnyClass[]): Entity {
    const entity = this.resolve(id, classes);
    if (!entity) throw new Refusal("an argument names an entity that is gone or out of view");
    return entity;
  }

  private isVisible(replica: ServerReplica): boolean {
    const player = this.sender!;
    return (
      player.viewer.scope.accessOf(replica) !== null && this.core.visibility.accessOf(player, replica, null) !== null
    );
  }

  private handle(player: ServerPlayer, input: BitReader): void {
    const serial = input.readCount(2 ** 31 - 2);
    const replica = this.core.registry.byId.get(input.readCount());
    const index = input.readCount();
    try {
      if (!replica || !this.isVisible(replica)) throw new Refusal(UNREACHABLE);
      const info = replica.kind.type.requests[index];
      if (!info) throw new WireError("its class has no such request");
      if (info.from === "owner" && replica.ownerId !== player.id) throw new Refusal(UNREACHABLE);
      if (player.runningRequests >= this.core.settings.limits.maxPendingRequests) {
        throw new Refusal("too many requests are still running (limits.maxPendingRequests)");
      }
      this.run(player, serial, replica, info, info.args.read(input, this));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.core.stats.refusedRequests++;
      this.reply(player, serial, REPLY_REFUSED, (out) => out.writeString(error.message));
    }
  }

  private run(player: ServerPlayer, serial: number, replica: ServerReplica, info: RequestInfo, args: unknown[]): void {
    const { reporter } = this.core;
    const succeed = (value: unknown): void => {
      if (info.reply) this.reply(player, serial, REPLY_OK, (out) => info.reply!.write(out, value, reporter));
    };
    const fail = (error: unknown): void => {
      const meant = error instanceof RequestError;
      if (!meant) reporter.report(`${info.name}()`, replica, error);
      const text = meant ? error.message.slice(0, MAX_ERROR_CHARACTERS) : "the handler failed on the server";
      this.reply(player, serial, meant ? REPLY_REJECTED : REPLY_FAILED, (out) => out.writeString(text));
    };
    const finish = (settle: (outcome: unknown) => void) => (outcome: unknown) => {
      player.runningRequests--;
      try {
        settle(outcome);
      } catch (error) {
        fail(error);
      }
    };
    player.runningRequests++;
    try {
      const result = replica.invoke(ON_ENTITY, info.name, args);
      if (isThenable(result)) result.then(finish(succeed), finish(fail));
      else finish(succeed)(result);
    } catch (error) {
      finish(fail)(error);
    }
  }

  /** Serial 0 is a request that awaits no reply. */
  private reply(player: ServerPlayer, serial: number, outcome: number, write: (out: BitWriter) => void): void {
    const { log } = this.core;
    if (serial === 0 || player.hasLeft) return;
    log.add(log.create(REPLY, serial, log.encode(outcome, write), { recipients: (each) => each === player }));
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
