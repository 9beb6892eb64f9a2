import type { RowLayout, Rows } from "../../store/rows.js";

const NO_TICK = -1;

/**
 * Rows that wait for their ticks, in a ring that grows to the lead that a player uses. Each row's tick precedes it. A
 * row is free again once its tick has run, so waiting allocates nothing.
 */
export class TickRing {
  /** No row waits for a later tick than this. */
  lastTick: number = NO_TICK;
  private readonly stride: number;
  private length: number = 4;
  private start: number;

  constructor(
    private readonly rows: Rows,
    private readonly layout: RowLayout,
  ) {
    this.stride = layout.size + 1;
    this.start = this.allocate();
  }

  /** The row for `tick`, or -1. */
  find(tick: number): number {
    const row = this.placeOf(tick);
    return this.rows.words[row - 1] === tick ? row : -1;
  }

  /** Returns the row to fill for `tick`, or -1 if it has one. `now` is the last tick whose row has been used. */
  open(tick: number, now: number): number {
    for (; ; this.grow(now)) {
      const row = this.placeOf(tick);
      const held = this.rows.words[row - 1]!;
      if (held === tick) return -1;
      if (held > now) continue;
      this.rows.words[row - 1] = tick;
      this.lastTick = Math.max(this.lastTick, tick);
      return row;
    }
  }

  clearFrom(first: number): void {
    const { words } = this.rows;
    for (let i = 0, at = this.start; i < this.length; i++, at += this.stride)
      if (words[at]! >= first) words[at] = NO_TICK;
  }

  free(): void {
    this.rows.free(this.start, this.length * this.stride);
  }

  private placeOf(tick: number): number {
    return this.start + (tick & (this.length - 1)) * this.stride + 1;
  }

  private allocate(): number {
    const start = this.rows.allocate(this.length * this.stride);
    this.rows.words.fill(NO_TICK, start, start + this.length * this.stride);
    return start;
  }

  private grow(now: number): void {
    const { rows, start, length, stride } = this;
    this.length *= 2;
    this.start = this.allocate();
    for (let at = start; at < start + length * stride; at += stride) {
      const tick = rows.words[at]!;
      if (tick > now) rows.copy(this.layout, at + 1, this.open(tick, now));
    }
    rows.free(start, length * stride);
  }
}
