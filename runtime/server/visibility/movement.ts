/** The skin, as a share of the typical radius. A thicker one lasts longer, and holds more entities to measure. */
const SKIN_SHARE = 0.08;
/** A move that would use up the skin in fewer states than this is a jump. */
const STATES_A_SKIN = 6;
/** With more places than this, a look at each costs as much as a query. */
const MAX_JUMPS = 128;

/** How far the entities of a grid can have moved, so that an area knows when its candidates no longer do. */
export class Movement {
  /** How far beyond its edge, on both sides, an area takes its candidates. */
  skin: number = 0;
  /** Counts the states. */
  state: number = 0;
  /** The sum, over all states, of the longest step in each. No entity has gone further without a jump. */
  travel: number = 0;
  /** The places where an entity appeared or vanished before this state, and those since. Each has three numbers. */
  private jumps: number[] = [];
  private nextJumps: number[] = [];
  private maxStepSquared: number = 0;
  private longestStepSquared: number = 0;

  fit(radius: number): void {
    this.skin = radius * SKIN_SHARE;
    this.maxStepSquared = (this.skin / STATES_A_SKIN) ** 2;
  }

  /** An entity has gone from x, y and z to the position at index `at`. */
  noteMove(x: number, y: number, z: number, positions: Float64Array, at: number): void {
    const step = distanceSquared(positions, at, x, y, z);
    if (step <= this.maxStepSquared) {
      if (step > this.longestStepSquared) this.longestStepSquared = step;
    } else if (this.nextJumps.length <= 3 * MAX_JUMPS) {
      this.nextJumps.push(x, y, z);
      this.noteJump(positions, at);
    }
  }

  /** An entity has appeared or vanished at the position at index `at`. */
  noteJump(positions: Float64Array, at: number): void {
    if (this.nextJumps.length <= 3 * MAX_JUMPS)
      this.nextJumps.push(positions[at]!, positions[at + 1]!, positions[at + 2]!);
  }

  finishState(): void {
    this.state++;
    this.travel += Math.sqrt(this.longestStepSquared);
    this.longestStepSquared = 0;
    if (this.jumps.length + this.nextJumps.length === 0) return;
    this.jumps = this.nextJumps;
    this.nextJumps = [];
  }

  /** Whether an entity may have appeared or vanished within `radius` since the last state. */
  hasJumpNear(centre: Float64Array, radius: number): boolean {
    const { jumps } = this;
    if (jumps.length > 3 * MAX_JUMPS) return true;
    for (let i = 0; i < jumps.length; i += 3) {
      if (distanceSquared(centre, 0, jumps[i]!, jumps[i + 1]!, jumps[i + 2]!) <= radius * radius) return true;
    }
    return false;
  }
}

export function distanceSquared(positions: Float64Array, at: number, x: number, y: number, z: number): number {
  const dx = positions[at]! - x;
  const dy = positions[at + 1]! - y;
  const dz = positions[at + 2]! - z;
  return dx * dx + dy * dy + dz * dz;
}
