import type { Interest } from "../world/authority.js";
import { Entity, replicaOf } from "../world/entity.js";
import { type Grid, readPosition } from "./grid.js";
import type { ServerReplica } from "./server-replica.js";

/** Which placed entities are within one player's interest. */
export class Area {
  readonly centre: Float64Array = new Float64Array(3);
  /** The slots that were inside at the last refresh. */
  private slots: Int32Array = new Int32Array(16);
  private count: number = 0;
  private mark: number = -1;

  constructor(
    private readonly grid: Grid,
    public interest: Interest,
  ) {}

  /** Finds what is inside now, and adds to `crossed` each entity that has come in or gone out. */
  refresh(crossed: ServerReplica[]): void {
    const { grid, centre } = this;
    const { radius, margin = 0 } = this.interest;
    this.findCentre();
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
  contains(replica: ServerReplica): boolean {
    return replica.slot < 0 || this.grid.marks[replica.slot] === this.mark;
  }

  distanceTo(replica: ServerReplica): number {
    let root = replica;
    while (root.parent) root = root.parent;
    return root.slot < 0 ? 0 : this.grid.distanceTo(root.slot, this.centre);
  }

  /** An entity that has been destroyed leaves the centre where it was last. */
  private findCentre(): void {
    const { around } = this.interest;
    if (around instanceof Entity) {
      let anchor = replicaOf(around) as ServerReplica;
      for (let above = anchor.parent; above; above = above.parent) if (above.kind.type.position) anchor = above;
      readPosition(anchor, this.centre, 0);
    } else {
      this.centre[0] = around.x;
      this.centre[1] = around.y;
      this.centre[2] = around.z ?? 0;
    }
  }
}

export function checkInterest({ around, radius, margin = 0 }: Interest): void {
  if (!(radius >= 0) || !(margin >= 0)) {
    throw new RangeError(`setInterest: radius and margin must be at least 0, but are ${radius} and ${margin}.`);
  }
  if (around instanceof Entity) {
    const { kind } = replicaOf(around);
    if (!kind.type.position) throw new Error(`setInterest: ${kind.type.name} needs @entity({ position }).`);
  } else if (![around?.x, around?.y, around?.z ?? 0].every(Number.isFinite)) {
    throw new RangeError("setInterest: `around` must be an entity, or a point with finite x, y and perhaps z.");
  }
}
