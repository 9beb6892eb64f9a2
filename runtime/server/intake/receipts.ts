import { writeReceipt } from "../../wire/messages/receipt.js";
import type { Settings } from "../settings.js";
import type { RequestQueue } from "./request-queue.js";
import type { PlayerTaps } from "./taps.js";

/** While a link lasts, a receipt only frees the client's copies, so it need not come often. */
const RECEIPT_MS = 250;

interface Outlet {
  send(bytes: Uint8Array): void;
}

/** Tells one client which of its requests and taps have arrived. */
export class Receipts {
  /** The sum of the counts in the last receipt. */
  private told: number = 0;
  private nextTick: number = 0;

  constructor(
    private readonly requests: RequestQueue,
    private readonly taps: PlayerTaps | null,
    private readonly settings: Settings,
  ) {}

  get isOwed(): boolean {
    return this.progress !== this.told;
  }

  /** Each count only grows, so their sum shows any change. */
  private get progress(): number {
    const { requests, taps } = this;
    return requests.takenCount + requests.receivedCount + (taps ? taps.lastReliable + taps.droppedCount : 0);
  }

  /** The next receipt is for another link or another client, which has been told nothing. */
  startAfresh(): void {
    this.told = 0;
  }

  sendIfDue(link: Outlet, tick: number): void {
    if (tick >= this.nextTick && this.sendIfChanged(link)) this.nextTick = tick + this.settings.ticksIn(RECEIPT_MS);
  }

  sendIfChanged(link: Outlet): boolean {
    if (!this.isOwed) return false;
    const { takenCount, receivedCount } = this.requests;
    const lastTap = this.taps?.lastReliable ?? 0;
    const droppedTaps = this.taps?.droppedCount ?? 0;
    this.told = this.progress;
    link.send(
      writeReceipt({ takenRequests: takenCount, waitingRequests: receivedCount - takenCount, lastTap, droppedTaps }),
    );
    return true;
  }
}
