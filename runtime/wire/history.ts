import type { RowLayout, Rows } from "./rows.js";

/**
 * The versions of one row, each stamped with the tick from which it holds. An idle entity adds none, and the ring
 * grows only while its oldest version is still needed.
 */
export class History {
  /** The newest version. */
  latest: number;
  /** The row to fill before `commit`. It is never one of the versions. */
  spare: number;
  /** The stamp of the newest version. */
  changedAt: number = -1;
  private start: number;
  /** A power of two. */
  private capacity: number = 2;
  /** A stamp, then a row. */
  private readonly stride: number;
  private head: number = 1;
  private count: number = 0;

  constructor(
    private readonly rows: Rows,
    private readonly layout: RowLayout,
  ) {
    this.stride = layout.size + 1;
    this.start = rows.allocate(this.capacity * this.stride);
    this.latest = this.rowBack(0);
    this.spare = this.rowBack(-1);
  }

  /** How many versions are kept besides the newest. */
  get olderVersions(): number {
    return this.count - 1;
  }

  /**
   * Makes the spare row the version of `tick`, in place of any that it has. Versions that ended at or before tick
   * `horizon` may be dropped.
   */
  commit(tick: number, horizon: number): void {
    if (tick === this.changedAt) return this.rows.copy(this.layout, this.spare, this.latest);
    const words = this.rows.words;
    words[this.spare - 1] = tick;
    this.changedAt = tick;
    this.latest = this.spare;
    this.head = (this.head + 1) & (this.capacity - 1);
    if (this.count + 1 < this.capacity) this.count++;
    else if (words[this.rowBack(this.count - 1) - 1]! > horizon) this.grow();
    this.spare = this.rowBack(-1);
  }

  /** The version that holds at `tick`, or the oldest that is kept. */
  rowAt(tick: number): number {
    const age = this.changedAt - tick;
    if (age <= 0) return this.latest;
    // Right for a row that changes on every tick, which is the one that is asked for most.
    const row = this.rowBack(age);
    return age < this.count && this.stampOf(row) === tick ? row : this.search(tick);
  }

  /** The tick from which a version holds. */
  stampOf(row: number): number {
    return this.rows.words[row - 1]!;
  }

  /** The version that is `steps` older than the newest. */
  rowBack(steps: number): number {
    return this.start + ((this.head - steps) & (this.capacity - 1)) * this.stride + 1;
  }

  /** Forgets every version. */
  clear(): void {
    this.count = 0;
    this.changedAt = -1;
  }

  free(): void {
    for (const word of this.layout.blobs) {
      for (let i = 0; i < this.capacity; i++) this.rows.blobs.delete(this.rowBack(i) + word);
    }
    this.rows.free(this.start, this.capacity * this.stride);
  }

  private search(tick: number): number {
    let low = 0;
    let high = this.count - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.stampOf(this.rowBack(middle)) > tick) low = middle + 1;
      else high = middle;
    }
    return this.rowBack(low);
  }

  private grow(): void {
    const { rows, stride, capacity } = this;
    const start = rows.allocate(capacity * 2 * stride);
    for (let i = 0; i < capacity; i++) {
      const from = this.rowBack(capacity - 1 - i);
      rows.words[start + i * stride] = rows.words[from - 1]!;
      rows.copy(this.layout, from, start + i * stride + 1);
    }
    this.free();
    this.start = start;
    this.capacity = capacity * 2;
    this.count = capacity;
    this.head = capacity - 1;
    this.latest = this.rowBack(0);
  }
}
