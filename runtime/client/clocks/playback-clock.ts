import { RateMeter } from "../../store/rate-meter.js";
import type { Pace } from "../../wire/messages/paced.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { LocalClock } from "./local-clock.js";
import { Estimate, SNAP_SECONDS, steer } from "./steering.js";

/** For how long after a loss the margins allow for more. */
const LOSS_MEMORY_SECONDS = 10;
/** So many states in a row that are far from their expected time, and evenly spaced, set a new expectation. */
const STATES_TO_SNAP = 3;

/** For how long after the server has skipped a state playback may hurry, and about how soon it makes up for lost time. */
const PACED_MEMORY_SECONDS = 3;
const HURRY_SECONDS = 0.1;
/** Less lost time than this is left to steering. */
const SLACK_SECONDS = 0.04;
/** In a silence, a message may be this far from its expected time, beside the jitter. The margins cover that. */
const DRIFT_SECONDS = 0.015;

/** The time, in ticks, at which remote entities are shown. */
export class PlaybackClock {
  time: number = 0;
  /** The share of the states sent that never came, or came too late to use. */
  loss: number = 0;
  /** The share of the states received that the server moved from the datagrams to the reliable channel. */
  diverted: number = 0;
  readonly rate: RateMeter = new RateMeter();
  /** Local time minus tick, for the states that arrive. */
  private readonly arrivals: Estimate;
  private lossyUntil: number = -Infinity;
  private pacedUntil: number = -Infinity;
  /** The server sends one state in this many. */
  private stride: number = 1;
  private farStates: number = 0;
  /** When the present silence started. It shows nothing of the link's loss, so the memory of that stands still. */
  private silentSince: number | null = null;
  /** The mean of `arrivals` when the server last reported on the way up, which the prediction clock is set by. */
  private reportedMean: number | null = null;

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
    return (this.silentSince ?? this.now) < this.lossyUntil;
  }

  private get now(): number {
    return this.clock.ticksAt(this.welcome.tickRate);
  }

  /** How far playback means to stay behind the states. */
  get delay(): number {
    const { tickRate, sendEvery } = this.welcome;
    return sendEvery * Math.max(this.stride, this.lossy ? 2 : 1) + 1.5 * this.jitter + 0.025 * tickRate;
  }

  /** Follows each state, and says whether a silence follows it. */
  noteSilence(isSilent: boolean): void {
    if (this.silentSince !== null) this.lossyUntil += this.now - this.silentSince;
    this.silentSince = isSilent ? this.now : null;
  }

  noteReport(): void {
    this.reportedMean = this.arrivals.mean;
  }

  /** Whether a message for `tick` has come so early or so late that the clocks may no longer be right. */
  isOffTime(tick: number): boolean {
    const sample = this.now - tick;
    return (
      Math.abs(sample - (this.reportedMean ?? this.arrivals.mean)) >
      DRIFT_SECONDS * this.welcome.tickRate + 2 * this.jitter
    );
  }

  relearn(): void {
    this.arrivals.relearn();
  }

  /** For one that the client has asked for. */
  noteHeartbeat(tick: number): void {
    this.arrivals.add(this.now - tick);
    this.noteReport();
  }

  noteLoss(): void {
    this.lossyUntil = (this.silentSince ?? this.now) + LOSS_MEMORY_SECONDS * this.welcome.tickRate;
  }

  /**
   * `missed` counts the states since the last that came, skipped or lost. Returns whether the states have come to
   * arrive far later than they did.
   */
  noteState(tick: number, missed: number, { skipped, stride, isDiverted }: Pace): boolean {
    const { arrivals, welcome } = this;
    const sample = this.now - tick;
    // The states behind a stall come all at once. Those after a pause of the server keep their spacing.
    if (Math.abs(sample - arrivals.mean) <= SNAP_SECONDS * welcome.tickRate) this.farStates = 0;
    else if (Math.abs(sample - arrivals.last) < 0.75 * welcome.sendEvery) this.farStates++;
    const hasSlipped = this.farStates >= STATES_TO_SNAP && sample > arrivals.mean;
    if (this.farStates >= STATES_TO_SNAP) arrivals.snapTo(sample);
    // The server skips states to drain a queue, so the delay that the queue made is over.
    if (skipped >= stride && sample < arrivals.mean) arrivals.snapTo(sample);
    arrivals.add(sample, stride);
    // What the server skipped before a lost state is not known, and is taken to follow the stride.
    const lost = Math.ceil(Math.max(0, missed - skipped) / stride);
    this.loss = (1 - (1 - this.loss) * 0.99 ** Math.min(lost, 100)) * 0.99;
    this.diverted = 0.99 * this.diverted + (isDiverted ? 0.01 : 0);
    if (lost > 0) this.noteLoss();
    if (skipped > 0) this.pacedUntil = this.now + PACED_MEMORY_SECONDS * welcome.tickRate;
    this.stride = stride;
    this.rate.note(this.clock.nowMs);
    return hasSlipped;
  }

  start(tick: number): void {
    this.time = tick - this.delay;
  }

  /** In a silence, `reach` is after the newest state. */
  advance(elapsed: number, newest: number, reach: number): number {
    const target = this.now - this.arrivals.mean - this.delay;
    // The picture stands still, so no leap can be seen.
    if (reach > newest && this.time >= newest) return (this.time = Math.min(Math.max(target, newest), reach));
    const error = target - elapsed - this.time;
    const { tickRate } = this.welcome;
    // Queues come and go faster than steering follows.
    const lostTime = this.now < this.pacedUntil ? Math.max(0, error - SLACK_SECONDS * tickRate) : 0;
    const madeUp = lostTime * Math.min(1, elapsed / (HURRY_SECONDS * tickRate));
    this.time = Math.min(this.time + steer(elapsed, error - madeUp) + madeUp, Math.max(reach, this.time));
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
