import type { Receipt } from "../../wire/messages/receipt.js";
import type { Session } from "./session.js";

/** What keeping a request takes, besides its message. */
const ENTRY_BYTES = 256;
const MAX_BYTES_WITHOUT_LINK = 1024 * 1024;
/** On a link, the server's own limits come long before this. */
const MAX_BYTES = 64 * 1024 * 1024;

/**
 * Keeps each request until the server has taken it, and sends a new link those that have not arrived. Both sides count
 * a client's requests in the order of the stream, so a request carries no number, and none arrives twice.
 */
export class RequestOutbox<Request extends { readonly message: Uint8Array }> {
  /** How many requests have been made, and how many of them have been given to any link. */
  madeCount: number = 0;
  leftCount: number = 0;
  /** The last of those made. */
  private kept: Request[] = [];
  private bytes: number = 0;
  /** How many the server has, or will get over the present link. */
  private sentCount: number = 0;
  private arrivedCount: number = 0;

  constructor(private readonly session: Session) {}

  get isFull(): boolean {
    return this.bytes > (this.session.status === "connected" ? MAX_BYTES : MAX_BYTES_WITHOUT_LINK);
  }

  add(request: Request): void {
    this.madeCount++;
    this.kept.push(request);
    this.bytes += ENTRY_BYTES + request.message.length;
    this.flush();
  }

  flush(): void {
    const { session } = this;
    while (session.status === "connected" && this.sentCount < this.madeCount) {
      const { message } = this.kept.at(this.sentCount++ - this.madeCount)!;
      this.leftCount = Math.max(this.leftCount, this.sentCount);
      session.send(message, false);
    }
  }

  hearReceipt({ takenRequests, waitingRequests }: Receipt): void {
    this.arrivedCount = Math.max(this.arrivedCount, Math.min(takenRequests + waitingRequests, this.leftCount));
    this.sentCount = Math.max(this.sentCount, this.arrivedCount);
    const count = Math.min(takenRequests, this.arrivedCount) - (this.madeCount - this.kept.length);
    for (const { message } of this.kept.splice(0, count)) this.bytes -= ENTRY_BYTES + message.length;
  }

  /** The next link's first receipt comes before its baseline, and so before anything is sent. */
  loseLink(): void {
    this.sentCount = this.arrivedCount;
  }

  /** The requests that the server is not known to have taken. */
  get untaken(): readonly Request[] {
    return this.kept;
  }
}
