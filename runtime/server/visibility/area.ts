import { withRoom } from "../../store/rows.js";
import type { Interest } from "../../world/authority.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Grid } from "./grid.js";

/** Which placed entities are within one player's interest, as of the last state. */
export class Area {
  /** The slots that were inside at the last refresh. */
  private slots: Int32Array = new Int32Array(16);
  private count: number = 0;
  private mark: number = -1;

  constructor(private readonly grid: Grid) {}

  /** Counts an entity as having been inside, so that the margin holds for it. */
  include({ slot }: ServerReplica): void {
    if (slot < 0) return;
    this.slots = withRoom(this.slots, this.count + 1);
    this.slots[this.count++] = slot;
  }

  /** Finds what is inside now, and adds to `crossed` each entity that has come in or gone out. */
  refresh(centre: Float64Array, { radius, margin = 0 }: Interest, crossed: ServerReplica[]): void {
    const { grid } = this;
    const total = grid.query(centre, radius + margin);
    const { marks, found, distances, replicas } = grid;
    const before = grid.newMark();
    const now = (this.mark = grid.newMark());
    const previous = this.slots;
    for (let i = 0; i < this.count; i++) marks[previous[i]!] = before;
    let count = 0;
    for (let i = 0; i < total; i++) {
      const slot = found[i]!;
      if (marks[slot] !== before) {
        if (distances[i]! > radius * radius) continue;
        crossed.push(replicas[slot]!);
      }
      marks[slot] = now;
      found[count++] = slot;
    }
    for (let i = 0; i < this.count; i++) {
      const left = marks[previous[i]!] === before ? replicas[previous[i]!] : null;
      if (left) crossed.push(left);
    }
    if (count > previous.length) this.slots = new Int32Array(count * 2);
    for (let i = 0; i < count; i++) this.slots[i] = found[i]!;
    this.count = count;
  }

  /** Valid from `refresh` until another area's. */
  has(slot: number): boolean {
    return this.grid.marks[slot] === this.mark;
  }
}
