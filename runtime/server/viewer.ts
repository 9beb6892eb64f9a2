import type { Feedback } from "../wire/messages/delta.js";
import type { EncodedEvent } from "../wire/messages/events.js";
import { MAX_FRAGMENTS, fragmentCount } from "../wire/messages/fragment.js";
import type { Ack } from "../wire/messages/input.js";
import { PROMPT } from "../wire/messages/message-type.js";
import type { BudgetOptions } from "../world/authority.js";
import { Acks } from "./acks.js";
import { composeBaseline } from "./baseline.js";
import { Budget } from "./budget.js";
import type { Connection } from "./connection.js";
import { Outbox } from "./outbox.js";
import { RateLimit } from "./rate-limit.js";
import type { Batch } from "./replicator.js";
import { Scope } from "./scope.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";

/** With acks older than this, states go on the reliable channel, so that deltas stop growing. */
const MAX_DATAGRAM_LAG_SECONDS = 1;
/** No history is kept for a base that is older. */
const MAX_BASE_AGE_SECONDS = 2;
/** For how long after a loss large states get parity. */
const LOSS_MEMORY_SECONDS = 10;
const MIN_FRAGMENTS_FOR_PARITY = 3;
/** From this many players on, halving the frames that are encoded is worth a few more bytes. */
const CROWD = 32;
/** With fewer states a second, a base that is one state older could expire before the reliable channel takes over. */
const MIN_SEND_RATE_TO_SHARE = 3;
const PROMPT_SECONDS = 0.25;

/**
 * `new`: has had nothing. `live`: gets deltas. `behind`: needs a baseline, and its events are kept. `overflowed`:
 * needs a baseline, and its events are lost.
 */
type Standing = "new" | "live" | "behind" | "overflowed";

/** Sends one player their states. */
export class Viewer {
  readonly scope: Scope;
  readonly outbox: Outbox;
  readonly acks: Acks;
  budget: Budget | null = null;
  private standing: Standing = "new";
  /** Whether the last baseline stood alone, so that later events mean nothing without it. */
  private baselineStoodAlone: boolean = false;
  private baselineBytes: number = 0;
  /** What has been sent reliably after the last baseline. */
  private bytesAfterBaseline: number = 0;
  /** When the last baseline was acknowledged. The time that it took to arrive does not count as lag. */
  private baselineAckedAt: number = 0;
  private promptedAt: number = 0;
  private linkIsNew: boolean = true;
  /** The index of the first event in the log that happened after the player joined. */
  private firstEvent: number;
  private readonly baselines: RateLimit;
  private readonly maxLagTicks: number;
  private readonly feedback: Feedback = { stampMs: -1, earliness: 0, lateInputs: 0 };
  private arrivedAt: number = 0;

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
  ) {
    const { settings } = core;
    this.scope = new Scope(core, player);
    this.outbox = new Outbox(core, player, this.scope);
    this.acks = new Acks(settings.sendEvery);
    this.firstEvent = core.log.events.length;
    this.baselines = new RateLimit(settings.limits.maxBaselinesPerMinute, 60 * settings.tickRate);
    this.maxLagTicks = Math.min(settings.ticksIn(settings.limits.maxLagMs), 30_000) + settings.sendEvery;
  }

  /** Settles the older base of the delta for `tick`, and returns it. No later delta reaches further back. */
  chooseOlder(tick: number): number {
    return this.standing === "live" ? this.acks.chooseOlder(tick) : tick;
  }

  setBudget(options: BudgetOptions | null): void {
    // Entities that have been held back need their own bases until they leave, so a budget is lifted, never removed.
    if (this.budget) this.budget.options = options ?? { bytes: Infinity };
    else if (options) this.budget = this.acks.listener = new Budget(this.core, this.scope, options);
    if (options) this.scope.requireList();
  }

  /** The link has died, and what was in flight on it may never have arrived. */
  suspend(): void {
    if (this.standing === "live") this.standing = "behind";
  }

  /** A new link has come, from a client that has the states up to `newestState`. */
  resume(newestState: number): void {
    this.acks.receive({ tick: newestState, mask: 0, stampMs: 0 });
    this.outbox.release(this.acks.acked);
    this.linkIsNew = true;
    this.feedback.stampMs = -1;
    this.suspend();
    if (this.baselineStoodAlone && !this.acks.hasBaseline) this.overflow();
  }

  receiveAck(ack: Ack): void {
    if (!this.acks.hasBaseline) this.baselineAckedAt = this.core.tick;
    this.acks.receive(ack, this.sharesBases());
    this.outbox.release(this.acks.acked);
    this.feedback.stampMs = ack.stampMs;
    this.arrivedAt = this.core.tick + this.core.timer.fraction;
  }

  /** Follows what the player may see, and queues their events. */
  collect(batch: Batch): void {
    if (this.standing === "new" || this.standing === "overflowed") {
      for (const replica of batch.dead) this.player.overrides.delete(replica);
      this.scope.touched = null;
      return;
    }
    const { acks, outbox, scope } = this;
    const { settings } = this.core;
    if (scope.refresh(batch) || batch.events.length > 0) outbox.collect(batch);
    if (batch.dead.length > 0) scope.forget(batch.dead);
    const lagging = acks.hasBaseline && batch.tick - Math.max(acks.acked, this.baselineAckedAt) > this.maxLagTicks;
    if (lagging || batch.tick - acks.base > MAX_BASE_AGE_SECONDS * settings.tickRate) this.standing = "behind";
    if (outbox.bytes > settings.limits.maxBacklogBytes) this.overflow();
  }

  /** A baseline waits until all that went before it has arrived, so a slow client cannot be caught in a loop. */
  sendBaselineIfDue(batch: Batch): void {
    const { connection } = this.player;
    const { firstEvent, acks } = this;
    this.firstEvent = 0;
    if (this.standing === "live" || !connection) return;
    if (!this.linkIsNew && this.isBackedUp(connection)) return;
    if (!this.linkIsNew && acks.acked < acks.sentReliably) return this.prompt(connection, batch.tick);
    if (!this.baselines.allows(batch.tick, 1)) {
      return connection.drop({ code: "limit", message: "Too many baselines (limits.maxBaselinesPerMinute)." });
    }
    const message = this.composeBaseline(batch, firstEvent);
    this.standing = "live";
    this.linkIsNew = false;
    this.baselineBytes = message.length;
    this.bytesAfterBaseline = 0;
    acks.noteBaseline(batch.tick);
    this.core.stats.baselines++;
    connection.send(message);
  }

  /** Says which shared bodies the next delta will need. */
  orderBodies(): void {
    const { scope, acks } = this;
    if (!scope.listed || this.budget || this.standing !== "live" || acks.sent === this.core.tick) return;
    this.core.replicator.deltas.order(scope.sightings, acks.base, acks.oldest);
  }

  sendDelta(tick: number, withFeedback: boolean): void {
    const { connection } = this.player;
    const { acks } = this;
    if (this.standing !== "live" || !connection || acks.sent === tick) return;
    if (this.isBackedUp(connection) && !this.mustRenewBase(connection, tick))
      return void this.core.stats.skippedStates++;
    const older = acks.oldest;
    this.scope.expire(older);
    const feedback = withFeedback ? this.takeFeedback(tick) : null;
    const message = this.core.replicator.deltas.compose(this, acks.base, older, feedback);
    acks.noteDelta(tick, !this.sendAsDatagrams(connection, message, tick));
    if (acks.sentReliably !== tick) return;
    this.bytesAfterBaseline += message.length;
    connection.send(message);
  }

  private composeBaseline(batch: Batch, firstEvent: number): Uint8Array {
    const { scope, outbox, standing } = this;
    const { tick } = batch;
    this.baselineStoodAlone = standing !== "behind";
    if (this.baselineStoodAlone) scope.rebuild(tick);
    for (const sighting of scope.sightings.all) sighting.hold = null;
    const replicas = scope.replicas();
    const later: EncodedEvent[] = [];
    const take = (event: EncodedEvent): void => void later.push(event);
    for (const replica of replicas) outbox.requestSync(replica, null, take);
    if (this.baselineStoodAlone) for (const call of outbox.collectCalls(batch, firstEvent)) take(call);
    const parts = { tick, eventsLost: standing === "overflowed", earlier: outbox.events, replicas, later };
    return composeBaseline(parts, scope, this.core.records);
  }

  private sharesBases(): boolean {
    const { players, settings } = this.core;
    const sendRate = settings.tickRate / settings.sendEvery;
    return !this.budget && players.all.length >= CROWD && sendRate >= MIN_SEND_RATE_TO_SHARE;
  }

  private overflow(): void {
    this.standing = "overflowed";
    this.outbox.clear();
  }

  /** A baseline on its way does not count, or a large one would hold up the deltas that it needs next. */
  private isBackedUp({ link }: Connection): boolean {
    const waiting = this.acks.hasBaseline ? link.bufferedBytes : Math.min(link.bufferedBytes, this.bytesAfterBaseline);
    return waiting > this.core.settings.limits.maxBufferedBytes;
  }

  /** A baseline that takes long to arrive is followed by a delta now and then, or it would be too old to build on. */
  private mustRenewBase({ link }: Connection, tick: number): boolean {
    const { sendEvery, tickRate, limits } = this.core.settings;
    const expires = tick + sendEvery - this.acks.base > MAX_BASE_AGE_SECONDS * tickRate;
    return expires && !this.acks.hasBaseline && link.bufferedBytes <= limits.maxBufferedBytes + this.baselineBytes;
  }

  /** A hidden tab acknowledges only when a message comes, and not every time. */
  private prompt(connection: Connection, tick: number): void {
    if (tick - this.promptedAt < PROMPT_SECONDS * this.core.settings.tickRate) return;
    this.promptedAt = tick;
    this.bytesAfterBaseline++;
    connection.send(Uint8Array.of(PROMPT));
  }

  private takeFeedback(tick: number): Feedback | null {
    const { feedback } = this;
    if (feedback.stampMs < 0 || tick - this.arrivedAt > this.core.settings.tickRate) return null;
    feedback.earliness = Math.round((tick - this.arrivedAt) * 16);
    feedback.lateInputs = this.player.inputs.lateCount;
    return feedback;
  }

  /** Returns false if the state has to go on the reliable channel. */
  private sendAsDatagrams(connection: Connection, message: Uint8Array, tick: number): boolean {
    const { datagramBytes } = connection.link;
    if (datagramBytes === 0) return false;
    const { acks } = this;
    const { tickRate, sendEvery } = this.core.settings;
    const lag = (tick - sendEvery - acks.acked) / tickRate;
    const count = fragmentCount(message.length, datagramBytes);
    if (!acks.hasBaseline || lag > MAX_DATAGRAM_LAG_SECONDS || count > MAX_FRAGMENTS) return false;
    const lossy = lag > MAX_DATAGRAM_LAG_SECONDS / 2 || tick - acks.lost < LOSS_MEMORY_SECONDS * tickRate;
    const withParity = lossy && count >= MIN_FRAGMENTS_FOR_PARITY;
    const packets = count === 1 ? [message] : this.core.replicator.deltas.split(message, count, withParity);
    for (const packet of packets) connection.sendDatagram(packet);
    return true;
  }
}
