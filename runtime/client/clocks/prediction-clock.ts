import { EARLINESS_STEPS, type Feedback } from "../../wire/messages/delta.js";
import type { LocalClock } from "./local-clock.js";
import { Estimate, SNAP_SECONDS, steer } from "./steering.js";

/** Covers the rounding in stamps and reports, and a timer that fires a little late. */
const SAFETY_SECONDS = 0.01;
const MAX_FRAME_SECONDS = 0.1;
/** On an uneven link or page, a report within this many times the jitter is no sign of a pause or a new route. */
const JITTERS_TO_SNAP = 4;

/** The time, in ticks, at which owned entities are predicted: far enough ahead for each input to arrive in time. */
export class PredictionClock {
  time: number = 0;
  /** The server's own time, taking the way up to be as long as the way down. */
  serverTime: number = 0;
  lateInputs: number = 0;
  /** The server's time when a packet arrives, minus the local time when it was sent. */
  private offsets: Estimate | null = null;
  /** What stands in for them from a restart until the next report: a guess from the states and the round trip. */
  private guessedOffset: number = 0;
  /** A packet that left before this says nothing of the present. */
  private restartMs: number = 0;
  private lastStampMs: number = -1;
  private lastWasLate: boolean = false;
  private knowsRoundTrip: boolean = false;
  /** The longest recent frame. An input can leave this long after its tick is due. */
  private frame: number = 0;

  constructor(
    private readonly clock: LocalClock,
    private readonly tickRate: number,
    /** The way down, whose jitter and loss say something of the way up. */
    private readonly states: { readonly jitter: number; readonly lossy: boolean },
    /** In ticks. */
    public roundTrip: number,
  ) {}

  /** The tick that the server will have reached when a packet that leaves now arrives. */
  get arrivalTime(): number {
    return this.clock.ticksAt(this.tickRate) + (this.offsets?.mean ?? this.guessedOffset);
  }

  get jitter(): number {
    return Math.max(this.offsets?.jitter ?? 0, this.states.jitter);
  }

  /** Where `time` should be now. */
  get target(): number {
    const margin = 2 * this.jitter + this.frame + SAFETY_SECONDS * this.tickRate + (this.states.lossy ? 2 : 0);
    return this.arrivalTime + margin;
  }

  start(tick: number): void {
    this.restart(tick);
    this.frame = 1;
    this.time = this.target;
    this.serverTime = this.arrivalTime - this.roundTrip / 2;
  }

  /** Forgets the reports so far, since one of the two clocks has paused or jumped. */
  restart(tick: number): void {
    this.offsets = null;
    this.guessedOffset = -Infinity;
    this.restartMs = Math.floor(this.clock.nowMs);
    this.noteState(tick);
  }

  /** The route or a clock has changed in a silence, so the next reports count for more than all before them. */
  relearn(): void {
    this.offsets?.relearn();
    this.knowsRoundTrip = false;
  }

  /** The state that came soonest gives the best guess, as when a server catches up after its pause. */
  noteState(tick: number): void {
    this.guessedOffset = Math.max(this.guessedOffset, tick + this.roundTrip - this.clock.ticksAt(this.tickRate));
  }

  hear({ stampMs, earliness, lateInputs }: Feedback, tick: number): void {
    const { clock, tickRate } = this;
    this.lateInputs += (lateInputs - this.lateInputs) & 255;
    if (stampMs === this.lastStampMs) return;
    this.lastStampMs = stampMs;
    const ageMs = ((Math.floor(clock.nowMs) - stampMs) & 0xffff) + (clock.nowMs % 1);
    if (clock.nowMs - ageMs < this.restartMs - 0.5) return;
    const age = (ageMs * tickRate) / 1000;
    const offset = tick - earliness / EARLINESS_STEPS - (clock.ticksAt(tickRate) - age);
    const roundTrip = Math.max(0, age - earliness / EARLINESS_STEPS);
    const snap = Math.max(SNAP_SECONDS * tickRate, JITTERS_TO_SNAP * this.jitter);
    const error = offset - (this.offsets?.mean ?? offset);
    // No link makes a packet far too early. One that is far too late met a stall, and two mean a new route.
    if (error < -snap) return this.restart(tick);
    this.lastWasLate = error > snap && !this.lastWasLate;
    if (this.lastWasLate) return;
    if (error > snap) this.offsets = null;
    const change = roundTrip - this.roundTrip;
    this.roundTrip += this.offsets && this.knowsRoundTrip ? Math.min(change, snap) / 8 : change;
    this.knowsRoundTrip = true;
    (this.offsets ??= new Estimate(12, Infinity)).add(offset);
  }

  advance(elapsed: number): number {
    const { tickRate } = this;
    this.frame = Math.max(Math.min(elapsed, MAX_FRAME_SECONDS * tickRate), this.frame * 0.5 ** (elapsed / tickRate));
    this.serverTime = this.follow(this.serverTime, this.arrivalTime - this.roundTrip / 2, elapsed);
    return (this.time = this.follow(this.time, this.target, elapsed));
  }

  private follow(time: number, target: number, elapsed: number): number {
    const error = target - elapsed - time;
    return time + (Math.abs(error) > SNAP_SECONDS * this.tickRate ? elapsed + error : steer(elapsed, error));
  }
}
