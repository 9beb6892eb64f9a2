import { LONG_AGO_MS } from "../settings.js";
import type { InFlight } from "./in-flight.js";
import { QueueGauge } from "./queue-gauge.js";
import { StrideSearch } from "./stride-search.js";

/** With less than a packet in flight, any queue is of someone else's making, and skipping would not shorten it. */
const MIN_QUEUE_BYTES = 1200;
/** A client acknowledges at its next tick, and at the latest after 100 ms. */
const MIN_ACK_WAIT_MS = 30;
const MAX_ACK_WAIT_MS = 100;
/** On a trusted link, a queue must stand out from the jitter by this many times more. */
const TRUSTED_JITTERS = 4;
/** An ack that is this late stops the states on any link. */
const STALL_MS = 1000;
/** For how long after it is back at the full rate a link is still watched. */
const WARY_MS = 20_000;
/** A queue that lasts for this many strides makes the stride longer. The window bounds a shorter one. */
const STRIDES_OF_QUEUE = 10;
/** A window that stretches the time between states by this much, on average, counts as a queue too. */
const MAX_STRETCH = 1.3;
const STRETCH_SPAN = 8;
const MAX_GAP = 3;
/** Loss stalls a data channel although its path has room. So many states may then take the stream, with no wait. */
const STATES_PAST_WINDOW = 3;
/** A floor that no ack has come near for this long may be out of date. */
const FLOOR_MEMORY_MS = 3000;
/** A state that is this much later than its time shows that the server has paused. */
const PAUSE_MS = 100;

/**
 * Chooses which states one link gets, so that they do not wait in queues that the server cannot see.
 *
 * A link is trusted, and gets every state, until its delay keeps growing. From then on the pacer is wary. A stride
 * spaces the states evenly at about the rate that the link carries, and a window holds them back whenever more are in
 * flight than an empty link would have.
 */
export class Pacer {
  /** Whether the state that has just been allowed goes only because the acks for those before it are overdue. */
  isOverdue: boolean = false;
  private hasSlowed: boolean = false;
  /** The gauge of a calm link rests, and keeps its figures, while the delays stay in this range. */
  private restFromMs: number = 0;
  private restBelowMs: number = 0;
  /** Whether a state that the stride called for has been held back. The next goes as soon as it can. */
  private isOwed: boolean = false;
  /** The newest state that left with no other in flight. */
  private aloneTick: number = 0;
  private sentAtMs: number = 0;
  private askedAtMs: number | null = null;
  /** A longer time between two states is a pause. */
  private readonly pauseMs: number;
  /** When the server's last pause ended. Acks waited for it, which says nothing of the link. */
  private resumedAtMs: number = LONG_AGO_MS;
  private readonly gauge: QueueGauge;
  private readonly search: StrideSearch;
  /** When the readings began to show a queue. */
  private queuedSinceMs: number | null = null;
  /** The mean time between the states that were sent at this stride, as a multiple of its interval. */
  private stretch: number = 1;

  constructor(
    private readonly inFlight: Pick<InFlight, "count" | "bytes" | "oldestSentMs" | "isLossy">,
    /** The time between two states at the full rate. */
    private readonly stateMs: number,
  ) {
    this.gauge = new QueueGauge(Math.min(Math.max(Math.round(stateMs), MIN_ACK_WAIT_MS), MAX_ACK_WAIT_MS));
    this.pauseMs = Math.round(stateMs) + PAUSE_MS;
    this.search = new StrideSearch(Math.max(1, Math.round(1000 / stateMs)));
  }

  get stride(): number {
    return this.hasSlowed ? this.search.stride : 1;
  }

  private get intervalMs(): number {
    return this.stride * this.stateMs;
  }

  /** How many states may be in flight: as many as on an empty link, and one fewer while the link shows a queue. */
  private get window(): number {
    const { floorMs, delayMs, jitterMs, noiseMs } = this.gauge;
    // At the full rate it must not hold back a link that has recovered.
    const flightMs = floorMs + (this.stride === 1 ? noiseMs : jitterMs);
    return Math.max(2, Math.ceil(flightMs / this.intervalMs)) - Number(delayMs > floorMs + this.intervalMs + noiseMs);
  }

  /** Is asked at every state. `serial` counts the server's states. */
  allows(serial: number, nowMs: number): boolean {
    if (this.hasPaused(nowMs)) this.resumedAtMs = nowMs;
    this.askedAtMs = nowMs;
    return this.isCarefree(nowMs) || this.isTurn(serial, nowMs);
  }

  private isTurn(serial: number, nowMs: number): boolean {
    const sinceSentMs = nowMs - this.sentAtMs;
    const isDue = this.stride === 1 || (serial % this.stride === 0 && sinceSentMs > 0.6 * this.intervalMs);
    if (!isDue && !this.isOwed) return false;
    const holdMs = this.holdMs(nowMs);
    this.isOwed = holdMs !== null && sinceSentMs < holdMs;
    this.isOverdue = holdMs !== null;
    if (this.isOwed) return false;
    // A state that goes past the window shows, as one that waits for it does, that the stride is too short.
    const gap = holdMs === 0 ? 2 : Math.min(sinceSentMs / this.intervalMs, MAX_GAP);
    if (this.sentAtMs <= this.search.changedAtMs || this.gauge.isSounding) this.stretch = 1;
    else this.stretch += (gap - this.stretch) / STRETCH_SPAN;
    if (this.inFlight.count > 0) this.gauge.giveUpSounding();
    return true;
  }

  /** States now take another way, whose jitter has yet to be seen. */
  noteChannelChange(nowMs: number): void {
    this.endRest(nowMs);
    this.gauge.forgetJitter();
  }

  /** Is told before the state counts as in flight. */
  noteSent(tick: number, nowMs: number): void {
    this.sentAtMs = nowMs;
    if (this.inFlight.count === 0) this.aloneTick = tick;
  }

  /** The first ack of a state has come. `bytes` were in flight until then. */
  noteAck(tick: number, sentMs: number, nowMs: number, bytes: number): void {
    const delayMs = nowMs - sentMs;
    if (delayMs >= this.restFromMs && delayMs < this.restBelowMs) return;
    if (this.hasPaused(nowMs) || nowMs < this.resumedAtMs + PAUSE_MS) return;
    const { gauge, search } = this;
    this.endRest(nowMs);
    const hasReading = gauge.add(delayMs, nowMs, tick === this.aloneTick);
    // A stride is judged by the states that were sent at it.
    if (sentMs <= search.changedAtMs) return gauge.startReading(nowMs);
    if (!hasReading || gauge.isSounding) return;
    this.judgeReading(nowMs, bytes);
    if (this.hasSlowed || !gauge.isCalm) return;
    this.restFromMs = gauge.floorMs;
    this.restBelowMs = gauge.floorMs + gauge.grainMs;
  }

  private endRest(nowMs: number): void {
    if (this.restBelowMs > 0) this.gauge.resume(nowMs);
    this.restBelowMs = 0;
  }

  private judgeReading(nowMs: number, bytes: number): void {
    const { gauge, search } = this;
    const hasQueue = bytes >= MIN_QUEUE_BYTES && this.queueMs(nowMs) > this.intervalMs + gauge.noiseMs;
    const isHeldBack = this.stretch > MAX_STRETCH && this.isWary(nowMs);
    if (!hasQueue && !isHeldBack) {
      this.queuedSinceMs = null;
      return search.tryShortening(gauge, nowMs, this.inFlight.isLossy(nowMs));
    }
    search.endCalm();
    this.queuedSinceMs ??= nowMs;
    const patienceMs = STRIDES_OF_QUEUE * (this.intervalMs - this.stateMs);
    if (nowMs - this.queuedSinceMs >= Math.min(patienceMs, STALL_MS)) this.slowDown(nowMs);
  }

  /** The common case: a link that has never been slowed, has lost nothing of late, and has no ack long overdue. */
  private isCarefree(nowMs: number): boolean {
    const { inFlight } = this;
    if (this.hasSlowed || this.isOwed || this.isOverdue) return false;
    return inFlight.bytes < MIN_QUEUE_BYTES || (nowMs - inFlight.oldestSentMs < STALL_MS && !inFlight.isLossy(nowMs));
  }

  /**
   * For how long after the last state the next must wait, or null if no ack is overdue. A hold always ends, because
   * what is in flight may be lost, and a hidden tab acknowledges only when more comes.
   */
  private holdMs(nowMs: number): number | null {
    const { inFlight, gauge } = this;
    if (inFlight.bytes < (gauge.isSounding ? 1 : MIN_QUEUE_BYTES)) return null;
    const waitedMs = nowMs - Math.max(inFlight.oldestSentMs, this.resumedAtMs);
    const isStalled = waitedMs > gauge.floorMs + this.intervalMs + STALL_MS;
    if (isStalled && inFlight.oldestSentMs > this.search.changedAtMs) this.slowDown(nowMs);
    if (isStalled || gauge.isSounding) return Math.max(1.5 * gauge.delayMs + MAX_ACK_WAIT_MS, waitedMs / 2);
    const isWary = this.isWary(nowMs);
    if (!isWary && !this.losesPackets(nowMs)) return null;
    // A lost state seems to be in flight until the next is acknowledged, and a trusted client may be slow to do that.
    const spare = Number(inFlight.isLossy(nowMs)) + (isWary ? 0 : Math.round(MAX_ACK_WAIT_MS / this.stateMs));
    const excess = inFlight.count - this.window - spare;
    if (excess < 0) return null;
    return excess < STATES_PAST_WINDOW && inFlight.isLossy(nowMs) ? 0 : Math.max(gauge.floorMs, waitedMs / 2);
  }

  /** What counts as a queue. A trusted link may just have changed its route, unless it loses packets too. */
  private queueMs(nowMs: number): number {
    const { gauge } = this;
    if (this.isWary(nowMs)) return gauge.queueMs;
    return (this.losesPackets(nowMs) ? gauge.queueMs : gauge.growthMs) - TRUSTED_JITTERS * gauge.jitterMs;
  }

  private slowDown(nowMs: number): void {
    const { gauge } = this;
    this.endRest(nowMs);
    if (!this.hasSlowed || nowMs - gauge.floorSeenAtMs > FLOOR_MEMORY_MS) gauge.startSounding();
    this.hasSlowed = true;
    this.queuedSinceMs = null;
    this.search.lengthen(this.stride + gauge.steepRiseMs / this.stateMs, nowMs);
  }

  private isWary(nowMs: number): boolean {
    return this.stride > 1 || nowMs - this.search.changedAtMs < WARY_MS;
  }

  /** With jitter, states that seem lost may only have been overtaken. */
  private losesPackets(nowMs: number): boolean {
    return this.inFlight.isLossy(nowMs) && this.gauge.isSteady;
  }

  private hasPaused(nowMs: number): boolean {
    return this.askedAtMs !== null && nowMs - this.askedAtMs > this.pauseMs;
  }
}
