import { RateMeter } from "../../store/rate-meter.js";
import { ACK_MASK_BITS, type Ack } from "../../wire/messages/input.js";
import { LONG_AGO_MS } from "../settings.js";

const LOSS_MEMORY_MS = 10_000;

/** What is kept of each state. */
const TICK = 0;
const SENT_MS = 1;
const BYTES = 2;
/** A power of two, as the length of the ring then is. */
const SIZE = 4;

/** The states on one player's link that await an ack, and what the acks have shown of the link. */
export class InFlight {
  count: number = 0;
  bytes: number = 0;
  readonly rate: RateMeter = new RateMeter();
  private lostAtMs: number = LONG_AGO_MS;
  /** A ring that starts at `first`. */
  private states: number[] = new Array<number>(8 * SIZE).fill(0);
  private first: number = 0;
  private roundTripMicros: number = 0;
  /** The share of recent states that the client did not keep. */
  loss: number = 0;

  constructor(private readonly sendEvery: number) {}

  /** From sending a state to its first ack, smoothed. */
  get roundTripMs(): number {
    return this.roundTripMicros / 1000;
  }

  /** Infinity if no state is in flight. */
  get oldestTick(): number {
    return this.count > 0 ? this.states[this.first + TICK]! : Infinity;
  }

  /** Infinity if no state is in flight. */
  get oldestSentMs(): number {
    return this.count > 0 ? this.states[this.first + SENT_MS]! : Infinity;
  }

  /** Whether the link has lately lost a state. */
  isLossy(nowMs: number): boolean {
    return nowMs - this.lostAtMs < LOSS_MEMORY_MS;
  }

  add(tick: number, nowMs: number, bytes: number): void {
    if (this.count * SIZE === this.states.length) this.grow();
    const { states } = this;
    const at = (this.first + this.count++ * SIZE) & (states.length - 1);
    states[at + TICK] = tick;
    states[at + SENT_MS] = nowMs;
    states[at + BYTES] = bytes;
    this.bytes += bytes;
    this.rate.note(nowMs);
  }

  /** Returns when the acknowledged state was sent, or null if the ack says nothing new. */
  receive({ tick, mask }: Ack, nowMs: number): number | null {
    const { states } = this;
    let sentMs: number | null = null;
    for (; this.count > 0 && states[this.first + TICK]! <= tick; this.count--) {
      const ticksBack = tick - states[this.first + TICK]!;
      if (ticksBack === 0) sentMs = states[this.first + SENT_MS]!;
      const back = ticksBack && ticksBack / this.sendEvery;
      // The mask says nothing of older states.
      if (back <= ACK_MASK_BITS) this.noteFate(back > 0 && (mask & (1 << (back - 1))) === 0, nowMs);
      this.bytes -= states[this.first + BYTES]!;
      this.first = (this.first + SIZE) & (states.length - 1);
    }
    if (sentMs === null) return null;
    const error = 1000 * (nowMs - sentMs) - this.roundTripMicros;
    this.roundTripMicros += this.roundTripMicros > 0 ? Math.round(error / 8) : error;
    return sentMs;
  }

  /** No ack will come for what is in flight. */
  clear(): void {
    this.count = this.bytes = 0;
  }

  private noteFate(isLost: boolean, nowMs: number): void {
    if (isLost) this.lostAtMs = nowMs;
    if (this.lostAtMs !== LONG_AGO_MS) this.loss += (Number(isLost) - this.loss) / 100;
  }

  private grow(): void {
    // In two copies of a full ring, the states stand in a row from `first` on.
    this.states = this.states.concat(this.states);
  }
}
