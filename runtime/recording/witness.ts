import { composeBaseline } from "../server/baseline.js";
import { Outbox } from "../server/outbox.js";
import type { Batch } from "../server/replicator.js";
import { Scope } from "../server/scope.js";
import type { ServerCore } from "../server/server-core.js";
import type { ServerPlayer } from "../server/server-player.js";
import type { ServerReplica } from "../server/server-replica.js";
import type { Viewer } from "../server/viewer.js";
import type { Access } from "../wire/access.js";
import type { EncodedEvent } from "../wire/messages/events.js";
import type { Opening, RecordedDelta } from "./contents.js";

/** Counts what `onSyncRequested` sends. Those events come last in a state. */
class CountingOutbox extends Outbox {
  answers: number = 0;

  override requestSync(replica: ServerReplica, before: Access | null, take: (event: EncodedEvent) => void): void {
    super.requestSync(replica, before, (event) => {
      this.answers++;
      take(event);
    });
  }
}

/** Composes the states that a player would get on a perfect stream, apart from those that they do get. */
export class Witness {
  readonly scope: Scope;
  /** The two newest states, which the next delta is coded against. */
  older: number = Infinity;
  private base: number = 0;
  private readonly outbox: CountingOutbox;
  /** A scope deletes the overrides of the dead, which the player's own scope has still to read. This one has a copy. */
  private readonly overrides: ServerPlayer["overrides"] = new Map();
  /** The index of the first event in the log that happened after the recording began. */
  private readonly firstEvent: number;

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
  ) {
    this.scope = new Scope(core, Object.create(player, { overrides: { value: this.overrides } }) as ServerPlayer);
    this.outbox = new CountingOutbox(core, player, this.scope);
    this.firstEvent = core.log.events.length;
  }

  /** Step 6 of the first state. */
  open(batch: Batch): Opening {
    const { tick } = batch;
    this.copySettings();
    this.scope.rebuild(tick);
    this.base = this.older = tick;
    const calls = this.outbox.collectCalls(batch, this.firstEvent);
    return { tick, calls: calls.length, message: this.composeBaseline(tick, calls) };
  }

  /** Step 6 of every other state. */
  collect(batch: Batch): void {
    const { scope, outbox } = this;
    this.copySettings();
    scope.refresh(batch);
    outbox.clear();
    outbox.answers = 0;
    outbox.collect(batch);
    if (batch.dead.length > 0) scope.forget(batch.dead);
  }

  /** The whole state, for step 6 once `collect` has run. */
  composeBaseline(tick: number, calls: readonly EncodedEvent[] = []): Uint8Array {
    const { scope, outbox } = this;
    const { answers } = outbox;
    const replicas = scope.replicas();
    const later: EncodedEvent[] = [];
    for (const replica of replicas) outbox.requestSync(replica, null, (event) => void later.push(event));
    outbox.answers = answers;
    const parts = { tick, eventsLost: false, earlier: [], replicas, later: later.concat(calls) };
    return composeBaseline(parts, scope, this.core.records);
  }

  /** Step 7. One who starts from a keyframe has no state before it, so the next delta is coded against that alone. */
  composeDelta(tick: number, hasKeyframe: boolean): RecordedDelta {
    const { scope, outbox, base, older } = this;
    scope.expire(older);
    const viewer: Pick<Viewer, "scope" | "outbox" | "budget"> = { scope, outbox, budget: null };
    const message = this.core.replicator.deltas.compose(viewer as Viewer, base, older, null);
    this.older = hasKeyframe ? tick : base;
    this.base = tick;
    return { answers: outbox.answers, message };
  }

  private copySettings(): void {
    const { scope, overrides, player } = this;
    const original = player.viewer.scope;
    scope.setInterest(original.interest);
    for (const replica of original.touched ?? []) scope.touch(replica);
    overrides.clear();
    for (const [replica, override] of player.overrides) overrides.set(replica, override);
  }
}
