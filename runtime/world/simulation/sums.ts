import type { OnceFields } from "./once-fields.js";

type Members = Record<string, unknown>;

/**
 * What one controller's `once: "sum"` fields have been given, and no tick has taken. A tick takes only what fits the
 * field's range and step. The rest waits, so neither a fast nor a slow movement is lost.
 */
export class Sums {
  private readonly totals: number[];

  constructor(private readonly fields: OnceFields) {
    this.totals = fields.sums.map(() => 0);
  }

  /** Whether a tick would get anything. */
  get isDue(): boolean {
    return this.shares().some(Boolean);
  }

  /** Moves the sums out of an input. Returns false if one was not a finite number, and so was left out. */
  collect(input: object): boolean {
    let areFinite = true;
    for (const [i, name] of this.fields.sums.entries()) {
      const value = (input as Members)[name];
      if (Number.isFinite(value)) this.totals[i]! += value as number;
      else areFinite = false;
      (input as Members)[name] = 0;
    }
    return areFinite;
  }

  /** Moves one tick's share of each sum into an input. */
  give(input: object): void {
    for (const [i, share] of this.shares().entries()) {
      const total = this.totals[i]!;
      // What only the precision of an f32 leaves over is not worth another tick.
      this.totals[i] = share === Math.fround(total) ? 0 : total - share;
      (input as Members)[this.fields.sums[i]!] = share;
    }
  }

  private shares(): number[] {
    const { fields, totals } = this;
    if (!totals.some(Boolean)) return [...totals];
    const wanted = fields.read();
    for (const [i, name] of fields.sums.entries()) wanted[name] = totals[i];
    const rounded = fields.round(wanted);
    return totals.map((total, i) => {
      const share = rounded[fields.sums[i]!] as number;
      // Half a step could otherwise be rounded up and down in turn, for ever.
      return Math.abs(total - share) < Math.abs(total) ? share : 0;
    });
  }
}
