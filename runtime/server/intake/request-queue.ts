import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { Player } from "../../world/authority.js";
import type { Settings } from "../settings.js";
import type { PlayerResolver } from "./player-resolver.js";

/** A tick runs at least this many of one player's requests, and this many bytes of them. */
const MIN_REQUESTS_A_TICK = 100;
const MIN_BYTES_A_TICK = 16 * 1024;

export interface QueuedRequest {
  readonly queue: RequestQueue;
  /** Its place in the order of arrival, among all players. */
  readonly arrival: number;
  /** It stands after the message's type. */
  readonly input: BitReader;
}

/**
 * One player's requests that have not run. A tick takes at least the player's share of the limits for a second, so the
 * queue of a client that keeps those limits never grows for long.
 */
export class RequestQueue {
  /** The async ones that have started and not finished. `Requests` counts them. */
  runningCount: number = 0;
  isClosed: boolean = false;
  private requests: QueuedRequest[] = [];
  private readonly maxCount: number;
  private readonly maxBits: number;

  constructor(
    readonly player: Player<unknown>,
    readonly resolver: PlayerResolver,
    { limits, tickRate }: Settings,
  ) {
    this.maxCount = Math.max(MIN_REQUESTS_A_TICK, limits.maxRequestsPerSecond / tickRate);
    this.maxBits = 8 * Math.max(MIN_BYTES_A_TICK, limits.maxBytesPerSecond / tickRate);
  }

  get isEmpty(): boolean {
    return this.requests.length === 0;
  }

  add(input: BitReader, arrival: number): void {
    this.requests.push({ queue: this, arrival, input });
  }

  takeShare(): QueuedRequest[] {
    const { requests } = this;
    let count = 0;
    for (let bits = 0; count < requests.length && count < this.maxCount && bits < this.maxBits; count++) {
      bits += requests[count]!.input.bitsLeft;
    }
    return requests.splice(0, count);
  }

  /** The player has left. */
  close(): void {
    this.isClosed = true;
    this.requests = [];
  }
}
