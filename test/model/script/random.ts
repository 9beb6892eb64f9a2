/** A seeded source of choices (xorshift). */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed, 0x9e3779b1) || 1;
    for (let i = 0; i < 4; i++) this.below(1);
  }

  below(limit: number): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * limit);
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  chance(share: number): boolean {
    return this.below(1_000_000) < share * 1_000_000;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  /** A name from a table, each as often as its weight says. */
  weighted<Name extends string>(table: Readonly<Record<Name, readonly [weight: number, ...unknown[]]>>): Name {
    const names = Object.keys(table) as Name[];
    let left = this.below(names.reduce((sum, name) => sum + table[name][0], 0));
    return names.find((name) => (left -= table[name][0]) < 0)!;
  }

  fork(): Random {
    return new Random(this.below(2 ** 32));
  }
}
