import { History } from "../../store/history.js";
import { admits } from "../../wire/access.js";
import type { FieldInfo } from "../../world/schema/protocol.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityRows } from "../entities/entity-rows.js";
import { Snapshot } from "../entities/snapshot.js";
import type { Correction } from "../types.js";
import { Motion } from "./motion.js";

/** Engines differ in the last digits of `Math.sin` and the like, which is no misprediction. */
const TOLERANCE = 1e-9;

/** What has been predicted for one entity since its last confirmed state. */
export class EntityPrediction {
  readonly motion: Motion | null;
  /** The first tick that the versions can be judged from. */
  private validFrom: number = Infinity;
  private readonly history: History;
  private readonly exact: History;
  /** The entity as it was before the rollback. It restores the fields with `rollback: "never"`. */
  readonly saved: Snapshot;
  /** The confirmed row that the predictions start from. */
  private readonly start: History;
  private hasStart: boolean = false;

  constructor(
    readonly replica: ClientReplica,
    /** False for another's entity with `rollback: "always"` fields. */
    readonly owned: boolean,
    private readonly store: EntityRows,
    private readonly registry: Registry,
  ) {
    const { type, exactRows } = replica.kind;
    const rowOf = (): History => {
      const history = new History(store.rows, type.codec);
      type.codec.fillDefaults(store.rows, history.latest);
      return history;
    };
    this.history = rowOf();
    this.start = rowOf();
    this.exact = new History(store.rows, exactRows);
    this.motion = owned && type.view ? new Motion(type.view, replica.entity) : null;
    this.saved = new Snapshot(store, replica);
    this.saved.fields = owned ? type.fields.filter((field) => field.rollback === "never") : [];
  }

  get id(): number {
    return this.replica.id;
  }

  get newestRow(): number {
    return this.history.latest;
  }

  /** Takes the entity's values at the end of a tick, and returns whether they are new. */
  record(tick: number, applied: number): boolean {
    const { replica, history, exact, store } = this;
    const { rows } = store;
    const { type, exactRows } = replica.kind;
    const first = history.changedAt < 0;
    const changed = store.captureChange(replica, history.latest, history.spare);
    if (first && !changed) rows.copy(type.codec, history.latest, history.spare);
    if (first || changed) history.commit(tick, applied);
    if (!this.owned) return changed;
    if (this.motion) store.read(replica, () => this.motion!.sample());
    store.captureExact(replica);
    exactRows.store(rows, exact.spare);
    if (!first && rows.equal(exactRows, exact.latest, exact.spare)) return changed;
    exact.commit(tick, applied);
    return true;
  }

  /** Adds to `found` the fields that were predicted wrongly for `tick`. */
  judge(tick: number, found: Correction[]): void {
    const { replica } = this;
    const { rows } = this.store;
    const { type, exactRows } = replica.kind;
    if (tick < this.validFrom) return;
    const predicted = this.history.rowAt(tick);
    const confirmed = replica.track!.history.rowAt(tick);
    this.excuseReferences(predicted, confirmed);
    const exact = this.owned ? [this.exact.rowAt(tick), replica.track!.exact!.rowAt(tick)] : [];
    if (rows.equal(type.codec, predicted, confirmed) && (!this.owned || rows.equal(exactRows, exact[0]!, exact[1]!)))
      return;
    const [mine, theirs] = exact.map((row) => exactRows.load(rows, row).slice());
    for (const [index, field] of type.fields.entries()) {
      if (!this.wasPredicted(field, predicted) || this.agrees(field, predicted, confirmed, mine, theirs)) continue;
      const valueIn = (row: number, values?: Float64Array): unknown => {
        const value = this.store.decode(replica, row)[index];
        return values && typeof value === "number" && field.exact[1] > field.exact[0] ? values[field.exact[0]] : value;
      };
      const name = field.holder < 0 ? field.name : `${type.syncables[field.holder]!.name}.${field.name}`;
      const values = { predicted: valueIn(predicted, mine), server: valueIn(confirmed, theirs) };
      found.push({ entity: replica.entity, field: name, tick, ...values });
    }
  }

  /** Makes a confirmed row the start of predictions. Returns whether it changes a field with `rollback: "never"`. */
  startFrom(confirmed: number): boolean {
    const { rows } = this.store;
    const { codec } = this.replica.kind.type;
    let changed = false;
    for (const { words } of this.saved.fields) {
      if (this.hasStart && rows.equal(codec, this.start.latest, confirmed, ...words)) continue;
      rows.copy(codec, confirmed, this.saved.row, ...words);
      changed = true;
    }
    rows.copy(codec, confirmed, this.start.latest);
    this.hasStart = true;
    return changed;
  }

  /** Starts the versions again after `tick`. With Infinity, none is judged until the next rollback. */
  restart(tick: number): void {
    this.history.clear();
    this.exact.clear();
    this.validFrom = tick + 1;
  }

  /** Fields with `rollback: "never"` pass through a rollback and a replay untouched, unless the server changes them. */
  keepUnpredicted(): void {
    if (this.hasStart) this.saved.restore();
  }

  free(): void {
    for (const history of [this.history, this.exact, this.saved, this.start]) history.free();
  }

  /**
   * A reference reads null while its entity is gone or out of view, whatever id the state holds. One to a predicted
   * spawn holds a provisional id, which is negative as a word. Neither is a misprediction.
   */
  private excuseReferences(predicted: number, confirmed: number): void {
    const { words } = this.store.rows;
    const { byId } = this.registry;
    for (const word of this.replica.kind.type.references) {
      const mine = words[predicted + word]!;
      const theirs = words[confirmed + word]!;
      if (mine < 0 || !(byId.has(mine) || byId.has(theirs))) words[predicted + word] = theirs;
    }
  }

  /** Of another's entity, a field counts only if this client wrote to it. */
  private wasPredicted(field: FieldInfo, predicted: number): boolean {
    if (!admits(field.audience, this.replica.access!)) return false;
    if (this.owned) return field.rollback !== "never";
    const { codec } = this.replica.kind.type;
    return field.rollback === "always" && !this.store.rows.equal(codec, predicted, this.start.latest, ...field.words);
  }

  private agrees(
    field: FieldInfo,
    predicted: number,
    confirmed: number,
    mine?: Float64Array,
    theirs?: Float64Array,
  ): boolean {
    for (let i = field.exact[0]; mine && theirs && i < field.exact[1]; i++) {
      if (Math.abs(mine[i]! - theirs[i]!) > TOLERANCE * (1 + Math.abs(theirs[i]!))) return false;
    }
    return this.store.rows.equal(this.replica.kind.type.codec, predicted, confirmed, ...field.words);
  }
}
