import type { DisconnectReason } from "../wire/messages/close.js";
import { type Closing, LONGEST_REQUEST_MS } from "./closing.js";
import type { Requests } from "./intake/requests.js";
import type { ServerReporter } from "./server-reporter.js";
import type { Handshakes } from "./sessions/handshake.js";
import type { Sessions } from "./sessions/sessions.js";

/** For those who were not in the match. The game's own message is for its players. */
const OVER: DisconnectReason = { code: "finished", message: "The match is over." };

/** How long a call of `finish()` that may come from a running handler waits for the handlers. */
const DOUBT_MS = 1000;

/** What an ending needs its server to do. */
export interface EndingHost {
  isInTick(): boolean;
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
    const { done } = closing.finish!;
    if (requests.sender) return handled(this.answerEarly(done, 0));
    const mayBeHandler = requests.running.size > 0 && !this.host.isInTick();
    return mayBeHandler ? handled(this.answerEarly(done, DOUBT_MS)) : done;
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

  /**
   * The end waits for a handler, so a handler cannot wait for the end. If handlers are still running after `patienceMs`,
   * the caller goes on once the result is stored. The end itself still waits for them, and stores what they have done.
   *
   * After an `await`, nothing tells a handler from other code: either way, one handler is pending and one call has come
   * between two ticks. So such a call gives the handlers time to return, which only one that awaits it cannot.
   */
  private async answerEarly(done: Promise<void>, patienceMs: number): Promise<void> {
    // A handler that is on the stack is not listed as running yet.
    await Promise.resolve();
    if (!(await this.handlersReturnWithin(patienceMs))) await this.closing.lastSave?.retire();
    if (this.requests.running.size === 0) await done;
  }

  private async waitForHandlers(): Promise<void> {
    if (await this.handlersReturnWithin(LONGEST_REQUEST_MS)) return;
    const message = `A request's handler has not returned ${LONGEST_REQUEST_MS} ms after finish()`;
    this.reporter.warn(
      "finish()",
      `${message}, so the match ends without it. If it waits for the end of the match, remove that await.`,
    );
  }

  private async handlersReturnWithin(ms: number): Promise<boolean> {
    const { running } = this.requests;
    let timer: ReturnType<typeof setTimeout> | undefined;
    await Promise.race([Promise.allSettled(running), new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
    clearTimeout(timer);
    return running.size === 0;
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
