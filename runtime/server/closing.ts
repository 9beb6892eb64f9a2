/** Work that starts when the server closes, such as the last save, and that a listener's `close` waits for. */
export class Closing {
  hasStarted: boolean = false;
  private readonly tasks: Set<() => Promise<void>> = new Set();
  private readonly running: Promise<void>[] = [];
  private readonly leaves: Set<Promise<unknown>> = new Set();
  private waiterCount: number = 0;

  /** The only task is the last save, which holds the players. */
  get keepsPlayers(): boolean {
    return this.tasks.size > 0;
  }

  /** Wraps a "leave" listener, so that `leavesFinished` knows of its promises. */
  watching<Args extends unknown[]>(listener: (...args: Args) => unknown): (...args: Args) => unknown {
    return (...args) => {
      const { waiterCount, leaves } = this;
      const result = listener(...args);
      // A listener that has itself begun to close the server would wait for itself.
      if (!(result instanceof Promise) || this.waiterCount > waiterCount) return result;
      const forget = (): boolean => leaves.delete(settled);
      const settled: Promise<unknown> = result.then(forget, forget);
      leaves.add(settled);
      return result;
    };
  }

  /** Resolves once the async "leave" listeners that have started are over. It never rejects. */
  async leavesFinished(): Promise<void> {
    this.waiterCount++;
    await Promise.all(this.leaves);
  }

  /** `task` is called once the players have dropped or left. It reports its own failure. */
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
