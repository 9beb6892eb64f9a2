import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { SEED, type Workload } from "./definitions.js";
import { type Body, type Field, type Scenario, type Stage, UNIT_FIELDS, firstValues, roll } from "./scenario.js";

export const JERKY_CLASSES = 20;
const MAX_STEP = 5;
const JUMP_CHANCE = 0.02;
const EXTRA_CHANCE = 0.2;
const HIT_CHANCE = 0.01;

/** The type of the field that each class adds, its width in netgen, and a value from a random fraction. */
export const EXTRAS = [
  { type: "uint8", bits: 8, draw: (r) => Math.floor(r * 2 ** 8) },
  { type: "uint16", bits: 16, draw: (r) => Math.floor(r * 2 ** 16) },
  { type: "uint32", bits: 32, draw: (r) => Math.floor(r * 2 ** 32) },
  { type: "int8", bits: 8, draw: (r) => Math.floor((r - 0.5) * 2 ** 8) },
  { type: "int16", bits: 16, draw: (r) => Math.floor((r - 0.5) * 2 ** 16) },
  { type: "int32", bits: 32, draw: (r) => Math.floor((r - 0.5) * 2 ** 32) },
  { type: "float32", bits: 32, draw: (r) => Math.fround((r - 0.5) * 1000) },
  { type: "float64", bits: 64, draw: (r) => Math.tan(r * 3) },
  { type: "percent", bits: 14, draw: (r) => r * 100 },
  { type: "angle", bits: 16, draw: (r) => r * 6.28 },
] as const satisfies readonly { type: string; bits: number; draw: (fraction: number) => number }[];

export type Extra = (typeof EXTRAS)[number];

export function extraOf(classIndex: number): Extra {
  return EXTRAS[classIndex % EXTRAS.length]!;
}

/** Nothing follows from the past: every tick brings a random step and a random angle, and sometimes a jump. */
export class Jerky implements Scenario {
  readonly fields: readonly Field[] = [...UNIT_FIELDS, "extra"];
  readonly bodies: (Body & { readonly extra: Extra })[];
  private readonly random: () => number = seededRandom(SEED);

  constructor(
    private readonly workload: Workload,
    stage: Stage,
  ) {
    const { random } = this;
    this.bodies = Array.from({ length: workload.units }, () => {
      const classIndex = Math.floor(random() * JERKY_CLASSES);
      const extra = extraOf(classIndex);
      const values = { ...firstValues(random, workload.size), extra: extra.draw(random()) };
      return { x: values.x, y: values.y, unit: stage.spawn(classIndex, values), extra };
    });
  }

  move(): void {
    const { random } = this;
    for (const body of this.bodies) {
      const { unit } = body;
      const jumps = random() < JUMP_CHANCE;
      unit.x = body.x = this.next(body.x, jumps);
      unit.y = body.y = this.next(body.y, jumps);
      unit.angle = random() * 2 * Math.PI;
      if (random() < EXTRA_CHANCE) unit.extra = body.extra.draw(random());
      if (random() < HIT_CHANCE) unit.hp = roll(random, 255);
    }
  }

  private next(position: number, jumps: boolean): number {
    const { size } = this.workload;
    if (jumps) return this.random() * size;
    return Math.min(Math.max(position + (2 * this.random() - 1) * MAX_STEP, 0), size);
  }
}
