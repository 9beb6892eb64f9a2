import type { Rows } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Mask, MaskTimeline } from "../visibility/row-mask.js";

/** Two scratch rows, for versions of an entity as one player has them. Each holds until its next use. */
export class MaskedRows {
  /** By the size of a row. */
  private readonly scratch: Map<number, number> = new Map();

  constructor(private readonly rows: Rows) {}

  rowAt(replica: ServerReplica, masks: MaskTimeline, tick: number, slot: 0 | 1): number {
    const row = replica.history.rowAt(tick);
    const mask = masks.at(tick);
    return mask ? this.copy(replica, row, mask, slot) : row;
  }

  copy({ kind }: ServerReplica, row: number, mask: Mask, slot: 0 | 1): number {
    const { size } = kind.type.codec;
    if (!this.scratch.has(size)) this.scratch.set(size, this.rows.allocate(2 * size));
    const to = this.scratch.get(size)! + slot * size;
    mask.apply(this.rows, kind, row, to);
    return to;
  }

  /** Whether a masked field that `access` takes in has changed after `tick`, if only to change back. */
  changedAfter(replica: ServerReplica, masks: MaskTimeline, tick: number, access: Access): boolean {
    const { history, kind } = replica;
    for (let until = Infinity; ;) {
      const stamp = history.stampOf(history.rowAt(until));
      const at = Math.max(stamp <= until ? stamp : -1, masks.changedBy(until));
      if (at <= tick) return false;
      until = at - 1;
      const [after, before] = [this.rowAt(replica, masks, at, 0), this.rowAt(replica, masks, until, 1)];
      if (kind.type.codec.differs(this.rows, after, before, access)) return true;
    }
  }
}
