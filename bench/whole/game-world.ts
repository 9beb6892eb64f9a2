import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { type Snapshot, valuesOf } from "../measure/check.js";
import { SEED, type Workload } from "../workloads/definitions.js";
import { type Body, type Stage, UNIT_FIELDS, type Unit, firstValues } from "../workloads/scenario.js";
import { Wander } from "../workloads/wander.js";

export const PAWN_CLASS = 1;

/** The game of one world, which is the same code for both libraries. */
export class GameWorld {
  readonly pawns: Body[] = [];
  readonly wander: Wander;
  isMoving: boolean = true;
  private readonly starts: Partial<Unit>[] = [];

  constructor(
    workload: Workload,
    spawn: Stage["spawn"],
    private readonly idOf: (unit: Unit) => number,
  ) {
    const random = seededRandom(SEED + 1);
    this.wander = new Wander(workload, { spawn, destroy() {}, sleep() {}, wake() {} });
    while (this.pawns.length < workload.players) {
      const values = firstValues(random, workload.size);
      const unit = spawn(PAWN_CLASS, values);
      this.pawns.push({ x: values.x, y: values.y, unit });
      this.starts.push(valuesOf(unit, UNIT_FIELDS));
    }
  }

  move(): void {
    if (this.isMoving) this.wander.move();
  }

  snapshot(): Snapshot {
    const { pawns, starts, wander } = this;
    const stuck = pawns.findIndex(({ unit }, i) => unit.x === starts[i]!.x && unit.y === starts[i]!.y);
    if (stuck >= 0) throw new Error(`Pawn ${stuck} has not moved, so its inputs had no effect.`);
    return [...pawns, ...wander.bodies].map(({ unit }) => ({
      id: this.idOf(unit),
      values: valuesOf(unit, UNIT_FIELDS),
    }));
  }
}
