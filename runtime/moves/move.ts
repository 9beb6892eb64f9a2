import { describeDisconnect } from "../client/session/describe-disconnect.js";
import type { Loan } from "../server/sessions/handshake.js";
import type { Session } from "../server/sessions/session.js";
import type { MovePort } from "../server/tools.js";
import { type DisconnectReason, readClose } from "../wire/messages/close.js";
import { openMessage } from "../wire/messages/message-type.js";
import { RequestError } from "../world/errors.js";
import type { Answers, MoveLink } from "./move-link.js";
import {
  ADMITTED,
  ARRIVED,
  DELAYED,
  FAILED,
  LONGEST_DELAY_MS,
  type MoveSignal,
  STAY,
  writeMoveSignal,
} from "./move-signals.js";

/** How long the destination has to admit the client, and then how long it has to send its world. */
export const STEP_MS = 10_000;
/** How long a client that has the destination's world waits for its handlers here. */
const HANDLERS_MS = 2000;
/** How long the client may get no states, so that it does not see its character go and come back. */
const PAUSE_MS = 5000;
/** Beyond the grace period, for which the destination may keep the character. Its process may also have died. */
const WAY_BACK_MS = 60_000;

const MOVED: DisconnectReason = { code: "closed", subcode: "moved", message: "The player has moved to another world." };
const LINK_LOST: DisconnectReason = { code: "lost", message: "The player's link ended during the move." };
const OVERDUE: DisconnectReason = { code: "timeout", message: `A step of the move has taken over ${STEP_MS} ms.` };
const UNSAVED: DisconnectReason = { code: "limit", message: "The character cannot be stored right now." };

/** What a move rejects with. A handler that lets it pass tells the player why they stay. */
export function moveError({ code, subcode, message }: DisconnectReason): RequestError {
  const cause: DisconnectReason = { code, message, ...(subcode && { subcode }) };
  return Object.assign(new RequestError(describeDisconnect(cause)), { cause });
}

/**
 * - `offered`: the client is connecting to the destination.
 * - `saving`: the destination wants the character, and the store is being tried.
 * - `admitted`: the player's new requests wait, and their running handlers are waited for.
 * - `lent`: the character has left for the destination, whose "join" may still fail.
 * - `returning`: the move has failed, and the character is on its way back.
 * - `left`: the player is gone, and their client is reading its last state.
 */
type Stage = "offered" | "saving" | "admitted" | "lent" | "returning" | "left" | "over";

/**
 * One player's way out of a world. They leave only when their client has the destination's world, so a failure finds
 * them still here. Only their character goes ahead, since no two worlds may have it at once.
 */
export class Move implements Answers {
  readonly outcome: Promise<void>;
  private stage: Stage = "offered";
  private link: MoveLink | null = null;
  private lastTick: number;
  private pauseEnd: number = Infinity;
  private delayEnd: number = 0;
  private hasArrived: boolean = false;
  private loan: Loan | null = null;
  private failure: DisconnectReason | null = null;
  private settle: { resolve(): void; reject(error: Error): void } | null = null;
  /** Whether one of the player's handlers may be the caller. */
  private readonly mayBeAwaited: boolean;

  constructor(
    private readonly tools: MovePort,
    readonly session: Session,
    private readonly serial: number,
    private readonly destination: Uint8Array,
    private readonly onOver: () => void,
  ) {
    this.outcome = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    this.lastTick = this.tickAfter(STEP_MS);
    this.mayBeAwaited = this.hasRunningHandlers;
  }

  /** Tells the client, unless it has been told. */
  offerOn(link: MoveLink): void {
    if (!this.link) (this.link = link).offer(this, this.serial, this.destination);
  }

  answered({ step, serial, payload }: MoveSignal): void {
    const { stage } = this;
    if (serial !== this.serial) return;
    if (step === FAILED) this.fail(reasonIn(payload));
    else if (step === ADMITTED && stage === "offered") void this.checkStore();
    else if (step === ARRIVED && ["offered", "saving", "admitted", "lent"].includes(stage)) {
      this.hasArrived = true;
      this.admit(HANDLERS_MS);
    }
  }

  linkEnded(): void {
    if (this.stage === "left") this.end();
    else if (!this.hasArrived) this.fail(LINK_LOST);
  }

  /** The player's client has been welcomed here on a new link. */
  noteReturn(): void {
    if (this.link) this.fail(LINK_LOST);
  }

  /** The player has left for another reason. A client that has arrived does not come back after its link is lost. */
  noteLeave(reason: DisconnectReason): void {
    const isLost = reason.code === "lost" || reason.code === "timeout";
    if (isLost && this.hasArrived) this.end();
    else this.abandon(reason);
  }

  /** Runs in each tick, after its requests. */
  update(areOthersMoving: boolean): void {
    const { stage } = this;
    const { tick } = this.tools.clock;
    // The handler that keeps the character here may be waiting for those moves, one after the other.
    if (areOthersMoving && stage === "admitted" && !this.hasArrived && tick < this.delayEnd)
      this.lastTick = Math.min(this.tickAfter(STEP_MS), this.delayEnd);
    const isOverdue = tick > this.lastTick;
    if (tick > this.pauseEnd) this.link!.isPaused = false;
    if (stage === "admitted" && this.hasArrived) {
      if (isOverdue || !this.hasRunningHandlers) this.leave();
    } else if (stage === "admitted" && !this.hasRunningHandlers) this.lend();
    else if (stage === "returning") this.awaitCharacter(isOverdue);
    else if (isOverdue && stage === "left") this.end();
    else if (isOverdue) this.fail(OVERDUE);
  }

  /** Ends the move now, wherever the character is. */
  abandon(reason: DisconnectReason): void {
    this.fail(reason);
    this.end();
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
      if (this.stage === "saving") this.fail(UNSAVED);
    }
    if (this.stage === "saving") this.admit(STEP_MS);
  }

  private admit(handlersMs: number): void {
    this.stage = "admitted";
    this.lastTick = this.tickAfter(handlersMs);
    this.session.parts.requestQueue.isHeld = true;
    if (!this.hasRunningHandlers) return;
    if (!this.hasArrived) {
      this.delayEnd = this.tickAfter(LONGEST_DELAY_MS);
      this.link!.signal(writeMoveSignal(DELAYED, this.serial));
    }
    if (!this.mayBeAwaited) return;
    // The character waits for the player's handlers, and one of them may be waiting for this promise.
    this.settle?.resolve();
    this.settle = null;
  }

  private lend(): void {
    const { handshakes, simulation } = this.tools;
    this.stage = "lent";
    this.lastTick = this.tickAfter(STEP_MS);
    this.pauseEnd = this.tickAfter(PAUSE_MS);
    this.link!.isPaused = true;
    simulation.secretly(() => (this.loan = handshakes.gate?.lend(this.session) ?? null));
  }

  private leave(): void {
    const { broadcast, sessions, simulation } = this.tools;
    const { player, viewpoint } = this.session.parts;
    this.stage = "left";
    this.lastTick = this.tickAfter(STEP_MS);
    this.link!.keepOpen();
    this.tools.sendLast(broadcast.receivers.filter(({ feed }) => feed.visible.viewpoint === viewpoint));
    simulation.secretly(() => sessions.remove(player.id, MOVED));
    if (this.link!.isClosed) this.end();
  }

  private fail(reason: DisconnectReason): void {
    if (this.stage === "returning" || this.stage === "left" || this.stage === "over") return;
    this.stage = "returning";
    this.failure = reason;
    this.lastTick = this.tickAfter(this.tools.settings.limits.graceMs + WAY_BACK_MS);
    this.link?.signal(writeMoveSignal(STAY, this.serial));
  }

  private awaitCharacter(isOverdue: boolean): void {
    const { loan } = this;
    if (!loan?.isOpen) this.stay();
    else if (isOverdue) this.session.parts.player.kick("Your character is in another world.");
    // A player who stays away may have arrived after all, and this world must not catch the character on its next move.
    else if (this.session.lostAt === null || this.tools.clock.tick <= this.pauseEnd) loan.recall();
  }

  private stay(): void {
    const { reporter, simulation } = this.tools;
    const failure = this.failure!;
    this.end();
    if (!this.settle && reporter.events.listenersOf("stay").length === 0) {
      const message = `A move has failed after its promise resolved (${failure.subcode ?? failure.code}).`;
      reporter.warn(message, `${message} Listen for "stay" to tell the player.`);
    }
    simulation.secretly(() => reporter.events.emit("stay", this.session.parts.player, failure));
  }

  private end(): void {
    const { failure, link, settle, session } = this;
    if (this.stage === "over") return;
    this.stage = "over";
    this.onOver();
    session.parts.requestQueue.isHeld = false;
    link?.release();
    if (failure) settle?.reject(moveError(failure));
    else settle?.resolve();
  }

  private tickAfter(ms: number): number {
    return this.tools.clock.tick + this.tools.settings.ticksIn(ms);
  }
}

function reasonIn(payload: Uint8Array): DisconnectReason {
  try {
    const { code, subcode, message } = readClose(openMessage(payload));
    return { code, message, ...(subcode && { subcode }) };
  } catch {
    return { code: "protocol", message: "The client gave no reason." };
  }
}
