import { BitReader } from "../../wire/bits/bit-reader.js";
import { BASELINE, PACED, TYPE_BITS } from "../../wire/messages/message-type.js";
import { FULL_PACE, type Pace, readPaced } from "../../wire/messages/paced.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { Clocks } from "../clocks/clocks.js";
import { ACK_MS, type InputSender } from "../inputs/input-sender.js";
import type { Prediction } from "../prediction/prediction.js";
import type { QueuedState, StateQueue } from "./state-queue.js";

/** Turns the messages of a live server into states with this client's tracks. `StateReader` is one. */
export interface LiveReader {
  /** The newest state that has been kept, or 0 before the first baseline. */
  readonly newest: number;
  readBaseline(message: Uint8Array): QueuedState;
  /** Returns null for a delta that is of no use. */
  readDelta(input: BitReader): QueuedState | null;
}

const REUSED_WORDS = 2048;

/** Takes the states of a live server as they arrive: decodes and queues them, and lets the clocks learn from them. */
export class StateIntake {
  /** Most deltas are read from this one, since a new buffer costs more than a small state's entities. */
  private readonly input: BitReader = new BitReader(new Int32Array(REUSED_WORDS), 0, 0);

  constructor(
    private readonly welcome: Welcome,
    private readonly clocks: Clocks,
    private readonly reader: LiveReader,
    private readonly queue: StateQueue,
    private readonly prediction: Prediction,
    private readonly sender: InputSender,
  ) {}

  /** Returns the time up to which playback must run now, or null if it can wait for a frame. */
  take(message: Uint8Array, type: number): number | null {
    const { reader } = this;
    const previous = reader.newest;
    let pace: Pace = FULL_PACE;
    if (type === PACED) [pace, message] = readPaced(message);
    const state = type === BASELINE ? reader.readBaseline(message) : reader.readDelta(this.open(message));
    if (!state) return null;
    this.queue.add(state);
    if (state.baseline) this.sender.startAfresh();
    this.hearFeedback(state);
    this.timeArrival(state, previous, pace);
    return previous === 0 ? this.start(state.tick) : this.keepUp(state);
  }

  private open(delta: Uint8Array): BitReader {
    const input = this.input.load(delta) ? this.input : BitReader.fromBytes(delta);
    input.skip(TYPE_BITS);
    return input;
  }

  private hearFeedback({ tick, feedback }: QueuedState): void {
    if (!feedback) return;
    const { playbackClock, predictionClock } = this.clocks;
    const { lateInputs } = predictionClock;
    predictionClock.hear(feedback, tick);
    this.sender.hearEcho(feedback, tick);
    if (predictionClock.lateInputs > lateInputs) playbackClock.noteLoss();
  }

  private timeArrival({ tick, baseline }: QueuedState, previous: number, pace: Pace): void {
    const { clock, playbackClock, predictionClock } = this.clocks;
    const missed = baseline ? 0 : (tick - previous) / this.welcome.sendEvery - 1;
    // Without a leap, late states may as well mean a slower route, which only the server's reports can tell.
    if (playbackClock.noteState(tick, missed, pace) && clock.hasLeapt) predictionClock.restart(tick);
    else predictionClock.noteState(tick);
  }

  private start(tick: number): number {
    const { clock, playbackClock, predictionClock } = this.clocks;
    // The wait for the world is no part of the first frame.
    clock.startFrame();
    playbackClock.start(tick);
    predictionClock.start(tick);
    this.prediction.start(predictionClock.time, tick);
    this.sender.send();
    return tick;
  }

  /** A hidden tab gets no frames. It acknowledges and plays from here, so that nothing piles up on either side. */
  private keepUp({ tick, baseline }: QueuedState): number | null {
    const { clock, playbackClock } = this.clocks;
    const frameless = clock.nowMs - clock.frameMs > ACK_MS;
    const overdue = tick - this.queue.states[0]!.tick > 2 * this.welcome.tickRate;
    if (baseline) this.sender.send();
    else if (frameless) this.sender.sendIfDue();
    return (frameless || overdue) && playbackClock.jumpIfFarBehind(tick) ? playbackClock.time : null;
  }
}
