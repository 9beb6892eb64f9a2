import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { SEED, TICK_RATE, type Workload } from "./definitions.js";
import { type Body, type Field, type Scenario, type Stage, UNIT_FIELDS, firstValues, roll } from "./scenario.js";

const TURN = 2 * Math.PI;
const TURN_CHANCE = 0.05;
const HIT_SHARE = 0.01;

interface Wanderer extends Body {
  angle: number;
  /** The distance covered in a tick, and its two parts. */
  readonly stride: number;
  dx: number;
  dy: number;
  readonly moves: boolean;
}

/** Units go along their angles, bounce off the walls, and now and then turn or get a new `hp`. */
export class Wander implements Scenario {
  readonly fields: readonly Field[];
  readonly bodies: Wanderer[] = [];
  private readonly movers: Wanderer[] = [];
  private readonly random: () => number = seededRandom(SEED);
  private readonly hasSecrets: boolean;

  constructor(
    private readonly workload: Workload,
    private readonly stage: Stage,
  ) {
    this.hasSecrets = workload.schema === "owned";
    this.fields = this.hasSecrets ? [...UNIT_FIELDS, "ammo", "disguise", "signal"] : UNIT_FIELDS;
    for (let left = workload.units; left > 0; left--) {
      // Exactly the wanted number move, and they are scattered among the rest.
      this.spawn(this.random() * left < workload.moving - this.movers.length);
    }
  }

  move(): void {
    const { random, movers } = this;
    const { size, units } = this.workload;
    for (let i = 0; i < movers.length; i++) {
      const body = movers[i]!;
      if (random() < TURN_CHANCE) face(body, random() * TURN);
      if (body.x + body.dx < 0 || body.x + body.dx > size) face(body, (3 * Math.PI - body.angle) % TURN);
      if (body.y + body.dy < 0 || body.y + body.dy > size) face(body, TURN - body.angle);
      body.unit.x = body.x += body.dx;
      body.unit.y = body.y += body.dy;
    }
    for (let left = units * HIT_SHARE; left > 0; left--) this.hit();
  }

  private spawn(moves: boolean): void {
    const { random, stage, workload } = this;
    const values = firstValues(random, workload.size);
    if (this.hasSecrets) for (const field of ["ammo", "disguise", "signal"] as const) values[field] = roll(random, 255);
    const { x, y, angle } = values;
    const stride = (5 + 5 * random()) / TICK_RATE;
    const unit = stage.spawn(0, values);
    const body = { x, y, unit, angle, stride, dx: Math.cos(angle) * stride, dy: Math.sin(angle) * stride, moves };
    this.bodies.push(body);
    if (moves) this.movers.push(body);
    else if (workload.sleeps) stage.sleep(unit);
  }

  private hit(): void {
    const { random, stage } = this;
    const { unit, moves } = this.pick();
    const asleep = this.workload.sleeps && !moves;
    if (asleep) stage.wake(unit);
    unit.hp = roll(random, 255);
    if (asleep) stage.sleep(unit);
    if (!this.hasSecrets) return;
    this.pick().unit.ammo = roll(random, 255);
    this.pick().unit.disguise = roll(random, 255);
    this.pick().unit.signal = roll(random, 255);
  }

  private pick(): Wanderer {
    return this.bodies[Math.floor(this.random() * this.bodies.length)]!;
  }
}

function face(body: Wanderer, angle: number): void {
  body.unit.angle = body.angle = angle;
  body.dx = Math.cos(angle) * body.stride;
  body.dy = Math.sin(angle) * body.stride;
}
