const TIMER_MS = 250;
/** A hidden tab's timers come a second apart. A longer gap means that the page or the machine has slept. */
const SLEEP_MS = 2000;

export interface PageListener {
  /** Time has passed, with or without frames. */
  timer(hasSlept: boolean): void;
  /** The page is being unloaded, and cannot come back. */
  unloading(): void;
  /** The page goes into the back/forward cache, where it stands still. It may come back. */
  cached(): void;
}

/** What a session learns from the page, or the process, that it runs in. */
export class Page {
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** As Firefox closes a tab, it often cuts one script short. The second listener then does what the first has not. */
  private readonly hideListeners = [0, 1].map(
    () =>
      (event: PageTransitionEvent): void =>
        this.hide(event),
  );
  private handled: PageTransitionEvent | null = null;

  constructor(
    /** False on a clock of the game's own, whose time need not be the timers'. */
    private readonly hasTimers: boolean,
    private readonly listener: PageListener,
  ) {}

  /** Call it again when a link ends: browsers slow a long chain of timers to one a minute, and this starts a new chain. */
  watch(): void {
    for (const listener of this.hideListeners) globalThis.addEventListener?.("pagehide", listener);
    if (this.hasTimers) this.schedule();
  }

  stop(): void {
    for (const listener of this.hideListeners) globalThis.removeEventListener?.("pagehide", listener);
    clearTimeout(this.timer);
  }

  private schedule(): void {
    // The date, because `performance.now()` stands still on many machines while they sleep.
    const startMs = Date.now();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.schedule();
      this.listener.timer(Date.now() - startMs > SLEEP_MS);
    }, TIMER_MS);
    (this.timer as { unref?(): void }).unref?.();
  }

  private hide(event: PageTransitionEvent): void {
    if (event === this.handled) return;
    if (event.persisted) this.listener.cached();
    else this.listener.unloading();
    this.handled = event;
  }
}
