import { BitReader } from "../../wire/bits/bit-reader.js";
import { BASELINE, PACED, TYPE_BITS, messageType } from "../../wire/messages/message-type.js";
import { FULL_PACE, type Pace, readPaced } from "../../wire/messages/paced.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { LocalClock } from "../clocks/local-clock.js";
import type { PlaybackClock } from "../clocks/playback-clock.js";
import type { PredictionClock } from "../clocks/prediction-clock.js";
import type { Prediction } from "../prediction/prediction.js";
import { ACK_MS, type InputSender } from "../session/input-sender.js";
import type { StateQueue } from "./state-queue.js";
import type { StateReader } from "./state-reader.js";

const REUSED_WORDS = 2048;

/** Takes the states of a live server as they arrive: decodes and queues them, and lets the clocks learn from them. */
export class StateIntake {
  /** Most deltas are read from this one, since a new buffer costs more than a small state's entities. */
  private readonly input: BitReader = new BitReader(new Int32Array(REUSED_WORDS), 0, 0);

  constructor(
    private readonly welcome: Welcome,
    private readonly clock: LocalClock,
    private readonly reader: StateReader,
    private readonly queue: StateQueue,
    private readonly playbackClock: PlaybackClock,
    private readonly predictionClock: PredictionClock,
    private readonly prediction: Pick<Prediction, "start">,
    private readonly sender: InputSender,
  ) {}

  /** Returns the time up to which playback must run now, or null if it can wait for a frame. */
  take(message: Uint8Array): number | null {
    const { reader, queue, playbackClock, predictionClock, clock } = this;
    const previous = reader.newest;
    const type = messageType(message);
    let pace: Pace = FULL_PACE;
    if (type === PACED) [pace, message] = readPaced(message);
    const state = type === BASELINE ? reader.readBaseline(message) : reader.readDelta(this.open(message));
    if (!state) return null;
    const { tick, baseline, feedback } = state;
    const { lateInputs } = predictionClock;
    queue.add(state);
    if (baseline) this.sender.startAfresh();
    if (feedback) {
      predictionClock.hear(feedback, tick);
      this.sender.hearEcho(feedback, tick);
    }
    if (predictionClock.lateInputs > lateInputs) playbackClock.noteLoss();
    const missed = baseline ? 0 : (tick - previous) / this.welcome.sendEvery - 1;
    // Without a leap, late states may as well mean a slower route, which only the server's reports can tell.
    if (playbackClock.noteState(tick, missed, pace) && clock.hasLeapt) predictionClock.restart(tick);
    else predictionClock.noteState(tick);
    if (previous === 0) return this.start(tick);
    // A hidden tab gets no frames. It acknowledges and plays from here, so that nothing piles up on either side.
    const frameless = clock.nowMs - clock.frameMs > ACK_MS;
    const overdue = tick - queue.states[0]!.tick > 2 * this.welcome.tickRate;
    if (baseline) this.sender.send();
    else if (frameless) this.sender.sendIfDue();
    return (frameless || overdue) && playbackClock.jumpIfFarBehind(tick) ? playbackClock.time : null;
  }

  private open(delta: Uint8Array): BitReader {
    const input = this.input.load(delta) ? this.input : BitReader.fromBytes(delta);
    input.skip(TYPE_BITS);
    return input;
  }

  private start(tick: number): number {
    // The wait for the world is no part of the first frame.
    this.clock.startFrame();
    this.playbackClock.start(tick);
    this.predictionClock.start(tick);
    this.prediction.start(this.predictionClock.time, tick);
    this.sender.send();
    return tick;
  }
}
