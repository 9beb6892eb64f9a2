import type { Sink } from "../sides/side.js";

const CAPACITY_BYTES = 64 * 1024 * 1024;

/** One player's packets. They are copied into one buffer, so that keeping them gives the collector no work. */
export class Tape {
  private readonly bytes: Uint8Array = new Uint8Array(CAPACITY_BYTES);
  private readonly offsets: number[] = [0];
  /** For each tick, how many packets there were by its end. */
  private readonly counts: number[] = [0];

  constructor(private readonly sink: Sink) {
    sink.packets = [];
  }

  get ticks(): number {
    return this.counts.length - 1;
  }

  endTick(): void {
    const { offsets } = this;
    for (const packet of this.sink.packets!.splice(0)) {
      this.bytes.set(packet, offsets.at(-1));
      offsets.push(offsets.at(-1)! + packet.length);
    }
    this.counts.push(offsets.length - 1);
  }

  /** Each packet has a buffer of its own, as it would from a socket. */
  packetsAt(index: number): Uint8Array[] {
    const bounds = this.offsets.slice(this.counts[index], this.counts[index + 1]! + 1);
    return bounds.slice(1).map((end, i) => this.bytes.slice(bounds[i], end));
  }
}
