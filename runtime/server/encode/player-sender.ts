import type { DisconnectReason } from "../../wire/messages/close.js";
import { EARLINESS_STEPS, type Feedback } from "../../wire/messages/delta.js";
import { MAX_FRAGMENTS, fragmentCount } from "../../wire/messages/fragment.js";
import type { Ack } from "../../wire/messages/input.js";
import { DELTA, PROMPT, messageType } from "../../wire/messages/message-type.js";
import { writePaced } from "../../wire/messages/paced.js";
import { NO_HUSH, writeHeartbeat, writeHushed } from "../../wire/messages/quiet.js";
import type { Counters } from "../counters.js";
import { RateLimit } from "../rate-limit.js";
import type { Settings } from "../settings.js";
import type { TickClock } from "../tick-clock.js";
import type { LastState, Receiver } from "./broadcast.js";
import type { Doze } from "./doze.js";
import type { Baseline, Feed } from "./feed.js";
import { InFlight } from "./in-flight.js";
import { Pacer } from "./pacer.js";
import type { SharedMessages } from "./shared-messages.js";
import { type InputActivity, Silence } from "./silence.js";

/** Once a state has waited this long for an ack, states go on the reliable channel, so that deltas stop growing. */
const MAX_DATAGRAM_LAG_SECONDS = 1;
/** No history is kept for a base that is older. */
const MAX_BASE_AGE_SECONDS = 2;
/** On datagrams, events are repeated until they are acknowledged. With more new ones than this, a state goes reliably. */
const MAX_REPEATED_EVENT_BYTES = 2000;
const MIN_FRAGMENTS_FOR_PARITY = 3;
/** From this many players on, halving the pairs of bases is worth a few more bytes. */
const CROWD = 32;
/** With fewer states a second, a base that is one state older could expire before the reliable channel takes over. */
const MIN_SEND_RATE_TO_SHARE = 3;
const PROMPT_SECONDS = 0.25;
/** Clients steer their clocks from about this many reports a second. States without one can share all their bytes. */
const FEEDBACK_PER_SECOND = 5;
/**
 * A message that was sent this long before another and arrives after it is not reported. Later datagrams have repeated
 * its inputs long since, so the client need not lead by enough for its delay.
 */
const STRAGGLER_MS = 275;
/** For how long states flow after a baseline, so that the client can set its clocks, and after a client has asked for them. */
const FIRST_STATES_MS = 1500;
const ASKED_STATES_MS = 500;

/** A player's link, as far as states need it. Nothing here throws. */
export interface StateLink {
  /** Reads the two numbers below from the link. */
  poll(): void;
  readonly datagramBytes: number;
  readonly bufferedBytes: number;
  send(bytes: Uint8Array): void;
  sendDatagram(bytes: Uint8Array): void;
  drop(reason: DisconnectReason): void;
}

/** Decides what one player is sent at each state, and on which channel. */
export class PlayerSender implements Receiver {
  readonly inFlight: InFlight;
  readonly silence: Silence;
  /** The test harness clears this while it needs every client to get the same state. */
  isPaced: boolean = true;
  private pacer: Pacer;
  private link: StateLink | null = null;
  private hadDatagrams: boolean = false;
  private isLinkNew: boolean = true;
  /** Whether the last baseline stood alone, so that later events mean nothing without it. */
  private baselineStoodAlone: boolean = false;
  private baselineBytes: number = 0;
  /** What has been sent reliably after the last baseline. */
  private bytesAfterBaseline: number = 0;
  /** When the last baseline was acknowledged. The time that it took to arrive does not count as lag. */
  private baselineAckedAt: number = 0;
  private promptedAt: number = 0;
  private readonly baselines: RateLimit;
  private readonly feedbackEvery: number;
  private readonly feedback: Feedback = { stampMs: -1, earliness: 0, lateInputs: 0 };
  /** When the stamp in `feedback` came, in the unit of `earliness`. */
  private arrivedAt: number = 0;
  /** Of the acks with a stamp, the one that was sent last. */
  private newestAck: Ack | null = null;

  constructor(
    readonly feed: Feed,
    private readonly settings: Settings,
    clock: TickClock,
    readonly doze: Pick<Doze, "end">,
    private readonly counters: Pick<Counters, "baselines" | "skippedStates">,
    private readonly inputs: InputActivity & { readonly lateCount: number },
  ) {
    const { tickRate, sendEvery, limits } = settings;
    this.inFlight = new InFlight(sendEvery);
    this.silence = new Silence(feed, settings, clock, inputs);
    this.pacer = this.createPacer();
    this.baselines = new RateLimit(limits.maxBaselinesPerMinute, 60 * tickRate);
    this.feedbackEvery = sendEvery * Math.max(1, Math.round(tickRate / sendEvery / FEEDBACK_PER_SECOND));
  }

  /** A link has come. What was in flight on an earlier one may never have arrived. */
  connect(link: StateLink): void {
    const { feed } = this;
    this.link = link;
    this.isLinkNew = true;
    this.pacer = this.createPacer();
    this.feedback.stampMs = -1;
    this.newestAck = null;
    feed.fallBehind();
    if (this.baselineStoodAlone && !feed.acks.hasBaseline) feed.dropEvents();
  }

  disconnect(): void {
    this.doze.end();
    this.link = null;
    this.silence.end(0);
    this.inFlight.clear();
    this.feed.fallBehind();
  }

  /** The next link leads to a client that holds nothing of this world. */
  startAfresh(): void {
    this.baselineStoodAlone = false;
    this.feed.startAfresh();
  }

  /** A hello names the client's newest state, which says nothing of the old link's delay or loss. */
  resumeFrom(newestState: number, tick: number): void {
    this.inFlight.clear();
    this.receiveAck({ tick: newestState, mask: 0, stampMs: 0 }, tick, 0, 0);
  }

  /** `time` is in ticks, with a fraction. A client that knows of a silence and still sends such an ack wants states. */
  receiveAck(ack: Ack, time: number, nowMs: number, playerCount: number): void {
    this.takeAck(ack, time, nowMs, playerCount);
    if (this.silence.isKnownAt(ack.tick)) this.wake();
  }

  /** States flow for a while, although nothing changes. */
  wake(): void {
    this.doze.end();
    this.silence.end(ASKED_STATES_MS);
  }

  receiveQuietAck(ack: Ack, time: number, nowMs: number): void {
    this.takeAck(ack, time, nowMs, 0);
    if (ack.stampMs >= 0) this.silence.isAsked = true;
  }

  private takeAck(ack: Ack, time: number, nowMs: number, playerCount: number): void {
    const { acks, queue, budget } = this.feed;
    const { tickRate, sendEvery } = this.settings;
    if (!acks.hasBaseline) {
      this.baselineAckedAt = Math.floor(time);
      this.silence.end(FIRST_STATES_MS);
    }
    acks.receive(ack, !budget && playerCount >= CROWD && tickRate >= MIN_SEND_RATE_TO_SHARE * sendEvery);
    queue.release(acks.acked);
    const { bytes } = this.inFlight;
    const sentMs = this.inFlight.receive(ack, nowMs);
    if (sentMs !== null) this.pacer.noteAck(ack.tick, sentMs, nowMs, bytes);
    if (ack.stampMs >= 0) this.noteStamp(ack, time);
  }

  private noteStamp(ack: Ack, time: number): void {
    const { newestAck } = this;
    // A stamp wraps at 16 bits.
    const behindMs = newestAck && ack.tick <= newestAck.tick ? ((newestAck.stampMs - ack.stampMs) << 16) >> 16 : 0;
    if (behindMs > STRAGGLER_MS) return;
    if (behindMs <= 0) this.newestAck = ack;
    this.feedback.stampMs = ack.stampMs;
    this.arrivedAt = Math.round(time * EARLINESS_STEPS);
  }

  needsVisitAt(tick: number): number {
    return this.feed.isIdle ? this.silence.lastsUntil(tick) : 0;
  }

  passTo(tick: number): void {
    this.silence.imply(tick);
  }

  /** A baseline waits until all that went before it has arrived, so a slow client cannot be caught in a loop. */
  wantsBaseline(tick: number): boolean {
    const { feed, link } = this;
    const { acks } = feed;
    const { maxLagTicks, tickRate, limits } = this.settings;
    link?.poll();
    const currentAt = Math.max(acks.acked, this.baselineAckedAt, this.silence.confirmedAt);
    const isLagging = acks.hasBaseline && tick - currentAt > maxLagTicks;
    if (isLagging || tick - acks.base > MAX_BASE_AGE_SECONDS * tickRate) feed.fallBehind();
    if (feed.backlogBytes > limits.maxBacklogBytes) feed.dropEvents();
    if (feed.status === "live" || !link) return false;
    return this.isLinkNew || (!this.isBackedUp(link) && acks.acked >= acks.sentReliably);
  }

  send(tick: number, baseline: Baseline | null, deltas: SharedMessages): void {
    const { link, feed } = this;
    // A baseline holds the RPCs that waited for it. If its link has just gone, they are lost.
    if (baseline && !link && feed.startsAfresh) feed.dropEvents();
    if (!link) return;
    if (feed.status !== "live") this.silence.end(0);
    if (baseline) this.sendBaseline(link, baseline.message, tick);
    else if (feed.status === "live") this.sendIfNeeded(link, deltas, tick);
    else if (!this.isLinkNew && !this.isBackedUp(link) && feed.acks.acked < feed.acks.sentReliably)
      this.prompt(link, tick);
  }

  /** Sends all that the client lacks, reliably and whatever its pace. A client that has had no state gets none. */
  sendLast(farewell: LastState): void {
    const { link, feed } = this;
    // `onSyncRequested` runs for it, and may end the connection in its turn.
    this.link = null;
    const message = link && feed.status !== "new" ? farewell.write(feed) : null;
    const followsSilence = message !== null && messageType(message) === DELTA && this.silence.isBaseImplied;
    if (message) link!.send(writeHushed({ ...NO_HUSH, followsSilence }, message));
  }

  private sendBaseline(link: StateLink, message: Uint8Array, tick: number): void {
    if (!this.baselines.allows(tick, 1)) {
      return link.drop({ code: "limit", message: "Too many baselines (limits.maxBaselinesPerMinute)." });
    }
    this.baselineStoodAlone = this.feed.startsAfresh;
    this.isLinkNew = false;
    this.baselineBytes = message.length;
    this.bytesAfterBaseline = 0;
    this.feed.noteBaseline(tick);
    this.silence.end(FIRST_STATES_MS);
    this.inFlight.clear();
    this.noteSent(tick, this.settings.ageMs(), message);
    this.counters.baselines++;
    link.send(message);
  }

  private sendIfNeeded(link: StateLink, deltas: SharedMessages, tick: number): void {
    const { silence } = this;
    if (!silence.passes(tick, deltas, link.datagramBytes > 0)) return this.sendDelta(link, deltas, tick);
    // What else is in flight only repeats the state that has been acknowledged.
    if (silence.confirmedAt === tick) this.inFlight.clear();
    const { isAsked } = silence;
    if (!silence.takeHeartbeat(tick)) return;
    const heartbeat = writeHeartbeat({ tick, feedback: isAsked ? this.feedbackFor(tick) : null });
    // An answer takes the way of the states, whose delay the client wants to know. It asks again if that loses it.
    if (isAsked && link.datagramBytes > 0) link.sendDatagram(heartbeat);
    else link.send(heartbeat);
  }

  private sendDelta(link: StateLink, deltas: SharedMessages, tick: number): void {
    const { sendEvery, tickRate } = this.settings;
    const { feed, pacer, silence } = this;
    const nowMs = this.settings.ageMs();
    if (this.hadDatagrams !== link.datagramBytes > 0) pacer.noteChannelChange(nowMs);
    this.hadDatagrams = link.datagramBytes > 0;
    const isDue = pacer.allows(tick / sendEvery, nowMs) || !this.isPaced || this.isBaseExpiring(tick);
    if (this.isBackedUp(link) ? !this.mustRenewBase(link, tick) : !isDue) return void this.counters.skippedStates++;
    const skipped = (tick - feed.acks.sent) / sendEvery - 1;
    const { stride } = pacer;
    const delta = deltas.encode(feed, this.takeFeedback(tick));
    // A slowed link finds its way back to the full rate only while states flow.
    const hush = silence.takeHush(tick, stride === 1 && tick > (feed.budget?.busyUntil ?? 0));
    const message = writeHushed(hush, skipped > 0 || stride > 1 ? writePaced({ skipped, stride }, delta) : delta);
    if (hush.followsSilence) this.inFlight.rate.assume(tickRate / sendEvery, nowMs);
    const packets = link.datagramBytes > 0 ? this.datagramsOf(message, link.datagramBytes, deltas, tick) : null;
    // Noted first, because a link may deliver at once, and bring the ack before it returns.
    this.feed.acks.noteDelta(tick, packets === null);
    this.noteSent(tick, nowMs, message);
    if (packets) for (const packet of packets) link.sendDatagram(packet);
    else {
      const reliable = this.hadDatagrams
        ? writeHushed(hush, writePaced({ skipped, stride, isDiverted: true }, delta))
        : message;
      this.bytesAfterBaseline += reliable.length;
      link.send(reliable);
    }
  }

  private noteSent(tick: number, nowMs: number, message: Uint8Array): void {
    this.pacer.noteSent(tick, nowMs);
    this.inFlight.add(tick, nowMs, message.length);
  }

  /** Null if the state has to go on the reliable channel. */
  private datagramsOf(
    message: Uint8Array,
    datagramBytes: number,
    deltas: SharedMessages,
    tick: number,
  ): readonly Uint8Array[] | null {
    const { acks, queue } = this.feed;
    const { tickRate } = this.settings;
    const lag = (tick - this.inFlight.oldestTick) / tickRate;
    const count = fragmentCount(message.length, datagramBytes);
    if (!acks.hasBaseline || lag > MAX_DATAGRAM_LAG_SECONDS || count > MAX_FRAGMENTS) return null;
    // A data channel that has lost all of its window sends nothing until a timeout, and the stream has a window of its own.
    if (this.pacer.isOverdue || this.silence.needsOrder) return null;
    if (this.isBaseExpiring(tick) || queue.bytesAfter(acks.sent) > MAX_REPEATED_EVENT_BYTES) return null;
    if (count === 1) return [message];
    const isLossy = lag > MAX_DATAGRAM_LAG_SECONDS / 2 || this.inFlight.isLossy(this.settings.ageMs());
    return deltas.split(message, count, isLossy && count >= MIN_FRAGMENTS_FOR_PARITY);
  }

  /** A baseline on its way does not count, or a large one would hold up the deltas that it needs next. */
  private isBackedUp({ bufferedBytes }: StateLink): boolean {
    const waiting = this.feed.acks.hasBaseline ? bufferedBytes : Math.min(bufferedBytes, this.bytesAfterBaseline);
    return waiting > this.settings.limits.maxBufferedBytes;
  }

  /** A baseline that takes long to arrive is followed by a delta now and then, or it would be too old to build on. */
  private mustRenewBase({ bufferedBytes }: StateLink, tick: number): boolean {
    const hasRoom = bufferedBytes <= this.settings.limits.maxBufferedBytes + this.baselineBytes;
    return hasRoom && !this.feed.acks.hasBaseline && this.isBaseExpiring(tick);
  }

  /** Whether this is the last state that can build on the base. Only one on the reliable channel is sure to renew it. */
  private isBaseExpiring(tick: number): boolean {
    const { sendEvery, tickRate } = this.settings;
    return tick + sendEvery - this.feed.acks.base > MAX_BASE_AGE_SECONDS * tickRate;
  }

  private createPacer(): Pacer {
    return new Pacer(this.inFlight, (1000 * this.settings.sendEvery) / this.settings.tickRate);
  }

  /** A hidden tab acknowledges only when a message comes, and not every time. */
  private prompt(link: StateLink, tick: number): void {
    if (tick - this.promptedAt < PROMPT_SECONDS * this.settings.tickRate) return;
    this.promptedAt = tick;
    this.bytesAfterBaseline++;
    link.send(Uint8Array.of(PROMPT));
  }

  private takeFeedback(tick: number): Feedback | null {
    return tick - (tick % this.feedbackEvery) > this.feed.acks.sent ? this.feedbackFor(tick) : null;
  }

  private feedbackFor(tick: number): Feedback | null {
    const { feedback } = this;
    const earliness = tick * EARLINESS_STEPS - this.arrivedAt;
    if (feedback.stampMs < 0 || earliness > this.settings.tickRate * EARLINESS_STEPS) return null;
    feedback.earliness = Math.max(0, earliness);
    feedback.lateInputs = this.inputs.lateCount;
    return feedback;
  }
}
