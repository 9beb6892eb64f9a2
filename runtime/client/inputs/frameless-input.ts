import type { Clocks } from "../clocks/clocks.js";
import type { InputHistory } from "./input-history.js";
import type { InputSender } from "./input-sender.js";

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
    private readonly clocks: Clocks,
    private readonly prediction: { advanceOnce(time: number, newestState: number): boolean },
    private readonly inputs: InputHistory,
    private readonly sender: InputSender,
  ) {}

  /** Follows each state while there are no frames. It may run game code. */
  sendIfNeeded(newestState: number, isBaseline: boolean): void {
    const { inputs } = this;
    const { clock, predictionClock } = this.clocks;
    this.isOwed ||= isBaseline || predictionClock.lateInputs > this.lateInputs || clock.frameMs > this.coveredFrameMs;
    this.lateInputs = predictionClock.lateInputs;
    if (!inputs.uplink.hasRoom || (!(this.isOwed && inputs.hasCaptured) && !inputs.hasPendingChange())) return;
    if (!this.prediction.advanceOnce(predictionClock.target, newestState)) return;
    this.coveredFrameMs = clock.frameMs;
    this.isOwed = !this.sender.send(true);
  }
}
