import { BitReader } from "../../wire/bits/bit-reader.js";
import { readBases } from "../../wire/messages/delta.js";
import { BASELINE, PACED, QUIET, TYPE_BITS, messageType } from "../../wire/messages/message-type.js";
import { FULL_PACE, type Pace, readPaced } from "../../wire/messages/paced.js";
import { type Heartbeat, type Hush, NO_HUSH, readHushed } from "../../wire/messages/quiet.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import { WireError } from "../../wire/wire-error.js";
import type { Clocks } from "../clocks/clocks.js";
import { ACK_MS, type InputSender } from "../inputs/input-sender.js";
import type { Quiet } from "../inputs/quiet.js";
import type { Prediction } from "../prediction/prediction.js";
import { type QueuedState, type StateQueue, emptyState, isEmpty } from "./state-queue.js";

/** Turns the messages of a live server into states with this client's tracks. `StateReader` is one. */
export interface LiveReader {
  /** The newest state that has been kept, or 0 before the first baseline. */
  readonly newest: number;
  readBaseline(message: Uint8Array): QueuedState;
  /** Returns null for a delta that is of no use. */
  readDelta(input: BitReader): QueuedState | null;
  /** The states up to `tick` are the same as the newest. */
  imply(tick: number): void;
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
    private readonly quiet: Quiet,
  ) {}

  /** Returns the time up to which playback must run now, or null if it can wait for a frame. */
  take(message: Uint8Array, type: number): number | null {
    const { reader } = this;
    let hush: Hush = NO_HUSH;
    let pace: Pace = FULL_PACE;
    if (type === QUIET) {
      const hushed = readHushed(message, reader.newest);
      if ("tick" in hushed) return this.takeHeartbeat(hushed);
      [hush, message] = hushed;
    }
    if (messageType(message) === PACED) [pace, message] = readPaced(message);
    if (hush.followsSilence) this.imply(readBases(this.open(message), reader.newest, this.welcome.sendEvery).base);
    const previous = reader.newest;
    const state = type === BASELINE ? reader.readBaseline(message) : reader.readDelta(this.open(message));
    if (!state) return null;
    this.queue.add(state);
    if (state.baseline) this.sender.startAfresh();
    this.hearFeedback(state);
    this.timeArrival(state, previous, pace);
    this.quiet.hearState(state, hush);
    return previous === 0 ? this.start(state.tick) : this.keepUp(state);
  }

  private takeHeartbeat(heartbeat: Heartbeat): number | null {
    if (!this.imply(heartbeat.tick)) return null;
    this.quiet.hearHeartbeat(heartbeat);
    return this.keepUp(this.queue.states.at(-1)!);
  }

  /** Nothing has changed up to `tick`. Returns false if the client has a later state. */
  private imply(tick: number): boolean {
    const { reader, welcome } = this;
    const { clock, playbackClock } = this.clocks;
    if (tick <= reader.newest || reader.newest === 0) return false;
    if (!this.quiet.isAnnounced || tick % welcome.sendEvery !== 0) throw new WireError("a state builds on no silence");
    reader.imply(tick);
    this.queue.add(emptyState(tick));
    playbackClock.rate.assume(welcome.tickRate / welcome.sendEvery, clock.nowMs);
    return true;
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

  private timeArrival(state: QueuedState, previous: number, pace: Pace): void {
    const { tick, baseline, feedback } = state;
    const { clock, playbackClock, predictionClock } = this.clocks;
    const missed = baseline ? 0 : (tick - previous) / this.welcome.sendEvery - 1;
    // Without a leap, late states may as well mean a slower route, which only the server's reports can tell.
    if (playbackClock.noteState(tick, missed, pace) && clock.hasLeapt) predictionClock.restart(tick);
    else predictionClock.noteState(tick);
    if (feedback) playbackClock.noteReport();
    // Playback has run on past the end of a silence. It goes back, so that the movement is shown from its start.
    if (playbackClock.time > previous && !baseline && !isEmpty(state)) playbackClock.jumpTo(previous);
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
    else if (frameless) this.quiet.sendIfDue();
    return (frameless || overdue) && playbackClock.jumpIfFarBehind(tick) ? playbackClock.time : null;
  }
}
