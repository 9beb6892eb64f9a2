import { rowAt } from "../../store/history.js";
import { OWNER } from "../../wire/access.js";
import { replicationOf } from "../../world/collection-port.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";
import type { EntityRows } from "./entity-rows.js";
import type { ReferenceIndex } from "./reference-index.js";
import type { PlaybackPosition, Track } from "./track.js";

/** Gives entities the server's values, and keeps their references right as other entities come and go. */
export class ServerValues {
  /** Since the last `relink`: the ids that have come or gone, and the entities with a new parent. */
  private cameOrWent: number[] = [];
  private readonly due: Set<ClientReplica> = new Set();
  /** Predicted entities with a reference that the next rollback resolves to another object. */
  private readonly awaitingReplay: Set<ClientReplica> = new Set();

  constructor(
    private readonly store: EntityRows,
    private readonly registry: Registry<ClientReplica>,
    private readonly references: ReferenceIndex,
    private readonly changes: Changes,
    private readonly position: PlaybackPosition,
  ) {}

  /** Whether a predicted entity holds a reference that only a rollback mends. */
  get needsReplay(): boolean {
    return this.awaitingReplay.size > 0;
  }

  /** The newest row that playback has reached for an entity. */
  rowOf(replica: ClientReplica): number {
    const { heads, words } = this.store.rows;
    return rowAt(heads, words, replica.track!.head, this.tickOf(replica));
  }

  apply(replica: ClientReplica): void {
    const { store } = this;
    const { exact, kind } = replica.track!;
    store.apply(replica, this.rowOf(replica), exact && this.exactValuesOf(replica));
    if (kind.hasReferences) this.noteFields(replica);
  }

  /** Does `apply` for the changed entities of a state that are not predicted, and counts each as a change. */
  applyChanged(tracks: readonly Track[]): void {
    const { store, changes } = this;
    const { rows, resolver } = store;
    const { applied } = this.position;
    for (let i = 0; i < tracks.length; i++) {
      const { head, exact, kind } = tracks[i]!;
      const replica = tracks[i]!.replica as ClientReplica | null;
      if (!replica || replica.predicted) continue;
      if (exact || kind.hasReferences) this.apply(replica);
      else {
        try {
          kind.type.codec.apply(replica.entity, rows, rowAt(rows.heads, rows.words, head, applied), resolver);
        } catch (error) {
          store.reportUnwritable(replica, error);
        }
      }
      changes.touch(replica);
    }
  }

  noteCameOrWent(id: number): void {
    this.cameOrWent.push(id);
  }

  noteParent(replica: ClientReplica): void {
    this.references.note(replica, replica.parentId);
    this.due.add(replica);
  }

  /** Resolves again the references to entities that have come or gone. */
  relink(): void {
    const { cameOrWent, due, references } = this;
    this.cameOrWent = [];
    if (references.isEmpty && due.size === 0) return;
    const moved = new Set(cameOrWent);
    for (const id of moved) for (const replica of references.referrersOf(id)) due.add(replica);
    for (const replica of due) {
      if (!replica.track || replica.removed) continue;
      this.linkParent(replica);
      this.relinkFields(replica, moved);
      this.relinkCollections(replica, moved);
    }
    due.clear();
    references.prune((replica, ids) => {
      references.note(replica, replica.parentId);
      if (replica.track) this.noteFields(replica);
      this.relinkCollections(replica, ids);
    });
  }

  /** An entity that left and came back has its old id, so no comparison of rows would show this change. */
  finishReplay(): void {
    for (const replica of this.awaitingReplay) this.changes.touch(replica);
    this.awaitingReplay.clear();
    this.relink();
  }

  private exactValuesOf(replica: ClientReplica): Float64Array | null {
    if (replica.access!.role !== OWNER) return null;
    return replica.kind.exactRows.load(this.store.rows, replica.track!.exact!.rowAt(this.tickOf(replica)));
  }

  /** A newcomer is announced with the values of its record. */
  private tickOf({ arrival, announced, recordTick }: ClientReplica): number {
    return arrival !== null && !announced ? recordTick : Math.max(this.position.applied, recordTick);
  }

  /** Makes sure that `relink` hears of the entities that the server's values refer to. */
  noteFields(replica: ClientReplica): void {
    for (const id of this.idsInFields(replica)) this.references.note(replica, id);
  }

  private idsInFields(replica: ClientReplica): number[] {
    const { rows } = this.store;
    const { references, plainReferences } = replica.kind.type;
    const row = this.rowOf(replica);
    const ids = references.map((word) => rows.words[row + word]!);
    return plainReferences ? ids.concat(...plainReferences.map((field) => field.ids(rows, row))) : ids;
  }

  private linkParent(replica: ClientReplica): void {
    const parent = this.registry.byId.get(replica.parentId) ?? null;
    if (parent === replica.parent) return;
    for (const each of [replica, parent, replica.parent]) if (each) this.changes.touch(each as ClientReplica);
    replica.linkTo(parent);
  }

  private relinkFields(replica: ClientReplica, moved: ReadonlySet<number>): void {
    // Until its next rollback, a predicted entity may hold a reference that the server's row has dropped.
    if (!replica.predicted && !this.idsInFields(replica).some((id) => moved.has(id))) return;
    if (replica.predicted) {
      // It keeps its predicted values until the replay, but no callback before that may find an entity that has gone.
      this.store.apply(replica, this.store.capture(replica), this.store.captureExact(replica));
      this.awaitingReplay.add(replica);
    } else this.apply(replica);
    this.changes.touch(replica);
  }

  private relinkCollections(replica: ClientReplica, ids: ReadonlySet<number>): void {
    for (const [index, syncable] of replica.syncables.entries()) {
      if (replicationOf(syncable)?.relink(ids)) this.changes.touchSyncable(replica, index);
    }
  }
}
