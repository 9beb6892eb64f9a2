/** While a frame runs game code, what a link or that code starts has to wait until the world is whole again. */
export class ReentryGuard {
  busy: boolean = false;
  private readonly waiting: (() => void)[] = [];

  /** Runs `action` as the only work under way, and then all that had to wait for it. */
  run(action: () => void): void {
    this.busy = true;
    try {
      action();
    } finally {
      this.busy = false;
    }
    this.drain();
  }

  whenIdle(action: () => void): void {
    if (!this.busy && this.waiting.length === 0) return action();
    this.waiting.push(action);
    this.drain();
  }

  refuse(name: string): void {
    if (this.busy) throw new Error(`${name}() cannot be called from inside a callback.`);
  }

  private drain(): void {
    while (!this.busy && this.waiting.length > 0) this.waiting.shift()!();
  }
}
