import { LONG_AGO_MS } from "../settings.js";

/** A reading is the least delay among the acks of at least this time, which leaves out most jitter. */
const READING_MS = 100;
const ACKS_A_READING = 2;
/** So many acks in a row, each this much later than the one before, are a reading too: the link is far too slow. */
const STEEP_ACKS = 3;
const STEEP_RISE_MS = 50;
/** A delay that has jumped, and then held for this long, is that of a new route. */
const SETTLING_MS = 1500;
/** What stands for the floor until the first ack. */
const UNKNOWN_FLOOR_MS = 1000;
/** How many acks the jitter is averaged over. A larger zigzag is a stall. */
const JITTER_SPAN = 64;
const MAX_ZIGZAG_MS = 100;
/** The first state after a long queue is large, so it may take a few to find the floor. */
const MAX_SOUNDINGS = 3;

/** Estimates how long a player's states wait in queues on their way, from the delays of their acks. */
export class QueueGauge {
  /** The delay of an empty link, and when an ack last came about that fast. */
  floorMs: number = UNKNOWN_FLOOR_MS;
  floorSeenAtMs: number = LONG_AGO_MS;
  /** The newest ack's delay. */
  delayMs: number = UNKNOWN_FLOOR_MS;
  /** The newest reading, less the floor. */
  queueMs: number = 0;
  /** The mean size of the zigzags in the delay. A queue that grows or drains makes none. */
  jitterMs: number = 0;
  private ackCount: number = 0;
  private calmAcks: number = 0;
  private lastRiseMs: number = 0;
  /** How many more states may be sent alone to find the floor. */
  private soundingsLeft: number = 0;
  private readingStartMs: number = 0;
  private readingAcks: number = 0;
  private readingLeastMs: number = 0;
  /** The acks in a row that have risen steeply, and their least rise. */
  private steepAcks: number = 0;
  private leastRiseMs: number = 0;
  /** The highest reading since the floor was last read, when it came, and the two largest steps on the way there. */
  private readonly climb = { peakMs: 0, atMs: 0, largestMs: 0, secondMs: 0 };

  constructor(
    /** How much a delay varies only because an ack waits for the client's tick. */
    readonly grainMs: number,
  ) {}

  /** Whether states should go one at a time, so that their delays show the floor. */
  get isSounding(): boolean {
    return this.soundingsLeft > 0;
  }

  /** Whether there have been enough acks to tell that the link has next to no jitter. */
  get isSteady(): boolean {
    return this.ackCount > JITTER_SPAN / 4 && this.jitterMs < this.grainMs / 6;
  }

  /** Whether so many acks in a row have come at the floor that the jitter is theirs alone. */
  get isCalm(): boolean {
    return this.calmAcks >= 4 * JITTER_SPAN;
  }

  /** How far above the floor the delay of an empty link may be. */
  get noiseMs(): number {
    return this.grainMs + 2 * this.jitterMs;
  }

  /** The part of the queue that a change of route cannot explain. That makes two steps, one for each direction. */
  get growthMs(): number {
    return this.steepRiseMs > 0 ? this.queueMs : this.queueMs - this.climb.largestMs - this.climb.secondMs;
  }

  /** On a link that is far too slow, how much longer it takes over a state than it is given. Otherwise 0. */
  get steepRiseMs(): number {
    return this.steepAcks >= STEEP_ACKS ? this.leastRiseMs : 0;
  }

  /** `wasAlone` says that nothing else was in flight when the state left. Returns whether there is a new reading. */
  add(delayMs: number, nowMs: number, wasAlone: boolean): boolean {
    this.noteStep(this.ackCount++ > 0 ? delayMs - this.delayMs : 0);
    this.delayMs = delayMs;
    if (wasAlone && this.isSounding) this.takeSounding(delayMs);
    // The first ack replaces a guess.
    if (delayMs < this.floorMs || this.ackCount === 1) this.floorMs = delayMs;
    this.calmAcks = delayMs <= this.floorMs + this.grainMs ? this.calmAcks + 1 : 0;
    if (this.calmAcks > 0) this.floorSeenAtMs = nowMs;
    if (this.readingAcks === 0 || delayMs < this.readingLeastMs) this.readingLeastMs = delayMs;
    const isSteep = this.steepRiseMs > 0;
    if (!isSteep && (++this.readingAcks < ACKS_A_READING || nowMs - this.readingStartMs < READING_MS)) return false;
    this.finishReading(isSteep ? delayMs : this.readingLeastMs, nowMs);
    this.startReading(nowMs);
    return true;
  }

  startReading(nowMs: number): void {
    this.readingStartMs = nowMs;
    this.readingAcks = 0;
  }

  /** It has not been told of the acks until now, which all came at the floor. */
  resume(nowMs: number): void {
    this.floorSeenAtMs = nowMs;
    this.calmAcks = 0;
    this.startReading(nowMs);
  }

  forgetJitter(): void {
    this.jitterMs = this.calmAcks = 0;
    this.ackCount = Math.min(this.ackCount, 1);
  }

  startSounding(): void {
    this.soundingsLeft = MAX_SOUNDINGS;
  }

  /** A state had to go while others were in flight. */
  giveUpSounding(): void {
    this.soundingsLeft = 0;
  }

  private takeSounding(delayMs: number): void {
    const agrees = Math.abs(delayMs - this.floorMs) <= this.noiseMs;
    if (this.soundingsLeft === MAX_SOUNDINGS && !agrees) this.floorMs = delayMs;
    this.soundingsLeft = agrees ? 0 : this.soundingsLeft - 1;
  }

  private noteStep(riseMs: number): void {
    const zigzagMs =
      riseMs * this.lastRiseMs < 0 ? Math.min(Math.abs(riseMs), Math.abs(this.lastRiseMs), MAX_ZIGZAG_MS) : 0;
    this.jitterMs += (zigzagMs - this.jitterMs) / Math.min(this.ackCount + JITTER_SPAN / 8, JITTER_SPAN);
    this.lastRiseMs = riseMs;
    this.steepAcks = riseMs > STEEP_RISE_MS + 2 * this.jitterMs ? this.steepAcks + 1 : 0;
    if (this.steepAcks > 0) this.leastRiseMs = this.steepAcks > 1 ? Math.min(this.leastRiseMs, riseMs) : riseMs;
  }

  private finishReading(readingMs: number, nowMs: number): void {
    const { climb, grainMs } = this;
    const stepMs = readingMs - Math.max(climb.peakMs, this.floorMs);
    if (stepMs > grainMs / 2) {
      climb.secondMs = Math.max(climb.secondMs, Math.min(climb.largestMs, stepMs));
      climb.largestMs = Math.max(climb.largestMs, stepMs);
      climb.peakMs = readingMs;
      climb.atMs = nowMs;
    }
    // A queue that creeps up does so a grain at a time, and must not be taken for a route.
    const hasJumped = climb.largestMs + climb.secondMs > 2.5 * grainMs;
    if (hasJumped && nowMs - climb.atMs > SETTLING_MS) this.floorMs = readingMs;
    this.queueMs = readingMs - this.floorMs;
    if (this.queueMs <= grainMs / 2) climb.peakMs = climb.largestMs = climb.secondMs = 0;
  }
}
