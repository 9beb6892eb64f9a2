/** How bad the simulated network is, in each direction. It is read for each message, so it may change at any time. */
export interface Conditions {
  latencyMs: number;
  /** Each delay is up to this much longer. */
  jitterMs: number;
  /** The share of packets that are lost, from 0 to below 1. */
  loss: number;
}

/** One direction of a simulated network. */
export class Lane {
  /** Reliable messages on their way, oldest first. Each has one timer, and whichever timer fires takes the oldest. */
  private readonly queue: (() => void)[] = [];
  private lastDueMs: number = 0;

  constructor(
    private readonly conditions: Readonly<Conditions>,
    private readonly random: () => number = Math.random,
  ) {}

  /** Calls `deliver` late or never, and perhaps after that of a later datagram. */
  carryDatagram(deliver: () => void): void {
    if (this.isLost()) return;
    const delayMs = this.drawDelayMs();
    if (delayMs === 0) deliver();
    else setTimeout(deliver, delayMs);
  }

  /** Calls `deliver` in order. A loss costs a round trip, and holds up the reliable messages behind it. */
  carryReliably(deliver: () => void): void {
    const nowMs = performance.now();
    let delayMs = this.drawDelayMs();
    while (this.isLost()) delayMs += 2 * this.conditions.latencyMs;
    if (delayMs === 0 && this.queue.length === 0) return deliver();
    this.lastDueMs = Math.max(this.lastDueMs, nowMs + delayMs);
    this.queue.push(deliver);
    setTimeout(() => this.queue.shift()?.(), this.lastDueMs - nowMs);
  }

  private isLost(): boolean {
    return this.random() < this.conditions.loss;
  }

  private drawDelayMs(): number {
    return this.conditions.latencyMs + this.random() * this.conditions.jitterMs;
  }
}
