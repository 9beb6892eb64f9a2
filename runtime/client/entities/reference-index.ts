import type { ClientReplica } from "./client-replica.js";

/** An entity's list of ids is checked for stale ones once it has doubled and grown by this many. */
const SLACK = 16;

/**
 * For each id, the entities that may refer to it through a parent, a field or a collection. A reference is noted when
 * it is resolved. Nothing says when one is overwritten, so a list that keeps growing is made afresh.
 */
export class ReferenceIndex {
  private readonly byId: Map<number, Set<ClientReplica>> = new Map();
  private readonly lists: Map<ClientReplica, { readonly ids: Set<number>; limit: number }> = new Map();
  private readonly overgrown: Set<ClientReplica> = new Set();

  get isEmpty(): boolean {
    return this.lists.size === 0;
  }

  note(replica: ClientReplica, id: number): void {
    if (id === 0 || replica.removed) return;
    let list = this.lists.get(replica);
    if (list?.ids.has(id)) return;
    if (!list) this.lists.set(replica, (list = { ids: new Set(), limit: SLACK }));
    if (list.ids.add(id).size > list.limit) this.overgrown.add(replica);
    this.byId.set(id, (this.byId.get(id) ?? new Set<ClientReplica>()).add(replica));
  }

  referrersOf(id: number): Iterable<ClientReplica> {
    return this.byId.get(id) ?? [];
  }

  forget(replica: ClientReplica): void {
    const list = this.lists.get(replica);
    if (!list) return;
    for (const id of list.ids) {
      const referrers = this.byId.get(id)!;
      if (referrers.delete(replica) && referrers.size === 0) this.byId.delete(id);
    }
    this.lists.delete(replica);
    this.overgrown.delete(replica);
  }

  /** `noteAgain` must note those of `ids` that the entity still refers to. */
  prune(noteAgain: (replica: ClientReplica, ids: ReadonlySet<number>) => void): void {
    for (const replica of this.overgrown) {
      const list = { ids: new Set<number>(), limit: Infinity };
      const { ids } = this.lists.get(replica)!;
      this.forget(replica);
      this.lists.set(replica, list);
      noteAgain(replica, ids);
      list.limit = 2 * list.ids.size + SLACK;
    }
  }
}
