import { countBelow } from "../../store/count-below.js";
import { withRoom } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { MaskTimeline } from "./row-mask.js";

/** With more changes than this at once, sorting costs less than splicing each in. */
const MAX_SPLICES = 16;

/** What one client holds of one entity. */
export interface VisibleEntry {
  readonly id: number;
  readonly replica: ServerReplica;
  readonly access: Access | null;
  /** The tick of the last record that they were sent. No delta reaches further back. */
  readonly since: number;
  /** No view of it reaches further back. A record that changes only the access may leave this as it was. */
  readonly shownAt: number;
  /** These two are written by `Masks`. The encoder drops `masks` once no base has one. */
  masks: MaskTimeline | null;
  isParentHidden: boolean;
}

/** Whether one of a list's `heads` has had `markShared`. Until then it is kept as its complement, which is negative. */
export function isShared(head: number): boolean {
  return head >= 0;
}

function toggleShared(head: number): number {
  return ~head;
}

/** The entries of a visible set. `of` follows a change at once, and the lists in `settle`: deletions, then additions. */
export class VisibleList {
  count: number = 0;
  /** For each, in order of id, the head of its history, so that the encoder need not visit it. See `isShared`. */
  heads: Int32Array = new Int32Array(0);
  private ids: Int32Array = new Int32Array(0);
  private readonly byId: Map<number, VisibleEntry> = new Map();
  /** Null from a change until the next read. The encoder of a listed set does without it. */
  private sorted: readonly VisibleEntry[] | null = [];
  private readonly added: VisibleEntry[] = [];
  private readonly removed: VisibleEntry[] = [];

  /** In order of id. Neither this nor `at` may be used between a deletion and `settle`. */
  get all(): readonly VisibleEntry[] {
    if (this.sorted) return this.sorted;
    const sorted: VisibleEntry[] = [];
    for (let index = 0; index < this.count; index++) sorted.push(this.at(index));
    return (this.sorted = sorted);
  }

  at(index: number): VisibleEntry {
    return this.byId.get(this.ids[index]!)!;
  }

  of({ id }: ServerReplica): VisibleEntry | undefined {
    return this.byId.size > 0 ? this.byId.get(id) : undefined;
  }

  add(replica: ServerReplica, access: Access | null, since: number, shownAt: number = since): VisibleEntry {
    const entry = { id: replica.id, replica, access, since, shownAt, masks: null, isParentHidden: false };
    this.byId.set(entry.id, entry);
    this.added.push(entry);
    return entry;
  }

  delete(replica: ServerReplica): void {
    const entry = this.of(replica);
    if (!entry) return;
    this.byId.delete(entry.id);
    this.removed.push(entry);
  }

  /** Says that the encoder has found the player's bodies for an entry to be those of every other stranger. */
  markShared(index: number): void {
    this.heads[index] = toggleShared(this.heads[index]!);
  }

  /** For an entry that has settled. */
  unmarkShared(entry: VisibleEntry): void {
    this.put(entry, countBelow(this.ids, this.count, entry.id));
  }

  settle(): void {
    const { added, removed, byId } = this;
    if (added.length + removed.length === 0) return;
    this.ids = withRoom(this.ids, byId.size);
    this.heads = withRoom(this.heads, byId.size);
    this.sorted = null;
    if (added.length + removed.length > MAX_SPLICES) {
      this.sorted = [...byId.values()].sort((a, b) => a.id - b.id);
      this.count = byId.size;
      this.sorted.forEach((entry, index) => this.put(entry, index));
    } else {
      for (let entry = removed.pop(); entry; entry = removed.pop()) this.cut(entry);
      for (let entry = added.pop(); entry; entry = added.pop()) this.insert(entry);
    }
    if (added.length + removed.length > 0) added.length = removed.length = 0;
  }

  private cut({ id }: VisibleEntry): void {
    const index = countBelow(this.ids, this.count, id);
    this.ids.copyWithin(index, index + 1, this.count);
    this.heads.copyWithin(index, index + 1, this.count--);
  }

  private insert(entry: VisibleEntry): void {
    const index = countBelow(this.ids, this.count, entry.id);
    this.ids.copyWithin(index + 1, index, this.count);
    this.heads.copyWithin(index + 1, index, this.count++);
    this.put(entry, index);
  }

  private put({ id, replica }: VisibleEntry, index: number): void {
    this.ids[index] = id;
    this.heads[index] = toggleShared(replica.history.head);
  }
}
