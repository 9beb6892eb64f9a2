import { describeDisconnect } from "../client/session/describe-disconnect.js";
import type { Session } from "../server/sessions/session.js";
import type { MovePort } from "../server/tools.js";
import { type DisconnectReason, readClose } from "../wire/messages/close.js";
import { openMessage } from "../wire/messages/message-type.js";
import { RequestError } from "../world/errors.js";
import type { Answers, MoveLink } from "./move-link.js";
import { ADMITTED, FAILED, GONE, type MoveSignal, STAY, writeMoveSignal } from "./move-signals.js";

/** How long the destination has to admit the client. */
const ADMISSION_MS = 10_000;
/** How long the player's running handlers may take after that. A destination waits 5 seconds for a character. */
const HANDLERS_MS = 2000;
/** Beyond the grace period, as the client tries. The character may have to come back from a process that has died. */
const WAY_BACK_MS = 60_000;

const MOVED: DisconnectReason = { code: "closed", subcode: "moved", message: "The player has moved to another world." };
const LINK_LOST: DisconnectReason = { code: "lost", message: "The player's link ended during the move." };
const OVERDUE: DisconnectReason = {
  code: "timeout",
  message: `The destination has not admitted the client within ${ADMISSION_MS} ms.`,
};
const UNSAVED: DisconnectReason = { code: "limit", message: "The character cannot be stored right now." };

/** What a move rejects with. A handler that lets it pass tells the player why they stay. */
export function moveError({ code, subcode, message }: DisconnectReason): RequestError {
  const cause: DisconnectReason = { code, message, ...(subcode && { subcode }) };
  return Object.assign(new RequestError(describeDisconnect(cause)), { cause });
}

/**
 * One player's way out of a world. Up to `left`, nothing has happened to the player, and a failure only ends the move.
 * From then on, their token lets them join again without `admit`.
 */
export class Move implements Answers {
  readonly outcome: Promise<void>;
  private stage: "offered" | "saving" | "admitted" | "left" | "over" = "offered";
  private link: MoveLink | null = null;
  private lastTick: number;
  /** What the client has said of the destination, after the player left. */
  private failure: DisconnectReason | null = null;
  private settle: { resolve(): void; reject(error: Error): void } | null = null;

  constructor(
    private readonly tools: MovePort,
    readonly session: Session,
    private readonly serial: number,
    private readonly destination: Uint8Array,
    private readonly onOver: (hasLeft: boolean) => void,
  ) {
    this.outcome = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    this.lastTick = this.tickAfter(ADMISSION_MS);
  }

  get hasLeft(): boolean {
    return this.stage === "left";
  }

  /** Tells the client, unless it has been told. */
  offerOn(link: MoveLink): void {
    if (!this.link) (this.link = link).offer(this, this.serial, this.destination);
  }

  answered({ step, serial, payload }: MoveSignal): void {
    if (serial !== this.serial) return;
    if (step === ADMITTED && this.stage === "offered") void this.checkStore();
    else if (step === GONE && this.hasLeft) this.end(null);
    else if (step === FAILED && !this.hasLeft) this.end(reasonIn(payload));
    else if (step === FAILED) {
      this.failure = reasonIn(payload);
      this.link!.release();
    }
  }

  linkEnded(): void {
    if (!this.hasLeft) this.end(LINK_LOST);
  }

  /** Runs in each tick, after its requests. */
  update(): void {
    const isOverdue = this.tools.clock.tick > this.lastTick;
    if (this.stage === "admitted") {
      if (isOverdue || !this.hasRunningHandlers) this.leave();
    } else if (isOverdue) this.abandon(OVERDUE);
  }

  /** Stops waiting. A player who has left counts as arrived, unless their client has said otherwise. */
  abandon(reason: DisconnectReason): void {
    this.end(this.hasLeft ? this.failure : reason);
  }

  noteReturn(): void {
    this.end(this.failure ?? LINK_LOST);
  }

  private get hasRunningHandlers(): boolean {
    return this.session.parts.requestQueue.runningCount > 0;
  }

  /** A character that leaves while the store is down could get neither there nor back. */
  private async checkStore(): Promise<void> {
    this.stage = "saving";
    try {
      await this.tools.handshakes.gate?.checkStore();
    } catch {
      if (this.stage === "saving") this.end(UNSAVED);
    }
    if (this.stage !== "saving") return;
    this.stage = "admitted";
    this.lastTick = this.tickAfter(HANDLERS_MS);
    if (!this.hasRunningHandlers) return;
    // The character waits for the player's handlers, and one of them may be waiting for this promise.
    this.settle!.resolve();
    this.settle = null;
  }

  private leave(): void {
    const { broadcast, sessions, settings, simulation } = this.tools;
    const { player, viewpoint } = this.session.parts;
    this.stage = "left";
    this.lastTick = this.tickAfter(settings.limits.graceMs + WAY_BACK_MS);
    this.link!.keepOpen();
    this.tools.sendLast(broadcast.receivers.filter(({ feed }) => feed.visible.viewpoint === viewpoint));
    simulation.secretly(() => sessions.remove(player.id, MOVED));
  }

  private end(failure: DisconnectReason | null): void {
    const { hasLeft, link, settle } = this;
    if (this.stage === "over") return;
    this.stage = "over";
    this.onOver(hasLeft);
    if (!hasLeft) link?.signal(writeMoveSignal(STAY, this.serial));
    link?.release();
    if (!failure) settle?.resolve();
    else if (settle) settle.reject(moveError(failure));
    else {
      const message = `A move failed after the destination had admitted the player (${failure.subcode ?? failure.code}).`;
      this.tools.reporter.warn(message, message);
    }
  }

  private tickAfter(ms: number): number {
    return this.tools.clock.tick + this.tools.settings.ticksIn(ms);
  }
}

function reasonIn(payload: Uint8Array): DisconnectReason {
  try {
    return readClose(openMessage(payload));
  } catch {
    return { code: "protocol", message: "The client gave no reason." };
  }
}
