import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { Player } from "../../world/authority.js";
import type { ServerLimits, Settings } from "../settings.js";
import type { PlayerResolver } from "./player-resolver.js";

/** A tick runs at least this many of one player's requests, and this many bytes of them. */
const MIN_REQUESTS_A_TICK = 100;
const MIN_BYTES_A_TICK = 16 * 1024;

/** A queue holds what a client may send during the longest stall, and in this many seconds more. */
const SPARE_SECONDS = 2;

export interface QueuedRequest {
  readonly queue: RequestQueue;
  /** Its place in the order of arrival, among all players. */
  readonly arrival: number;
  /** It stands after the message's type. */
  readonly input: BitReader;
}

/** One player's requests that have not run. A tick takes at least the player's share of the limits for a second. */
export class RequestQueue {
  /** The async ones that have started and not finished. `Requests` counts them. */
  runningCount: number = 0;
  isClosed: boolean = false;
  /** Written by `Move`. While it is set, no request starts. */
  isHeld: boolean = false;
  /** How many of the present client's requests have arrived, and how many of those have had their turn. */
  receivedCount: number = 0;
  takenCount: number = 0;
  private requests: QueuedRequest[] = [];
  private bits: number = 0;
  /** What making the arguments has cost, less a share for each tick since. It counts in bits, as the share does. */
  private spent: number = 0;
  private readonly limits: ServerLimits;
  private readonly maxCount: number;
  private readonly maxBits: number;
  private lastArrival: number = -1;
  /** The requests up to this one came from an earlier page. */
  private lastOrphan: number = -1;

  constructor(
    readonly player: Player<unknown>,
    readonly resolver: PlayerResolver,
    { limits, tickRate }: Settings,
  ) {
    this.limits = limits;
    this.maxCount = Math.max(MIN_REQUESTS_A_TICK, limits.maxRequestsPerSecond / tickRate);
    this.maxBits = 8 * Math.max(MIN_BYTES_A_TICK, limits.maxBytesPerSecond / tickRate);
  }

  get isEmpty(): boolean {
    return this.requests.length === 0;
  }

  /** A request's cost is known only once it is read, so the requests after a costly one wait until it is paid. */
  get isInDebt(): boolean {
    return this.spent >= this.maxBits;
  }

  /** Whether the next tick will run them all, unless one of them turns out to be costly. */
  get fitsInTick(): boolean {
    return this.isEmpty || (!this.isInDebt && this.shareLength() === this.requests.length);
  }

  /** Each silence earns a client a burst, so one that keeps doing that could send faster than its requests run. */
  get passedLimit(): keyof ServerLimits | null {
    const { timeoutMs, maxRequestsPerSecond, maxBytesPerSecond } = this.limits;
    const seconds = timeoutMs / 1000 + SPARE_SECONDS;
    if (this.requests.length > seconds * maxRequestsPerSecond) return "maxRequestsPerSecond";
    return this.bits > 8 * seconds * maxBytesPerSecond ? "maxBytesPerSecond" : null;
  }

  add(input: BitReader, arrival: number): void {
    this.lastArrival = arrival;
    this.receivedCount++;
    input.maxCost = this.limits.maxMessageBytes;
    this.requests.push({ queue: this, arrival, input });
    this.bits += input.bitsLeft;
  }

  /** Returns the requests that this tick may run. They stay in the queue until they do. */
  startTick(): QueuedRequest[] {
    this.spent = Math.max(0, this.spent - this.maxBits);
    return this.isHeld ? [] : this.requests.slice(0, this.shareLength());
  }

  removeFirst(): void {
    this.bits -= this.requests.shift()!.input.bitsLeft;
  }

  charge(cost: number): void {
    this.spent += 8 * cost;
  }

  /** The requests so far still run. Their replies are not sent, since a new page uses the same serials. */
  orphanAll(): void {
    this.lastOrphan = this.lastArrival;
    this.receivedCount = this.takenCount = 0;
  }

  /** Comes before the handler, which may end the connection. */
  noteTurn(request: QueuedRequest): void {
    if (this.awaitsReply(request)) this.takenCount++;
  }

  awaitsReply({ arrival }: QueuedRequest): boolean {
    return arrival > this.lastOrphan;
  }

  /** The player has left. */
  close(): void {
    this.isClosed = true;
    this.requests = [];
    this.bits = 0;
  }

  private shareLength(): number {
    const { requests } = this;
    let count = 0;
    for (let bits = 0; count < requests.length && count < this.maxCount && bits < this.maxBits; count++) {
      bits += requests[count]!.input.bitsLeft;
    }
    return count;
  }
}
