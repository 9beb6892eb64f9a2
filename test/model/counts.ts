/** How often the games did or checked each thing. */
export class Counts {
  private readonly totals = new Map<string, number>();

  add(name: string, amount = 1): void {
    this.totals.set(name, this.of(name) + amount);
  }

  of(name: string): number {
    return this.totals.get(name) ?? 0;
  }

  toString(): string {
    const names = [...this.totals.keys()].sort();
    return names.map((name) => `${this.of(name).toLocaleString("en").padStart(12)}  ${name}`).join("\n");
  }
}
