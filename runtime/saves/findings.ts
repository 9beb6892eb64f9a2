import { SaveError, excerpt } from "./save-error.js";

/** A place in a save, and the place in the schema that it stands for. */
export class Place {
  constructor(
    /** As in `Hero#3.bag[2].kind`. */
    readonly exact: string,
    /** As in `Hero.bag[].kind`. */
    readonly general: string,
  ) {}

  member(name: string): Place {
    return new Place(`${this.exact}.${name}`, `${this.general}.${name}`);
  }

  position(index: number): Place {
    return new Place(`${this.exact}[${index}]`, `${this.general}[${index}]`);
  }

  item(key: unknown): Place {
    return new Place(`${this.exact}[${excerpt(key)}]`, `${this.general}[]`);
  }
}

/** What reading a save has dropped and refused. Each place in the schema is listed once. */
export class Findings {
  readonly dropped: Set<string> = new Set();
  readonly refused: Map<string, SaveError> = new Map();
  /** Counts the members that took their default, and the references that were lost where null will not do. */
  defaults: number = 0;
  lost: number = 0;
  /** For values that are made up, in which nothing can be dropped or refused. */
  readonly nowhere: Place = new Place("", "");

  /** How badly a variant of a union fits. A refusal is worse than any number of drops, and a drop than defaults. */
  get cost(): number {
    return this.refused.size * 1e12 + this.dropped.size * 1e6 + this.defaults;
  }

  drop({ general }: Place): void {
    this.dropped.add(general);
  }

  refuse({ exact, general }: Place, json: unknown, expected: string): void {
    if (this.refused.has(general)) return;
    const cure = "Mend it with the option `migrate`.";
    this.refused.set(general, new SaveError(exact, `is ${excerpt(json)}, but must be ${expected}. ${cure}`));
  }

  fork(): Findings {
    return new Findings();
  }

  join(other: Findings): void {
    for (const path of other.dropped) this.dropped.add(path);
    for (const [path, error] of other.refused) if (!this.refused.has(path)) this.refused.set(path, error);
    this.defaults += other.defaults;
    this.lost += other.lost;
  }
}
