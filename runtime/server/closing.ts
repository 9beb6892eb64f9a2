/** Work that starts when the server closes, such as the last save, and that a listener's `close` waits for. */
export class Closing {
  hasStarted: boolean = false;
  private readonly tasks: Set<() => Promise<void>> = new Set();
  private readonly running: Promise<void>[] = [];

  /** `task` is called while the players are still in the world. It reports its own failure. */
  add(task: () => Promise<void>): void {
    this.tasks.add(task);
  }

  start(): void {
    if (this.hasStarted) return;
    this.hasStarted = true;
    for (const task of this.tasks) this.running.push(task());
  }

  /** Resolves once the tasks that have started are over. It never rejects. */
  async finished(): Promise<void> {
    await Promise.allSettled(this.running);
  }
}
