import { struct, sync } from "netgen";

/** What a fighter is told to do in one tick. A player's client sends it as input, and a bot makes it up. */
@struct()
export class Command {
  @sync({ min: -1, max: 1, step: 1 }) moveX = 0;
  @sync({ min: -1, max: 1, step: 1 }) moveY = 0;
  @sync({ angleBits: 12 }) aim = 0;
  @sync() fireBolt = false;
  @sync() fireRail = false;
  /** A real game always compensates. Here the visitor chooses, to feel the difference. */
  @sync() lagCompensation = true;
}
