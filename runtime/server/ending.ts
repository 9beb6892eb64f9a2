import type { DisconnectReason } from "../wire/messages/close.js";
import { type Closing, LONGEST_REQUEST_MS } from "./closing.js";
import type { Requests } from "./intake/requests.js";
import type { ServerReporter } from "./server-reporter.js";
import type { Handshakes } from "./sessions/handshake.js";
import type { Sessions } from "./sessions/sessions.js";

/** For those who were not in the match. The game's own message is for its players. */
const OVER: DisconnectReason = { code: "finished", message: "The match is over." };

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
    return requests.isInHandler ? handled(this.answerHandler(done)) : done;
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

  /** The end waits for a handler, so a handler cannot wait for the end. It goes on once the result is stored. */
  private async answerHandler(done: Promise<void>): Promise<void> {
    // By then, a handler that only passed the promise on has returned.
    await new Promise((resolve) => setTimeout(resolve));
    if (this.requests.running.size > 0) await this.closing.lastSave?.retire();
    if (this.requests.running.size === 0) await done;
  }

  private async waitForHandlers(): Promise<void> {
    const { running } = this.requests;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const overdue = new Promise((resolve) => (timer = setTimeout(resolve, LONGEST_REQUEST_MS)));
    await Promise.race([Promise.allSettled(running), overdue]);
    clearTimeout(timer);
    if (running.size === 0) return;
    const message = `A request's handler has not returned ${LONGEST_REQUEST_MS} ms after finish()`;
    this.reporter.warn(
      "finish()",
      `${message}, so the match ends without it. If it waits for finish(), remove that await.`,
    );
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
