import { BLOCK } from "../wire/decoder/row-decoder.js";
import type { ClassLayout } from "../wire/layout/layout.js";
import type { Cost } from "./contents.js";
import type { Account } from "./header.js";

/** The accounts of a recording, and what has been charged to them since they were last written. */
export class Accounts {
  readonly names: Account[] = [];
  private readonly costs: Cost[] = [];

  open(...account: Account): Cost {
    const cost = { count: 0, bits: 0 };
    this.names.push(account);
    this.costs.push(cost);
    return cost;
  }

  /** The index, the count and the bits of each account that has been charged. They start again from zero. */
  take(): number[] {
    const numbers: number[] = [];
    for (const [index, cost] of this.costs.entries()) {
      if (cost.bits > 0 || cost.count > 0) numbers.push(index, cost.count, cost.bits);
      cost.count = cost.bits = 0;
    }
    return numbers;
  }
}

/** The accounts of one entity class. */
export class ClassAccounts {
  readonly rpcs: readonly Cost[];
  /** By the index of the syncable. Null for one that is no collection. */
  readonly collections: readonly (Cost | null)[];
  readonly updates: Cost;
  readonly arrivals: Cost;
  readonly departures: Cost;
  readonly relations: Cost;
  readonly teleports: Cost;
  private readonly byWord: Cost[] = [];
  private readonly byExactValue: Cost[] = [];

  constructor(accounts: Accounts, type: ClassLayout) {
    const pathOf = ({ path }: { readonly path: readonly string[] }): string => path.join(".");
    const open = (kind: Account[1], name: string): Cost => accounts.open(type.name, kind, name);
    for (const field of type.fields) {
      const cost = open("field", pathOf(field));
      for (let i = field.words[0]; i < field.words[1]; i++) this.byWord[i] = cost;
      for (let i = field.exact[0]; i < field.exact[1]; i++) this.byExactValue[i] = cost;
    }
    this.rpcs = type.rpcs.map((rpc) => open("rpc", pathOf(rpc)));
    this.collections = type.syncables.map((syncable) => syncable.item && open("collection", pathOf(syncable)));
    this.updates = open("overhead", "update headers");
    this.arrivals = open("overhead", "spawns and reveals");
    this.departures = open("overhead", "despawns");
    this.relations = open("overhead", "owners and parents");
    this.teleports = open("overhead", "teleports");
  }

  ofWord(word: number): Cost {
    return word === BLOCK ? this.updates : this.byWord[word]!;
  }

  /** The last exact value belongs to no field. */
  ofExactValue(index: number): Cost {
    return this.byExactValue[index] ?? this.updates;
  }
}
