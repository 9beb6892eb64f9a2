import { ACK_MASK_BITS, type Ack } from "../wire/input-format.js";
import { WireError } from "../wire/wire-error.js";

/** Which states one client has kept, or is certain to. */
export class Acks {
  /** The newest state that was sent. */
  sent: number = 0;
  /** The newest state that the client has really acknowledged. */
  acked: number = 0;
  /** The newest state that went on the reliable channel. */
  sentReliably: number = 0;
  baseline: number = 0;
  /** The newest state that is known to have been lost. */
  lost: number = -Infinity;
  /** In order. The client may forget what is before the older state of a frame, so this does too. */
  private kept: number[] = [];

  constructor(
    private readonly sendEvery: number,
    private readonly onKept: (tick: number, previous: number) => void,
  ) {}

  get base(): number {
    return this.kept[this.kept.length - 1]!;
  }

  get oldest(): number {
    return this.kept[0]!;
  }

  get hasBaseline(): boolean {
    return this.acked >= this.baseline;
  }

  noteBaseline(tick: number): void {
    this.kept = [(this.sent = this.sentReliably = this.baseline = tick)];
  }

  noteDelta(tick: number, reliable: boolean): void {
    this.sent = tick;
    if (reliable) this.keep((this.sentReliably = tick));
  }

  receive({ tick, mask }: Ack): void {
    if (tick > this.sent || tick % this.sendEvery !== 0) throw new WireError("an ack names a state that was not sent");
    if (tick <= this.acked || tick < this.baseline) return;
    this.acked = tick;
    for (let bit = ACK_MASK_BITS - 1; bit >= 0; bit--) {
      const earlier = tick - (bit + 1) * this.sendEvery;
      if (earlier <= this.base) continue;
      if (mask & (1 << bit)) this.keep(earlier);
      else this.lost = earlier;
    }
    if (tick > this.base) this.keep(tick);
  }

  /**
   * The older state of the next frame. Rounding in the two states grows with the distance that their line is drawn
   * out, and a turn between them spoils it, so they are about half as far apart as the base is old.
   */
  chooseOlder(tick: number): number {
    const { kept, base } = this;
    const wanted = base - (tick - base) / 2;
    while (kept.length > 1 && kept[1]! <= wanted) kept.shift();
    return kept[0]!;
  }

  private keep(tick: number): void {
    this.onKept(tick, this.base);
    this.kept.push(tick);
  }
}
