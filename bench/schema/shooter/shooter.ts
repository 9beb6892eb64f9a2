import { Entity, HumanController, Pawn, entity, struct, sync } from "netgen";
import type { u8, u16 } from "netgen";

const REWOUND_AXIS = { min: 0, max: 1000, step: 0.01, interpolated: true, lagCompensated: true } as const;
const HEADING = { angleBits: 10, interpolated: true } as const;

/** A unit that can be shot at. */
@entity()
export class Target extends Entity {
  @sync(REWOUND_AXIS) x = 0;
  @sync(REWOUND_AXIS) y = 0;
  @sync(HEADING) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}

@struct()
export class Steering {
  @sync({ angleBits: 10 }) angle = 0;
}

@entity()
export class Runner extends Pawn {
  @sync(REWOUND_AXIS) x = 500;
  @sync(REWOUND_AXIS) y = 500;
  @sync(HEADING) angle = 0;
  rollbacks = 0;
  replayedTicks = 0;

  override update(): void {
    const distance = 8 * this.world.deltaTime;
    this.x += Math.cos(this.angle) * distance;
    this.y += Math.sin(this.angle) * distance;
    if (this.world.isReplaying) this.replayedTicks++;
  }

  override onRollback(): void {
    this.rollbacks++;
  }
}

@entity()
export class RunnerController extends HumanController<Steering, Runner> {
  override beforeControlledUpdate(): void {
    if (this.pawn) this.pawn.angle = this.currentInput.angle;
  }
}
