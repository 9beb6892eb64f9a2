import type { Welcome } from "../../wire/messages/welcome.js";
import type { LocalClock } from "./local-clock.js";
import { Estimate, SNAP_SECONDS, steer } from "./steering.js";

/** For how long after a loss the margins allow for more. */
const LOSS_MEMORY_SECONDS = 10;
/** So many states in a row that are far from their expected time, and evenly spaced, set a new expectation. */
const STATES_TO_SNAP = 3;

/** The time, in ticks, at which remote entities are shown. */
export class PlaybackClock {
  time: number = 0;
  /** The share of states that never came, or came too late to use. */
  loss: number = 0;
  /** Local time minus tick, for the states that arrive. */
  private readonly arrivals: Estimate;
  private lossyUntil: number = -Infinity;
  private farStates: number = 0;

  constructor(
    private readonly clock: LocalClock,
    private readonly welcome: Welcome,
  ) {
    const { tickRate, sendEvery } = welcome;
    this.arrivals = new Estimate(Math.max(8, tickRate / sendEvery), tickRate * SNAP_SECONDS);
  }

  get jitter(): number {
    return this.arrivals.jitter;
  }

  get lossy(): boolean {
    return this.now < this.lossyUntil;
  }

  private get now(): number {
    return this.clock.ticksAt(this.welcome.tickRate);
  }

  private get delay(): number {
    const { tickRate, sendEvery } = this.welcome;
    return sendEvery * (this.lossy ? 2 : 1) + 1.5 * this.jitter + 0.025 * tickRate;
  }

  noteLoss(): void {
    this.lossyUntil = this.now + LOSS_MEMORY_SECONDS * this.welcome.tickRate;
  }

  /** Returns whether the states have come to arrive far later than they did. */
  noteState(tick: number, missed: number): boolean {
    const { arrivals, welcome } = this;
    const sample = this.now - tick;
    // The states behind a stall come all at once. Those after a pause of the server keep their spacing.
    if (Math.abs(sample - arrivals.mean) <= SNAP_SECONDS * welcome.tickRate) this.farStates = 0;
    else if (Math.abs(sample - arrivals.last) < 0.75 * welcome.sendEvery) this.farStates++;
    const hasSlipped = this.farStates >= STATES_TO_SNAP && sample > arrivals.mean;
    if (this.farStates >= STATES_TO_SNAP) arrivals.snapTo(sample);
    arrivals.add(sample);
    this.loss = (1 - (1 - this.loss) * 0.99 ** missed) * 0.99;
    if (missed > 0) this.noteLoss();
    return hasSlipped;
  }

  start(tick: number): void {
    this.time = tick - this.delay;
  }

  advance(elapsed: number, newest: number): number {
    const target = this.now - this.arrivals.mean - this.delay;
    this.time = Math.min(this.time + steer(elapsed, target - elapsed - this.time), newest);
    this.jumpIfFarBehind(newest);
    return this.time;
  }

  jumpTo(time: number): number {
    return (this.time = time);
  }

  /** Returns whether it jumped. */
  jumpIfFarBehind(newest: number): boolean {
    if (newest - this.delay - this.time <= this.welcome.tickRate) return false;
    this.start(newest);
    this.arrivals.snapTo(this.now - newest);
    return true;
  }
}
