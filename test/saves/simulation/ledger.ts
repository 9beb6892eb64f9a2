/** The oracle. It knows nothing of stores, leases or saves: only which trades were made, and which were called safe. */

export const WORLDS = ["north", "south"];
/** The key of one match after another. Each has a treasury that starts empty, and pays all out when it finishes. */
export const ARENA = "arena";
export const ACCOUNTS = ["ada", "Ada", "bo", "../cy", "north"].map((name) => `${name}@example`);
export const FIRST_GOLD = 1000;

/** What one hero or one treasury has. */
export interface Holding {
  readonly name: string;
  readonly gold: number;
  readonly trades: readonly number[];
}

export type Report =
  | { readonly trade: number; readonly from: string; readonly to: string; readonly gold: number }
  | { readonly confirmed: readonly Holding[] }
  | { readonly finishing: string; readonly result: readonly Holding[] }
  | { readonly finished: string };

const isMatch = (name: string) => name.startsWith(`${ARENA} `);

export class Ledger {
  readonly trades = new Map<number, { from: string; to: string; gold: number }>();
  readonly confirmed = new Set<number>();

  /** By the message of each call of `finish`. */
  private readonly results = new Map<string, readonly Holding[]>();
  private readonly finishedMatches = new Set<string>();

  note(report: Report) {
    if ("trade" in report) this.trades.set(report.trade, report);
    else if ("finishing" in report) this.results.set(report.finishing, report.result);
    else if ("finished" in report) {
      const confirmed = this.results.get(report.finished) ?? [];
      for (const { name } of confirmed) if (isMatch(name)) this.finishedMatches.add(name);
      this.note({ confirmed });
    } else for (const { trades } of report.confirmed) for (const trade of trades) this.confirmed.add(trade);
  }

  /** What is wrong with these final holdings. With `keepsAll`, nothing has crashed, so no trade may be missing. */
  audit(holdings: readonly Holding[], keepsAll = false) {
    const faults: string[] = [];
    const total = holdings.reduce((sum, { gold }) => sum + gold, 0);
    if (total !== WORLDS.length * FIRST_GOLD) faults.push(`Gold is not conserved: there is ${total}.`);
    for (const name of [...WORLDS, ...ACCOUNTS]) {
      const count = holdings.filter((holding) => holding.name === name).length;
      if (count !== 1) faults.push(`${name} exists ${count} times.`);
    }
    const has = (name: string, trade: number) =>
      holdings.some((each) => each.name === name && each.trades.includes(trade));
    for (const { name } of holdings) if (this.finishedMatches.has(name)) faults.push(`${name} is back after its end.`);
    const isGone = (name: string) => isMatch(name) && !holdings.some((each) => each.name === name);
    for (const [trade, parties] of this.trades) {
      // Of a trade with a match that is gone, only the hero's half can be seen. The total shows if that is wrong.
      const from = isGone(parties.from) ? parties.to : parties.from;
      const to = isGone(parties.to) ? parties.from : parties.to;
      if (has(from, trade) !== has(to, trade)) faults.push(`Only one of ${from} and ${to} has trade ${trade}.`);
      else if (has(from, trade)) continue;
      else if (this.confirmed.has(trade)) faults.push(`A confirmed save is lost: it had trade ${trade}.`);
      else if (keepsAll) faults.push(`Trade ${trade} is lost, although nothing failed.`);
    }
    for (const { name, gold, trades } of holdings) {
      let expected = WORLDS.includes(name) ? FIRST_GOLD : 0;
      for (const trade of trades.map((each) => this.trades.get(each)!))
        expected += trade.to === name ? trade.gold : -trade.gold;
      if (gold !== expected) faults.push(`${name} has ${gold} gold, and their trades make ${expected}.`);
    }
    return faults;
  }
}
