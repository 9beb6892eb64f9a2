import { EARLINESS_STEPS, type Feedback } from "../../wire/messages/delta.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { LocalClock } from "../clocks/local-clock.js";
import { Estimate } from "../clocks/steering.js";
import type { Session } from "../session/session.js";

/** What the headers around a message are taken to cost. Inputs are so small that their number matters most. */
const HEADER_BYTES = 40;
/** A queue is taken to stand once this many messages in a row were this much slower than the quickest. */
const QUEUE_MS = 200;
const QUEUE_ECHOES = 3;
/** The shares of the link's measured rate that inputs get while its queue drains, and just after. */
const DRAINING_SHARE = 1 / 3;
const STEADY_SHARE = 0.8;
/** The rate then grows, slowly at first, and has doubled after this long. */
const DOUBLING_MS = 20_000;
/** The rate is safe for this long. It then nears the link's, and a far shorter queue is enough to set it back. */
const SAFE_MS = 7000;
const SHORT_QUEUE_MS = 10;
/** A delay that changes by less than this share of the time that passes belongs to the route, and not to a queue. */
const MIN_SLOPE = 0.15;
/** Jitter spreads the delays over about this many times their `Scatter`. It takes that much more to show a queue. */
const SCATTERS_A_SPREAD = 6;
const SCATTER_ECHOES = 12;
const BURST_MS = 50;
/** With no echo for this much longer than usual, inputs leave ever less often, down to one in each gap. */
const PATIENCE_MS = 1200;
const MAX_GAP_MS = 250;
/** In bytes a millisecond: a small input in each gap. With less, `inputHoldMs` could take the player for gone. */
const MIN_RATE = (HEADER_BYTES + 20) / MAX_GAP_MS;
const MAX_AWAITED = 1024;

interface Sent {
  readonly stampMs: number;
  readonly sentMs: number;
  /** All that had been sent before it. */
  readonly bytes: number;
}

interface Echoed extends Sent {
  /** By the server's clock. */
  readonly arrivedMs: number;
}

/** How far a delay goes to and fro. A queue grows or drains for many echoes in a row, and so adds little to it. */
class Scatter {
  ms: number = 0;
  private lastMs: number | null = null;
  private lastStepMs: number = 0;

  add(delayMs: number): void {
    const stepMs = delayMs - (this.lastMs ?? delayMs);
    const undoneMs = stepMs * this.lastStepMs < 0 ? Math.min(Math.abs(stepMs), Math.abs(this.lastStepMs)) : 0;
    this.ms += (undoneMs - this.ms) / SCATTER_ECHOES;
    this.lastMs = delayMs;
    this.lastStepMs = stepMs;
  }
}

/**
 * Says how much input the way to the server has room for. A queue there is invisible to the sender, so this watches how
 * long the messages took whose stamps the server echoes. A link that keeps up is never limited.
 */
export class Uplink {
  private awaited: Sent[] = [];
  /** The last echoes, as long as all of them have met a queue. */
  private slow: Echoed[] = [];
  /** The first includes the difference between the two clocks. */
  private quickestUpMs: number = Infinity;
  private quickestRoundMs: number = Infinity;
  /** The way up while the rate is safe. */
  private readonly usualUp: Estimate = new Estimate(6, QUEUE_MS);
  private readonly scatter: Scatter = new Scatter();
  /** What the link carried in a millisecond when it was last full. */
  private capacity: number = Infinity;
  private isDraining: boolean = false;
  /** When the rate was last set. */
  private changedMs: number = -Infinity;
  /** The bytes that inputs could use at `spentMs`. It is negative after a message that was larger than that. */
  private credit: number = 0;
  private spentMs: number = -Infinity;
  /** When the rate last held anything back. */
  private tightMs: number = -Infinity;
  private headerBytes: number = 0;

  constructor(
    private readonly welcome: Welcome,
    private readonly clock: LocalClock,
    private readonly session: Pick<Session, "traffic" | "datagramBytes">,
  ) {}

  /** Whether a new input may leave. */
  get hasRoom(): boolean {
    const gapMs = Math.min(this.overdueMs / 4, MAX_GAP_MS);
    return this.clock.nowMs - this.spentMs >= gapMs && this.creditNow >= 0;
  }

  /** Whether there is also room to repeat what has left before. */
  get hasSpareRoom(): boolean {
    return this.slow.length === 0 && this.hasSpareCredit;
  }

  /** Another link may take another route. */
  startAfresh(): void {
    this.awaited = [];
    this.slow = [];
    this.quickestUpMs = this.quickestRoundMs = this.capacity = Infinity;
    this.isDraining = false;
  }

  /** A silent server echoes nothing, which is no sign of a queue. */
  rest(): void {
    if (this.awaited.length + this.slow.length > 0) this.awaited.length = this.slow.length = 0;
  }

  /** Counts a message with inputs or a tap. */
  spend(bytes: number): void {
    this.credit = this.capacity < Infinity ? this.creditNow - bytes - HEADER_BYTES : 0;
    this.spentMs = this.clock.nowMs;
    this.headerBytes += HEADER_BYTES;
    if (!this.hasSpareCredit) this.tightMs = this.spentMs;
  }

  noteStamp(stampMs: number): void {
    const sent = { stampMs, sentMs: this.clock.nowMs, bytes: this.session.traffic.bytesSent + this.headerBytes };
    if (this.awaited.push(sent) > MAX_AWAITED) this.awaited.shift();
  }

  /** `tick` is that of the state which brought the echo. */
  hear({ stampMs, earliness }: Feedback, tick: number): void {
    const sent = this.awaited.splice(0, this.awaited.findLastIndex((each) => each.stampMs === stampMs) + 1).at(-1);
    if (!sent) return;
    const tickMs = 1000 / this.welcome.tickRate;
    const heldMs = (earliness / EARLINESS_STEPS) * tickMs;
    const arrivedMs = tick * tickMs - heldMs;
    const upMs = arrivedMs - sent.sentMs;
    const roundMs = this.clock.nowMs - sent.sentMs - heldMs;
    this.quickestUpMs = Math.min(this.quickestUpMs, upMs);
    this.quickestRoundMs = Math.min(this.quickestRoundMs, roundMs);
    this.scatter.add(upMs);
    // What left before the draining started cannot show whether it helps.
    if (this.isDraining && sent.sentMs < this.changedMs) return;
    const longMs = QUEUE_MS + SCATTERS_A_SPREAD * this.scatter.ms;
    // The way up alone also grows when a clock drifts, and the round trip alone when the way down is full.
    const isLong = Math.min(upMs - this.quickestUpMs, roundMs - this.quickestRoundMs) >= longMs;
    if (!isLong && !this.showsShortQueue(upMs)) {
      this.slow = [];
      if (this.isDraining) this.setDraining(false);
    } else if (this.slow.push({ ...sent, arrivedMs }) >= QUEUE_ECHOES) this.meetQueue(isLong, upMs, roundMs);
  }

  private showsShortQueue(upMs: number): boolean {
    const { usualUp } = this;
    const { nowMs } = this.clock;
    if (this.isDraining || this.capacity === Infinity || nowMs - this.tightMs > PATIENCE_MS) return false;
    if (nowMs - this.changedMs > SAFE_MS) return upMs > usualUp.mean + 2 * usualUp.jitter + SHORT_QUEUE_MS;
    usualUp.add(upMs);
    return false;
  }

  private meetQueue(isLong: boolean, upMs: number, roundMs: number): void {
    const first = this.slow[0]!;
    const last = this.slow.at(-1)!;
    const arrivingMs = Math.max(1, last.arrivedMs - first.arrivedMs);
    const sendingMs = last.sentMs - first.sentMs;
    const growthMs = arrivingMs - sendingMs;
    const flatMs = MIN_SLOPE * sendingMs + (SCATTERS_A_SPREAD / 2) * this.scatter.ms;
    this.slow = [];
    if (!this.isDraining || growthMs > flatMs) {
      this.capacity = (last.bytes - first.bytes + 1) / arrivingMs;
      this.setDraining(isLong);
    } else if (growthMs > -flatMs) {
      this.quickestUpMs = upMs;
      this.quickestRoundMs = roundMs;
      this.capacity = Infinity;
      this.setDraining(false);
    }
  }

  private setDraining(isDraining: boolean): void {
    this.isDraining = isDraining;
    this.changedMs = this.clock.nowMs;
  }

  /** In bytes a millisecond. */
  private get rate(): number {
    const growth = 1 + ((this.clock.nowMs - this.changedMs) / DOUBLING_MS) ** 2;
    return Math.max(MIN_RATE, this.capacity * (this.isDraining ? DRAINING_SHARE : STEADY_SHARE * growth));
  }

  private get creditNow(): number {
    const { rate } = this;
    return rate < Infinity ? Math.min(this.credit + rate * (this.clock.nowMs - this.spentMs), rate * BURST_MS) : rate;
  }

  private get hasSpareCredit(): boolean {
    return this.creditNow >= (this.rate * BURST_MS) / 2;
  }

  /** By how much an echo is late. A stream that is stuck keeps all that it is given, while datagrams are just lost. */
  private get overdueMs(): number {
    const { nowMs } = this.clock;
    const { sendEvery, tickRate } = this.welcome;
    if (this.session.datagramBytes > 0) return 0;
    const roundMs = this.quickestRoundMs < Infinity ? this.quickestRoundMs : PATIENCE_MS;
    return nowMs - (this.awaited[0]?.sentMs ?? nowMs) - roundMs - (1000 * sendEvery) / tickRate - PATIENCE_MS;
  }
}
