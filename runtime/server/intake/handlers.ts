/** One run of a request's handler, or of a "join" listener. */
export interface Handler {
  hasReturned: boolean;
}

/** The part of `AsyncLocalStorage` that is used. A page and a worker have none. */
interface Context {
  run<T>(handler: Handler | undefined, action: () => T): T;
  getStore(): Handler | undefined;
  disable(): void;
}

interface Platform {
  readonly process?: { getBuiltinModule?(name: string): { AsyncLocalStorage?: new () => Context } | undefined };
}

/** On Node 20 each context that is on slows all promises. So servers share one, and it is off while no handler runs. */
let shared: Context | undefined;
let runningInProcess = 0;

function findContext(): Context | null {
  const Storage = (globalThis as Platform).process?.getBuiltinModule?.("node:async_hooks")?.AsyncLocalStorage;
  return Storage ? (shared ??= new Storage()) : null;
}

/** Runs the handlers of one kind and one server, and knows which of them the present code belongs to. */
export class Handlers {
  /** The ends of the async ones that have not returned. They never reject. */
  readonly running: Set<Promise<unknown>> = new Set();
  private readonly context: Context | null = findContext();
  /** Those that `context` may name. Another server's may have called this one. */
  private readonly own: WeakSet<Handler> = new WeakSet();
  /** With no context: the one on the stack, or a stand-in for one that has gone on after an `await`. */
  private present: Handler | null = null;

  /** Calls one of the last two with the outcome, at once unless `body` returns a promise. Neither may throw. */
  run(body: () => unknown, succeed: (value: unknown) => void, fail: (error: unknown) => void): void {
    const handler: Handler = { hasReturned: false };
    // A promise that the handler hands on is awaited in its context too.
    const start = (): unknown => {
      const value = body();
      return isThenable(value) ? Promise.resolve(value) : value;
    };
    let result: unknown;
    this.present = handler;
    runningInProcess++;
    try {
      result = this.context ? this.context.run(handler, start) : start();
      if (isThenable(result)) return void this.follow(handler, result, succeed, fail);
    } catch (error) {
      handler.hasReturned = true;
      return fail(error);
    } finally {
      this.present = null;
      runningInProcess--;
    }
    handler.hasReturned = true;
    succeed(result);
  }

  /** For code that a handler sets off, and that is no part of it. That holds after an `await` too. */
  runOutside(action: () => void): void {
    const { context, present } = this;
    this.present = null;
    try {
      if (context) context.run(undefined, action);
      else action();
    } finally {
      this.present = present;
    }
  }

  /** Comes after a batch of runs, such as a tick's requests. */
  rest(): void {
    if (runningInProcess === 0) this.context?.disable();
  }

  /**
   * An entity has reached for its server between two ticks. With no context, nothing else tells a handler that has gone
   * on after an `await` from the page's own code.
   */
  noteEntityCode(): void {
    if (this.context || this.present || this.running.size === 0) return;
    this.present = { hasReturned: false };
    queueMicrotask(() => (this.present = null));
  }

  /** For a promise that is being handed out. Call the result when that is awaited: it gives the handler that waits. */
  waiterFinder(): () => Handler | null {
    const { context, present, own } = this;
    if (!context) return () => present;
    return () => {
      const handler = context.getStore();
      return handler && (handler === this.present || own.has(handler)) ? handler : null;
    };
  }

  private async follow(
    handler: Handler,
    result: PromiseLike<unknown>,
    succeed: (value: unknown) => void,
    fail: (error: unknown) => void,
  ): Promise<void> {
    let end!: () => void;
    const over = new Promise<void>((resolve) => (end = resolve));
    this.running.add(over);
    this.own.add(handler);
    runningInProcess++;
    try {
      succeed(await result);
    } catch (error) {
      fail(error);
    } finally {
      handler.hasReturned = true;
      this.running.delete(over);
      runningInProcess--;
      this.rest();
      end();
    }
  }
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
