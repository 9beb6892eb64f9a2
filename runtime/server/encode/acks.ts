import { ACK_MASK_BITS, type Ack } from "../../wire/messages/input.js";
import { WireError } from "../../wire/wire-error.js";

/** Which states one client has kept, or is certain to. */
export class Acks {
  /** The newest state that was sent or implied. */
  sent: number = 0;
  /** The newest state that the client has really acknowledged. */
  acked: number = 0;
  /** The newest state that went on the reliable channel. */
  sentReliably: number = 0;
  baseline: number = 0;
  /** The newest and the oldest state that a delta may use. The client may forget what is before the oldest. */
  base: number = 0;
  oldest: number = 0;
  /** The kept state that follows the oldest, or the oldest if there is none, and those between that and the base. */
  private next: number = 0;
  private readonly between: number[] = [];
  /** The newest delta that went in datagrams, with no state left out before it. */
  private steadyAt: number = 0;

  /** Is told of each state that is kept, and of the one that was kept before it. */
  listener: { confirm(tick: number, previous: number): void } | null = null;

  constructor(private readonly sendEvery: number) {}

  get hasBaseline(): boolean {
    return this.acked >= this.baseline;
  }

  /** Whether the state of `tick` is likely to be sent, and in datagrams, since the last one was and none was skipped. */
  isSteadyOnDatagrams(tick: number): boolean {
    return this.steadyAt === tick - this.sendEvery;
  }

  noteBaseline(tick: number): void {
    this.sent = this.sentReliably = this.baseline = this.base = this.oldest = this.next = tick;
    this.between.length = 0;
  }

  noteDelta(tick: number, reliable: boolean): void {
    if (!reliable && tick === this.sent + this.sendEvery) this.steadyAt = tick;
    this.sent = tick;
    if (reliable) this.keep((this.sentReliably = tick));
  }

  /** The state is the same as one that the client has, and is not sent. The next delta builds on it alone. */
  imply(tick: number): void {
    this.sent = this.base = this.oldest = this.next = tick;
    if (this.between.length > 0) this.between.length = 0;
  }

  /** With `shareBases`, every other state is passed over, so that players need half as many pairs of bases between them. */
  receive({ tick, mask }: Ack, shareBases: boolean = false): void {
    if (tick > this.sent || tick % this.sendEvery !== 0) throw new WireError("an ack names a state that was not sent");
    if (tick <= this.acked || tick < this.baseline) return;
    this.acked = tick;
    if (tick <= this.base) return;
    for (let bit = tick - this.sendEvery > this.base ? ACK_MASK_BITS - 1 : -1; bit >= 0; bit--) {
      const earlier = tick - (bit + 1) * this.sendEvery;
      if (earlier <= this.base || (mask & (1 << bit)) === 0) continue;
      if (!(shareBases && this.canPassOver(earlier))) this.keep(earlier);
    }
    if (!(shareBases && this.canPassOver(tick))) this.keep(tick);
  }

  /**
   * The older state of the next delta. Rounding in the two states grows with the distance that their line is drawn
   * out, and a turn between them spoils it, so they are about a quarter as far apart as the base is old.
   */
  chooseOlder(tick: number): number {
    const wanted = this.base - (tick - this.base) / 4;
    while (this.next > this.oldest && this.next <= wanted) {
      this.oldest = this.next;
      if (this.next < this.base) this.next = this.between.length > 0 ? this.between.shift()! : this.base;
    }
    return this.oldest;
  }

  /** Only if the state before it is the base, so that no base is more than one state older than it might be. */
  private canPassOver(tick: number): boolean {
    return tick === this.base + this.sendEvery && (tick / this.sendEvery) % 2 === 1;
  }

  private keep(tick: number): void {
    this.listener?.confirm(tick, this.base);
    if (this.next === this.oldest) this.next = tick;
    else if (this.next < this.base) this.between.push(this.base);
    this.base = tick;
  }
}
