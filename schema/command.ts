import { struct, sync } from "netgen";

/** What a fighter is told to do in one tick. A player's client sends it as input, and a bot makes it up. */
@struct()
export class Command {
  @sync({ min: -1, max: 1, step: 1 }) moveX = 0;
  @sync({ min: -1, max: 1, step: 1 }) moveY = 0;
  @sync({ angleBits: 12 }) aim = 0;
  /** Whether each trigger is held. */
  @sync() fireBolt = false;
  @sync() fireRail = false;
  /** Whether it has just been pressed. With `once`, a press counts however short it is, and even if it comes late. */
  @sync({ once: true }) tapBolt = false;
  @sync({ once: true }) tapRail = false;
  /** A real game always compensates. Here the visitor chooses, to feel the difference. */
  @sync() lagCompensation = true;
}
