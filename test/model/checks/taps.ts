import type { Driver } from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";

/** The server runs only taps that were made, and none twice. Each tap is a new number. */
export class TapCheck {
  private made = 0;
  private readonly waiting = new Set<number>();

  constructor(
    private readonly counts: Counts,
    private readonly disagree: (text: string) => void,
  ) {}

  tap(driver: Driver): void {
    this.waiting.add((driver.pendingInput.tap = ++this.made));
  }

  /** Runs at the end of each tick's updates on the server. */
  inspect(drivers: readonly Driver[]): void {
    for (const { tap } of drivers.map(({ currentInput }) => currentInput)) {
      if (tap === 0) continue;
      this.counts.add("checked: a tap that ran");
      if (!this.waiting.delete(tap)) this.disagree(`tap ${tap} ran twice, or was never made`);
    }
  }
}
