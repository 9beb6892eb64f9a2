import { type Link, type LinkReceiver, TAKES_VIEWS } from "../wire/link.js";
import { DELAYED, GO, type MoveSignal, WAITING, readMoveSignal, writeMoveSignal } from "./move-signals.js";
import { WrappedLink } from "./wrapped-link.js";

/** A client answers one move at most this often: admitted, arrived, a close from the destination, and giving up. */
const ANSWERS_PER_MOVE = 4;

/** Hears what a link brings for a move. */
export interface Answers {
  answered(signal: MoveSignal): void;
  /** The link has ended, or the server is done with it. */
  linkEnded(): void;
}

/** The server's end of a link that can carry a move. It can stay open after the server has closed it. */
export class MoveLink extends WrappedLink {
  /** Written by `Move`. The link then counts as backed up, so the server holds its states back. */
  isPaused: boolean = false;
  isClosed: boolean = false;
  /** Whether the client has said that the character which this world waits for is delayed. */
  isDelayed: boolean = false;
  private hasWaited: boolean = false;
  private move: Answers | null = null;
  private isKeptOpen: boolean = false;
  /** Further signals go to the server like any message, so that its limits apply. */
  private answersOwed: number = 0;

  constructor(inner: Link) {
    super(inner);
    if (TAKES_VIEWS in inner) Object.assign(this, { [TAKES_VIEWS]: true });
  }

  override get bufferedBytes(): number {
    return this.isPaused ? Infinity : this.inner.bufferedBytes;
  }

  listen(receiver: LinkReceiver): void {
    this.inner.listen({
      receive: (bytes) => {
        if (this.hasWaited && !this.isDelayed && readMoveSignal(bytes)?.step === DELAYED) {
          this.isDelayed = true;
          return;
        }
        const signal = this.answersOwed > 0 ? readMoveSignal(bytes) : null;
        if (!signal) return receiver.receive(bytes);
        this.answersOwed--;
        this.move?.answered(signal);
      },
      closed: (reason) => {
        this.isClosed = true;
        receiver.closed(reason);
        this.move?.linkEnded();
      },
    });
  }

  close(): void {
    if (this.isKeptOpen || this.isClosed) return;
    this.isClosed = true;
    this.move?.linkEnded();
    this.inner.close();
  }

  offer(move: Answers, serial: number, destination: Uint8Array): void {
    this.move = move;
    this.answersOwed += ANSWERS_PER_MOVE;
    this.signal(writeMoveSignal(GO, serial, destination));
  }

  /** Tells a client that this world waits for its character. It may answer once, with `DELAYED`. */
  announceWait(): void {
    this.hasWaited = true;
    this.signal(writeMoveSignal(WAITING, 0));
  }

  /** Until `release`, `close` does nothing. */
  keepOpen(): void {
    this.isKeptOpen = true;
  }

  /** The move needs the link no more. */
  release(): void {
    const { isKeptOpen } = this;
    this.move = null;
    this.isKeptOpen = this.isPaused = false;
    if (isKeptOpen) this.close();
  }
}
