import { SaveError, excerpt } from "./save-error.js";

/** A place in a save, and the place in the schema that it stands for. */
export class Place {
  constructor(
    /** As in `Hero#3.bag[2].kind`. */
    readonly exact: string,
    /** As in `Hero.bag[].kind`. */
    readonly general: string,
    /** The same in the names of the present schema. */
    readonly present: string = general,
    /** Where each type was entered on the way here. */
    private readonly entered: readonly (readonly [type: object, place: Place])[] = [],
    /** Whether it is in a controller's input, which its player sends again. */
    readonly isInput: boolean = false,
  ) {}

  input(): Place {
    const { exact, general, present } = this.member("currentInput");
    return new Place(exact, general, present, [], true);
  }

  member(name: string, presentName: string = name): Place {
    return this.with(`.${name}`, `.${name}`, `.${presentName}`);
  }

  position(index: number): Place {
    return this.with(`[${index}]`, `[${index}]`);
  }

  item(key: unknown): Place {
    return this.with(`[${excerpt(key)}]`, "[]");
  }

  /** One of the values that this place may hold, as in `Hero.mood=angry`. */
  holding(word: string): Place {
    return this.with("", `=${word}`);
  }

  /** A type that holds itself has one general place at every depth. */
  entering(type: object): Place {
    const first = this.entered.find(([each]) => each === type)?.[1];
    const { general, present } = first ?? this;
    return new Place(
      this.exact,
      general,
      present,
      first ? this.entered : [...this.entered, [type, this]],
      this.isInput,
    );
  }

  private with(exact: string, general: string, present: string = general): Place {
    return new Place(this.exact + exact, this.general + general, this.present + present, this.entered, this.isInput);
  }
}

/** What reading a save has found no place for, and what it has refused. Each place in the schema is listed once. */
export class Findings {
  readonly dropped: Set<string> = new Set();
  readonly refused: Map<string, SaveError> = new Map();

  drop({ general }: Place): void {
    this.dropped.add(general);
  }

  refuse(place: Place, json: unknown, expected: string, cure: string = "Mend it with the option `migrate`."): void {
    this.refuseWith(place, `is ${excerpt(json)}, but must be ${expected}. ${cure}`);
  }

  refuseWith({ exact, general }: Place, problem: string): void {
    if (!this.refused.has(general)) this.refused.set(general, new SaveError(exact, problem));
  }
}
