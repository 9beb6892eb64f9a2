import type { Driver } from "../../fixtures/games/schema/index.js";
import type { Check, Subject } from "./check.js";

/**
 * Each tap runs once and in order, with the aim of its own frame, or the client counts it as dropped. All movement
 * arrives. Each tap is the next number.
 */
export class TapCheck implements Check {
  private made = 0;
  private lastRun = 0;
  /** The aim of each tap that has not run. */
  private readonly waiting = new Map<number, number>();
  private turnLeft = 0;

  constructor(private readonly subject: Subject) {}

  /** Changes the aim in the frame of a tap, and in the next. Until a frame has taken a tap, it leaves the input alone. */
  act({ pendingInput: input }: Driver, taps: boolean): void {
    if (input.tap !== 0) return;
    input.aim = 2 * this.made + (taps ? 2 : 1);
    if (taps) this.waiting.set((input.tap = ++this.made), input.aim);
  }

  turn({ pendingInput }: Driver, amount: number): void {
    pendingInput.turn += amount;
    this.turnLeft += amount;
  }

  /** Runs at the end of each tick's updates on the server. */
  inspect({ currentInput: { tap, aim, turn } }: Driver): void {
    const { counts, disagree } = this.subject;
    if (turn !== 0) counts.add("checked: a sum");
    if (turn < 0 || turn > 20 || (this.turnLeft -= turn) < 0) disagree(`a tick got a turn of ${turn}`);
    if (tap === 0) return;
    counts.add("checked: a tap that ran");
    if (!this.waiting.has(tap)) disagree(`tap ${tap} ran twice, or was never made`);
    else if (aim !== this.waiting.get(tap)) disagree(`tap ${tap} ran with the aim ${aim}, which is another frame's`);
    else if (tap < this.lastRun) disagree(`tap ${tap} ran after tap ${this.lastRun}`);
    this.lastRun = tap;
    this.waiting.delete(tap);
  }

  unfinished(): string | null {
    const { droppedTaps } = this.subject.client.stats;
    if (this.waiting.size !== droppedTaps)
      return `${this.waiting.size} taps have not run, and it reports ${droppedTaps}`;
    return this.turnLeft > 0 ? `a turn of ${this.turnLeft} has not arrived` : null;
  }
}
