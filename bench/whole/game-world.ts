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
  /** The pawns that have never left their start. One that has may well come back to it. */
  private unmoved: { readonly unit: Unit; readonly x: number; readonly y: number }[] = [];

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
      this.unmoved.push({ unit, x: unit.x, y: unit.y });
    }
  }

  move(): void {
    if (this.isMoving) this.wander.move();
    if (this.unmoved.length > 0) this.unmoved = this.unmoved.filter(({ unit, x, y }) => unit.x === x && unit.y === y);
  }

  snapshot(): Snapshot {
    const { pawns, unmoved, wander } = this;
    if (unmoved.length > 0) throw new Error(`${unmoved.length} pawns have not moved, so their inputs had no effect.`);
    return [...pawns, ...wander.bodies].map(({ unit }) => ({
      id: this.idOf(unit),
      values: valuesOf(unit, UNIT_FIELDS),
    }));
  }
}
