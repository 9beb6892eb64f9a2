/** The synced fields of all workloads. A class has those that its schema declares. */
export interface Unit {
  x: number;
  y: number;
  angle: number;
  hp: number;
  kind: number;
  score: number;
  ammo: number;
  disguise: number;
  signal: number;
  extra: number;
}

export type Field = keyof Unit;
export const UNIT_FIELDS: readonly Field[] = ["x", "y", "angle", "hp", "kind", "score"];

/** What a scenario needs of a library. */
export interface Stage {
  spawn(classIndex: number, values: Partial<Unit>): Unit;
  destroy(unit: Unit): void;
  sleep(unit: Unit): void;
  wake(unit: Unit): void;
}

/** The exact position of a unit. It is kept apart, since a quantized Colyseus field reads back rounded. */
export interface Body {
  x: number;
  y: number;
  readonly unit: Unit;
}

/** A game's logic, which is the same code with the same random numbers for both libraries. */
export interface Scenario {
  readonly fields: readonly Field[];
  readonly bodies: readonly Body[];
  /** One tick's writes. */
  move(): void;
}

/** A whole number from 1 to `max`, so that no field holds its default. */
export function roll(random: () => number, max: number): number {
  return 1 + Math.floor(random() * max);
}

export function firstValues(random: () => number, size: number): Pick<Unit, "x" | "y" | "angle"> & Partial<Unit> {
  return {
    x: random() * size,
    y: random() * size,
    angle: random() * 2 * Math.PI,
    hp: roll(random, 255),
    kind: roll(random, 255),
    score: roll(random, 65_535),
  };
}
