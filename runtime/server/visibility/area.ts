import { withRoom } from "../../store/rows.js";
import type { Interest } from "../../world/authority.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Grid } from "./grid.js";
import { distanceSquared } from "./movement.js";

/** Far more than the rounding errors in a distance, as a share of it. */
const ROUNDING = 1e-6;

/**
 * Which placed entities are within one player's interest, as of the last state.
 *
 * A query of the grid sorts them into those deep inside, and the candidates, which are within a skin of the edge. Only
 * a candidate can cross the edge until movement has used the skin up, so until then only they are measured.
 */
export class Area {
  /** The candidates come first, and then those deep inside. Each is its slot times 2, plus 1 while it is inside. */
  private members: Int32Array = new Int32Array(16);
  private candidateCount: number = 0;
  private count: number = 0;
  /** What held at the last query. The skin is 0 if the next refresh must query again. */
  private skin: number = 0;
  private radius: number = 0;
  private reach: number = 0;
  private travel: number = 0;
  private originX: number = 0;
  private originY: number = 0;
  private originZ: number = 0;
  /** What held at the last refresh. */
  private x: number = 0;
  private y: number = 0;
  private z: number = 0;
  private state: number = -1;
  /** What the slots that are inside have been marked with since, or 0. */
  private mark: number = 0;

  constructor(private readonly grid: Grid) {}

  get inside(): ServerReplica[] {
    const members = Array.from(this.members.subarray(0, this.count));
    return members.flatMap((member) => (member & 1 ? (this.grid.replicas[member >> 1] ?? []) : []));
  }

  /** Counts an entity as having been inside, so that the margin holds for it. */
  include({ slot }: ServerReplica): void {
    if (slot < 0) return;
    this.members = withRoom(this.members, this.count + 1);
    this.members[this.count++] = slot * 2 + 1;
    this.skin = 0;
  }

  /** Finds what is inside now, and adds to `crossed` each entity that has come in or gone out. */
  refresh(centre: Float64Array, { radius, margin = 0 }: Interest, crossed: ServerReplica[]): void {
    const { movement } = this.grid;
    const reach = radius + margin;
    const drift = Math.sqrt(distanceSquared(centre, 0, this.originX, this.originY, this.originZ));
    const used = drift + (movement.travel - this.travel) + reach * ROUNDING;
    const isSame = radius === this.radius && reach === this.reach && movement.state === this.state + 1;
    // A candidate can be two skins beyond the edge by now.
    const isCalm = !movement.hasJumpNear(centre, reach + 2 * Math.max(this.skin, movement.skin));
    this.x = centre[0]!;
    this.y = centre[1]!;
    this.z = centre[2]!;
    this.radius = radius;
    this.reach = reach;
    this.state = movement.state;
    this.mark = 0;
    if (isSame && isCalm && used < this.skin) this.measureCandidates(crossed);
    // Where entities keep jumping, a skin would only make each query wider.
    else this.query(centre, isCalm ? movement.skin : 0, crossed);
  }

  /** Valid from `refresh` until another area's. */
  has(slot: number): boolean {
    const { grid, radius, reach } = this;
    const distance = distanceSquared(grid.positions, slot * 3, this.x, this.y, this.z);
    if (distance <= radius * radius) return true;
    if (!(distance <= reach * reach)) return false;
    this.mark ||= this.markInside();
    return grid.marks[slot] === this.mark;
  }

  private measureCandidates(crossed: ServerReplica[]): void {
    const { members, candidateCount, x, y, z } = this;
    const { positions, replicas } = this.grid;
    const toEnter = this.radius * this.radius;
    const toStay = this.reach * this.reach;
    for (let i = 0; i < candidateCount; i++) {
      const member = members[i]!;
      const distance = distanceSquared(positions, (member >> 1) * 3, x, y, z);
      // Without a branch, which would be mispredicted half of the time.
      const isInside = +(distance <= toEnter) | (member & +(distance <= toStay));
      if (isInside === (member & 1)) continue;
      members[i] = member ^ 1;
      crossed.push(replicas[member >> 1]!);
    }
  }

  private query(centre: Float64Array, skin: number, crossed: ServerReplica[]): void {
    const { grid, radius, reach } = this;
    const total = grid.query(centre, reach + skin);
    const { marks, found, distances, replicas } = grid;
    const before = this.markInside();
    const now = (this.mark = grid.newMark());
    for (let i = 0; i < total; i++) {
      const slot = found[i]!;
      const wasInside = marks[slot] === before;
      const isInside = distances[i]! <= (wasInside ? reach * reach : radius * radius);
      if (isInside && !wasInside) crossed.push(replicas[slot]!);
      if (isInside) marks[slot] = now;
      found[i] = slot * 2 + +isInside;
    }
    for (let i = 0; i < this.count; i++) {
      const slot = this.members[i]! >> 1;
      const left = marks[slot] === before ? replicas[slot] : null;
      if (left) crossed.push(left);
    }
    this.keepFound(total, radius > skin ? (radius - skin) ** 2 : -1);
    this.skin = skin;
    this.travel = grid.movement.travel;
    this.originX = this.x;
    this.originY = this.y;
    this.originZ = this.z;
  }

  /** `deep` is the square of the distance up to which an entity is no candidate. */
  private keepFound(total: number, deep: number): void {
    const { found, distances } = this.grid;
    if (total > this.members.length) this.members = new Int32Array(Math.ceil(total * 1.5));
    const { members } = this;
    let candidateCount = 0;
    for (let i = 0, end = total; i < total; i++) members[distances[i]! > deep ? candidateCount++ : --end] = found[i]!;
    this.candidateCount = candidateCount;
    this.count = total;
  }

  private markInside(): number {
    const { grid, members, count } = this;
    const mark = grid.newMark();
    for (let i = 0; i < count; i++) if (members[i]! & 1) grid.marks[members[i]! >> 1] = mark;
    return mark;
  }
}
