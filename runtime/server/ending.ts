import type { DisconnectReason } from "../wire/messages/close.js";
import { type Closing, LONGEST_REQUEST_MS } from "./closing.js";
import type { Handler } from "./intake/handlers.js";
import type { Requests } from "./intake/requests.js";
import type { ServerReporter } from "./server-reporter.js";
import type { Handshakes } from "./sessions/handshake.js";
import type { Sessions } from "./sessions/sessions.js";

/** For those who were not in the match. The game's own message is for its players. */
const OVER: DisconnectReason = { code: "finished", message: "The match is over." };

/** Settles the promise of one call. */
type Answer = (outcome?: Promise<void>) => void;

/** What an ending needs its server to do. */
export interface EndingHost {
  sendLastStates(): void;
  /** Closes as if the match had not finished. */
  shutDown(message: string): void;
}

/**
 * Takes a match from `finish()` to its close. The store comes before the players, so nobody is told of an end that a
 * crash could take back. Ticks go on meanwhile without updates, which keeps the links alive.
 */
export class Ending {
  private hasEnded: boolean = false;
  /** The handlers that await the end, each with the answers that it is owed. */
  private readonly waiters: Map<Handler, Answer[]> = new Map();

  constructor(
    private readonly host: EndingHost,
    private readonly closing: Closing,
    private readonly requests: Requests,
    private readonly sessions: Sessions,
    private readonly handshakes: Handshakes,
    private readonly reporter: ServerReporter,
  ) {}

  start(message: string = OVER.message): Promise<void> {
    if (typeof message !== "string") throw new TypeError("finish: the message must be a string.");
    const { closing, requests } = this;
    if (!closing.finish) {
      const reason = { ...OVER, message };
      requests.refusal = "the match is over";
      this.handshakes.matchOver = OVER;
      closing.startFinish({ reason, done: handled(this.run(reason)) });
    }
    const findWaiter = requests.handlers.waiterFinder();
    let answer!: Answer;
    const promise = new Promise<void>((resolve, reject) => {
      answer = resolve;
      closing.finish!.done.then(resolve, reject);
    });
    return whenAwaited(handled(promise), () => {
      const handler = findWaiter();
      if (handler) void this.addWaiter(handler, answer);
    });
  }

  /** With nothing to wait for, the match ends with its tick, also in a loop that lets no promise settle. */
  afterTick(): void {
    const { finish, lastSave, partings } = this.closing;
    if (!finish) return;
    partings.afterTick();
    if (!lastSave && this.requests.running.size === 0) this.dismissPlayers(finish.reason);
  }

  private async run(reason: DisconnectReason): Promise<void> {
    const { closing } = this;
    // The rest of the caller's tick belongs to the match.
    await Promise.resolve();
    if (this.requests.running.size > 0) await this.waitForHandlers();
    try {
      await closing.lastSave?.retire();
    } catch (error) {
      this.host.shutDown(reason.message);
      throw error;
    }
    this.dismissPlayers(reason);
    await closing.saved;
  }

  private async addWaiter(handler: Handler, answer: Answer): Promise<void> {
    // A handler that is on the stack is not listed as running yet.
    await Promise.resolve();
    this.waiters.set(handler, [...(this.waiters.get(handler) ?? []), answer]);
    this.answerWaiters();
  }

  /**
   * The end waits for a handler, so a handler cannot wait for the end. Once all that still run are waiting, they go on
   * with the result stored. The end itself waits for them, and stores what they do next too.
   */
  private answerWaiters(): void {
    const { waiters, requests, closing } = this;
    for (const handler of waiters.keys()) if (handler.hasReturned) waiters.delete(handler);
    if (requests.running.size === 0 || waiters.size < requests.running.size) return;
    const stored = closing.lastSave ? handled(closing.lastSave.retire()) : undefined;
    for (const answer of [...waiters.values()].flat()) answer(stored);
    waiters.clear();
  }

  private async waitForHandlers(): Promise<void> {
    const { running } = this.requests;
    const ends = [...running].map((end) => end.then(() => this.answerWaiters()));
    let timer: ReturnType<typeof setTimeout> | undefined;
    await Promise.race([
      Promise.all(ends),
      new Promise((resolve) => (timer = setTimeout(resolve, LONGEST_REQUEST_MS))),
    ]);
    clearTimeout(timer);
    this.waiters.clear();
    if (running.size === 0) return;
    const message = `A request's handler has not returned ${LONGEST_REQUEST_MS} ms after finish()`;
    const cure = "If it waits for the end of the match, let it await this.world.server.finish() itself.";
    this.reporter.warn("finish()", `${message}, so the match ends without it. ${cure}`);
  }

  private dismissPlayers(reason: DisconnectReason): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const { sessions, handshakes, closing } = this;
    const tokens = new Set(sessions.all.map(({ token }) => token.join()));
    handshakes.findFinished = (token) => (tokens.has(token.join()) ? reason : undefined);
    handshakes.dropAdmissions(OVER);
    for (const { connection } of sessions.all) if (connection) closing.partings.add(connection);
    this.host.sendLastStates();
    // All links first, since a "leave" listener may kick the others.
    for (const session of sessions.all) session.end(reason);
    for (const { parts } of sessions.all) sessions.remove(parts.player.id, reason);
    closing.start();
  }
}

/** A failure is an "error" event too, so a game need not await the promise. */
function handled(promise: Promise<void>): Promise<void> {
  promise.catch(() => {});
  return promise;
}

/**
 * Calls `listener` in the context of whoever awaits the promise, or one that is chained to it. An `await` and
 * `Promise.all` pass `then` both callbacks, and `await` calls it only if `constructor` is not `Promise`. The
 * built-in `finally` passes both too, and waits for nothing.
 */
function whenAwaited<T>(promise: Promise<T>, listener: () => void): Promise<T> {
  const then = (onValue?: (value: T) => unknown, onError?: (error: unknown) => unknown): Promise<unknown> => {
    if (onValue && onError) listener();
    return whenAwaited(Promise.prototype.then.call(promise, onValue, onError), listener);
  };
  const atLast = (action?: () => void): Promise<unknown> =>
    whenAwaited(Promise.prototype.then.call(promise).finally(action), listener);
  return Object.defineProperties(promise, {
    then: { value: then },
    finally: { value: atLast },
    constructor: { value: undefined },
  });
}
