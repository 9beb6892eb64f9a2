import { replicationOf } from "../../world/collection-port.js";
import { Entity } from "../../world/entity.js";
import { Listeners, type Unsubscribe } from "../../world/listeners.js";
import type { GameRunner } from "../../world/reporter.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { ChangeListener, ClientReplica } from "./client-replica.js";
import type { EntityRows } from "./entity-rows.js";
import { LargeField, copyOf } from "./large-field.js";
import type { Subscribers } from "./subscribers.js";

/** Tells the game what has changed, once a whole tick has been applied or predicted. */
export class Changes {
  /** Entities with a collection that game code has edited since the last rollback. `Syncables` empties it. */
  readonly edited: Set<ClientReplica> = new Set();
  /** Entities that may owe a callback, with the syncables that have been sent or given something. */
  private pending: Map<ClientReplica, Set<number>> = new Map();

  constructor(
    private readonly store: EntityRows,
    private readonly subscribers: Subscribers,
    private readonly runner: GameRunner,
  ) {}

  touch(replica: ClientReplica): void {
    replica.version = this.subscribers.nextVersion();
    if (replica.seen) this.pendingFor(replica);
  }

  touchSyncable(replica: ClientReplica, index: number): void {
    this.pendingFor(replica).add(index);
  }

  /** A new entity's first values are no change, so they are taken as seen. */
  start(replica: ClientReplica): void {
    if (replica.seen || replica.kind.hasCallbacks) replica.seen = this.valuesOf(replica);
    const touched = this.pending.get(replica);
    if (!touched) return;
    for (const index of touched) replicationOf(replica.syncables[index]!)?.report();
    touched.clear();
  }

  listen(replica: ClientReplica, ...listener: ChangeListener): Unsubscribe {
    this.watch(replica, listener[0], "onChange");
    return (replica.listeners ??= new Listeners()).add(listener);
  }

  /** A field's changes are counted from the first time that its version is asked for. */
  versionOf(replica: ClientReplica, field: string): number {
    if (!replica.fieldVersions?.has(field)) {
      this.watch(replica, field, "version");
      (replica.fieldVersions ??= new Map()).set(field, replica.version);
    }
    return replica.fieldVersions.get(field)!;
  }

  noteEdit(replica: ClientReplica, index: number): void {
    this.edited.add(replica);
    this.touchSyncable(replica, index);
  }

  /** With `beforeReplay`, edited collections wait: the server's edits have undone predicted ones that will be back. */
  report(beforeReplay: boolean = false): void {
    const { pending } = this;
    if (pending.size === 0) return;
    this.pending = new Map();
    for (const [replica, touched] of pending) {
      if (!replica.announced) continue;
      if (!beforeReplay || !this.edited.has(replica)) this.reportFor(replica, touched);
      else this.pending.set(replica, new Set([...touched, ...this.pendingFor(replica)]));
    }
  }

  private watch(replica: ClientReplica, field: string, caller: string): void {
    const { name, fields, syncables } = replica.kind.type;
    if (![...fields, ...syncables].some((member) => member.holder === ON_ENTITY && member.name === field)) {
      throw new Error(`${caller}: ${name}.${field} is not a @sync field.`);
    }
    replica.seen ??= this.valuesOf(replica);
  }

  private pendingFor(replica: ClientReplica): Set<number> {
    let touched = this.pending.get(replica);
    if (!touched) this.pending.set(replica, (touched = new Set()));
    return touched;
  }

  private reportFor(replica: ClientReplica, touched: ReadonlySet<number>): void {
    const { fields, syncables } = replica.kind.type;
    const changed = new Set<number>();
    const bubble = (index: number): void => {
      for (let holder = index; holder !== ON_ENTITY; holder = syncables[holder]!.holder) changed.add(holder);
    };
    for (const index of touched) if (replicationOf(replica.syncables[index]!)?.report() ?? true) bubble(index);
    if (changed.size > 0) replica.version = this.subscribers.nextVersion();
    const before = replica.seen;
    if (!before) return;
    const now = (replica.seen = this.valuesOf(replica));
    for (const [index, field] of fields.entries()) {
      if (sameValue(before[index], now[index])) continue;
      bubble(field.holder);
      this.tell(replica, field, before[index]);
    }
    for (const index of changed) this.tell(replica, syncables[index]!, replica.syncables[index]);
  }

  private tell(replica: ClientReplica, { name, holder, onChange }: Member, before: unknown): void {
    const { runner } = this;
    const old = (): unknown => (before = copyOf(before));
    const target = replica.holder(holder);
    if (holder === ON_ENTITY && replica.fieldVersions?.has(name)) {
      replica.fieldVersions.set(name, this.subscribers.nextVersion());
    }
    if (onChange) runner.attempt(`${onChange}()`, replica, () => (target[onChange] as (old: unknown) => void)(old()));
    if (holder !== ON_ENTITY) return;
    for (const [field, listener] of replica.listeners?.all ?? []) {
      if (field === name) runner.attempt("An onChange listener", replica, () => listener(target[name], old()));
    }
  }

  /** Copies of the fields. Numbers and references are taken as they are, and the rest as the wire would have them. */
  private valuesOf(replica: ClientReplica): unknown[] {
    const { type } = replica.kind;
    return this.store.decodeSmall(replica, this.store.capture(replica)).map((copy, index) => {
      const { holder, name } = type.fields[index]!;
      const value = replica.holder(holder)[name];
      return typeof value === "number" || value instanceof Entity ? value : copy;
    });
  }
}

interface Member {
  readonly name: string;
  readonly holder: number;
  readonly onChange: string | null;
}

/** Entities are compared by identity, and other objects by their class and their members in order. */
export function sameValue(a: unknown, b: unknown, is: typeof Object.is = Object.is): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || a instanceof Entity) return is(a, b);
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (a instanceof LargeField) return a.equals(b as LargeField) ?? sameValue(a.copy(), copyOf(b), is);
  const [left, right] = [partsOf(a), partsOf(b)];
  return left.length === right.length && left.every((part, index) => sameValue(part, right[index], is));
}

function partsOf(value: object): unknown[] {
  const isList = Array.isArray(value) || ArrayBuffer.isView(value) || value instanceof Map || value instanceof Set;
  return isList ? [...(value as Iterable<unknown>)] : Object.entries(value);
}
