import { History } from "../../store/history.js";
import { admits } from "../../wire/access.js";
import type { FieldInfo } from "../../world/schema/protocol.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { EntityRows } from "../entities/entity-rows.js";
import { FieldCopy } from "../entities/field-copy.js";
import type { Motion } from "../views/motion.js";
import type { Views } from "../views/views.js";
import { type Misprediction, printAlike } from "./corrections.js";
import type { PredictedEntity } from "./prediction.js";

/** Engines differ in the last digits of `Math.sin` and the like, which is no misprediction. */
const TOLERANCE = 1e-9;

/** What has been predicted for one entity since its last confirmed state. */
export class EntityPrediction implements PredictedEntity {
  readonly motion: Motion | null;
  /** The first tick that the versions can be judged from. */
  protected validFrom: number = Infinity;
  protected readonly history: History;
  protected readonly exact: History;
  /** The entity as it was before the rollback. It restores the fields with `rollback: "never"`. */
  readonly saved: FieldCopy;
  /** The confirmed row that the predictions start from. */
  private readonly start: History;
  private hasStart: boolean = false;
  /** Whether the server sends this client the exact values. */
  protected owned: boolean = false;
  /** Since the last restart: the first tick that was recorded, and the last at whose end the entity was alive. */
  private firstTick: number = 0;
  private aliveUntil: number = 0;
  /** As of the last judgement, whether a field holds an entity that has left. Only a rollback clears it. */
  private refersToGone: boolean = false;
  /** Whether a judgement may have put the server's ids into the newest version, where the entity holds null. */
  private isNewestExcused: boolean = false;
  protected readonly store: EntityRows;
  private readonly registry: Registry;

  constructor(
    readonly replica: ClientReplica,
    /** Whether its update runs. Otherwise only its `rollback: "always"` fields are predicted. */
    readonly runs: boolean,
    { store, registry }: EntityParts,
    views: Views | undefined,
  ) {
    this.store = store;
    this.registry = registry;
    const { type, exactRows } = replica.kind;
    const rowOf = (): History => {
      const history = new History(store.rows, type.codec);
      type.codec.fillDefaults(store.rows, history.latest);
      return history;
    };
    this.history = rowOf();
    this.start = rowOf();
    this.exact = new History(store.rows, exactRows);
    const isDrawn = type.view?.parts.some(([, field]) => runs || type.fields[field]!.rollback === "always");
    const isWritten = (field: number): boolean =>
      this.hasStart && this.wasPredicted(type.fields[field]!, this.history.latest);
    this.motion = isDrawn ? views!.addMotion(replica, runs ? null : isWritten) : null;
    this.saved = new FieldCopy(store, replica);
    this.saved.fields = runs ? type.fields.filter((field) => field.rollback === "never") : [];
  }

  get id(): number {
    return this.replica.id;
  }

  get newestRow(): number {
    return this.history.latest;
  }

  /** What was predicted from one kind of values is not judged by the other. */
  setOwned(owned: boolean): void {
    if (this.runs && owned !== this.owned) this.restart(Infinity);
    this.owned = this.runs && owned;
  }

  /** Comes before each predicted tick. Only a `SharedPrediction` has this and the next. */
  takeRelayedInput?(tick: number): void;

  /** Comes after a rollback has given the entity the `confirmed` row. */
  refine?(tick: number, confirmed: number): void;

  /** Takes the entity's values at the end of a tick, and returns whether they are new. */
  record(tick: number, applied: number): boolean {
    const { replica, history, exact, store } = this;
    const { rows } = store;
    const { type, exactRows } = replica.kind;
    const first = history.changedAt < 0;
    const changed = store.captureChange(replica, history.latest, history.spare);
    const isNew = changed && !(this.isNewestExcused && !first && this.isAlike(history.spare, history.latest));
    this.isNewestExcused = false;
    if (first && !changed) rows.copy(type.codec, history.latest, history.spare);
    if (first || changed) history.commit(tick, applied);
    if (first) this.firstTick = tick;
    if (replica.alive) this.aliveUntil = tick;
    if (this.motion) store.read(replica, () => this.motion!.sample());
    if (!this.runs) return isNew;
    store.captureExact(replica);
    exactRows.store(rows, exact.spare);
    if (!first && rows.equal(exactRows, exact.latest, exact.spare)) return isNew;
    exact.commit(tick, applied);
    return true;
  }

  /** Adds to `found` the fields that were predicted wrongly for `tick`. */
  judge(tick: number, found: Misprediction[]): void {
    const { replica, store, motion } = this;
    const { rows } = store;
    const { type, exactRows } = replica.kind;
    if (tick < this.validFrom) return;
    const predicted = this.history.rowAt(tick);
    const confirmed = replica.track!.history.rowAt(tick);
    this.refersToGone = this.holdsGone(this.history.latest);
    this.excuseReferences(predicted, confirmed);
    this.isNewestExcused ||= predicted === this.history.latest && replica.kind.hasReferences;
    const isExact = !this.owned || rows.equal(exactRows, this.exact.rowAt(tick), replica.track!.exact!.rowAt(tick));
    if (isExact && rows.equal(type.codec, predicted, confirmed)) return;
    const excused = this.start.spare;
    rows.copy(type.codec, predicted, excused);
    if (this.runs && !this.owned) type.shared!.excuse(rows.words, excused, confirmed);
    const [mine, theirs] = this.exactValuesAt(tick);
    let values: [mine: unknown[], theirs: unknown[]] | undefined;
    for (let index = 0; index < type.fields.length; index++) {
      const field = type.fields[index]!;
      if (!this.wasPredicted(field, predicted) || this.agrees(field, excused, confirmed, mine, theirs)) continue;
      values ??= [store.decodeSmall(replica, predicted, mine), store.decodeSmall(replica, confirmed, theirs)];
      const ours = values[0][index];
      const server = values[1][index];
      if (type.shared?.isBuiltIn(field.name) || printAlike(ours, server)) continue;
      const name = field.holder < 0 ? field.name : `${type.syncables[field.holder]!.name}.${field.name}`;
      found.push({ entity: replica.entity, field: name, tick, predicted: ours, server, index, motion });
    }
  }

  surprisesAt(tick: number): FieldInfo[] {
    const { replica, store } = this;
    const { codec, fields } = replica.kind.type;
    const confirmed = replica.track!.history.rowAt(tick);
    return fields.filter(({ rollback, words }) => {
      if (rollback === "never" ? !this.hasStart : tick < this.validFrom) return true;
      const expected = rollback === "never" ? this.start.latest : this.history.rowAt(tick);
      return !store.rows.equal(codec, expected, confirmed, ...words);
    });
  }

  /** Whether a rollback to `tick`, which has been judged, and a replay up to `_last` would leave the entity as it is. */
  holds(tick: number, _last: number): boolean {
    const { replica, history } = this;
    const { rows } = this.store;
    const { type } = replica.kind;
    if (!replica.track) return this.firstTick > tick;
    if (tick < this.validFrom || this.aliveUntil < tick || this.refersToGone) return false;
    if (!this.runs) return history.changedAt === this.firstTick;
    const confirmed = replica.track.history.rowAt(tick);
    const [mine, theirs] = this.exactValuesAt(tick);
    if (mine?.at(-1) !== theirs?.at(-1)) return false;
    return type.fields.every((field) =>
      field.rollback === "never"
        ? rows.equal(type.codec, this.start.latest, confirmed, ...field.words)
        : !admits(field.audience, replica.access!) || this.agrees(field, history.rowAt(tick), confirmed, mine, theirs),
    );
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

  private holdsGone(row: number): boolean {
    for (const word of this.replica.kind.type.references) {
      const id = this.store.rows.words[row + word]! >>> 0;
      if (id !== 0 && !this.registry.byId.has(id)) return true;
    }
    return false;
  }

  /** Whether two rows differ only in references that are excused. */
  private isAlike(row: number, other: number): boolean {
    const { rows } = this.store;
    const { codec } = this.replica.kind.type;
    const excused = this.start.spare;
    rows.copy(codec, row, excused);
    this.excuseReferences(excused, other);
    return rows.equal(codec, excused, other);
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
    for (const field of this.replica.kind.type.plainReferences ?? []) {
      field.excuse(this.store.rows, predicted, confirmed, (id) => byId.has(id));
    }
  }

  /** For an owner, the predicted and the confirmed exact values of a tick. */
  private exactValuesAt(tick: number): Float64Array[] {
    const { kind, track } = this.replica;
    const rows = this.owned ? [this.exact.rowAt(tick), track!.exact!.rowAt(tick)] : [];
    return rows.map((row) => kind.exactRows.load(this.store.rows, row).slice());
  }

  /** Of an entity whose update does not run, a field counts only if this client wrote to it. */
  private wasPredicted(field: FieldInfo, predicted: number): boolean {
    if (!admits(field.audience, this.replica.access!)) return false;
    if (this.runs) return field.rollback !== "never";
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
