import type { LocalClock } from "../clocks/local-clock.js";
import type { PredictionClock } from "../clocks/prediction-clock.js";
import type { InputHistory } from "../prediction/input-history.js";
import type { Prediction } from "../prediction/prediction.js";
import type { InputSender } from "./input-sender.js";
import { MAX_FRAME_MS } from "./session.js";

/**
 * Sends the input of a page that has no frames. It goes once, reliably, and the server repeats it. It goes again only if
 * it changes, or may not have been applied: the server has reported a late input, or sent a baseline.
 */
export class FramelessInput {
  private isOwed: boolean = true;
  private lateInputs: number = 0;
  /** The last frame before the last input that was sent from here. What that frame sent may have been lost. */
  private coveredFrameMs: number = -Infinity;

  constructor(
    private readonly clock: LocalClock,
    private readonly predictionClock: PredictionClock,
    private readonly prediction: Pick<Prediction, "advanceOnce">,
    private readonly inputs: InputHistory,
    private readonly sender: InputSender,
  ) {}

  get isFrameless(): boolean {
    return this.clock.nowMs - this.clock.frameMs > MAX_FRAME_MS;
  }

  /** Follows each state while there are no frames. It may run game code. */
  sendIfNeeded(newestState: number, isBaseline: boolean): void {
    const { clock, predictionClock, inputs } = this;
    this.isOwed ||= isBaseline || predictionClock.lateInputs > this.lateInputs || clock.frameMs > this.coveredFrameMs;
    this.lateInputs = predictionClock.lateInputs;
    if (!inputs.uplink.hasRoom || (!(this.isOwed && inputs.hasCaptured) && !inputs.hasPendingChange())) return;
    if (!this.prediction.advanceOnce(predictionClock.target, newestState)) return;
    this.coveredFrameMs = clock.frameMs;
    this.isOwed = !this.sender.send(true);
  }
}
