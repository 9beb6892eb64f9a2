import { Listeners } from "../../world/listeners.js";
import type { GameRunner } from "../../world/reporter.js";

/** The number behind `client.version()`, and who listens for it. */
export class Subscribers {
  version: number = 0;
  readonly listeners: Listeners<() => void> = new Listeners();
  private published: number = 0;

  constructor(private readonly runner: GameRunner) {}

  nextVersion(): number {
    return ++this.version;
  }

  /** Calls the listeners, if anything has changed since the last time. */
  publish(): void {
    if (this.version === this.published) return;
    this.published = this.version;
    if (this.listeners.all.length === 0) return;
    for (const listener of this.listeners.all) this.runner.attempt("A subscriber", null, listener);
  }
}
