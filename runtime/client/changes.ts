import { replicationOf } from "../world/collection-port.js";
import { Entity } from "../world/entity.js";
import { Listeners, type Unsubscribe } from "../world/listeners.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { ClientCore } from "./client-core.js";
import type { ChangeListener, ClientReplica } from "./client-replica.js";

/** Tells the game what has changed, once a whole tick has been applied or predicted. */
export class Changes {
  version: number = 0;
  readonly subscribers: Listeners<() => void> = new Listeners();
  /** Entities with a collection that game code has edited since the last rollback. */
  readonly edited: Set<ClientReplica> = new Set();
  /** Entities that may owe a callback, with the syncables that have been sent or given something. */
  private pending: Map<ClientReplica, Set<number>> = new Map();
  private publishedVersion: number = 0;

  constructor(private readonly core: ClientCore) {}

  touch(replica: ClientReplica): void {
    replica.version = ++this.version;
    if (replica.seen) this.pendingFor(replica);
  }

  touchSyncable(replica: ClientReplica, index: number): void {
    this.pendingFor(replica).add(index);
  }

  /** A new entity's first values are no change, so they are taken as seen. */
  start(replica: ClientReplica): void {
    const { fields, syncables } = replica.kind.type;
    if (replica.seen || fields.some(hasCallback) || syncables.some(hasCallback)) replica.seen = this.valuesOf(replica);
    const touched = this.pending.get(replica);
    for (const index of touched ?? []) replicationOf(replica.syncables[index]!)?.report();
    touched?.clear();
  }

  listen(replica: ClientReplica, ...listener: ChangeListener): Unsubscribe {
    const { name, fields, syncables } = replica.kind.type;
    if (![...fields, ...syncables].some((member) => member.holder === ON_ENTITY && member.name === listener[0])) {
      throw new Error(`onChange: ${name}.${listener[0]} is not a @sync field.`);
    }
    replica.seen ??= this.valuesOf(replica);
    return (replica.listeners ??= new Listeners()).add(listener);
  }

  report(): void {
    const { pending } = this;
    if (pending.size === 0) return;
    this.pending = new Map();
    for (const [replica, touched] of pending) if (replica.announced) this.reportFor(replica, touched);
  }

  /** Calls the subscribers, if anything has changed since the last time. */
  publish(): void {
    if (this.version === this.publishedVersion) return;
    this.publishedVersion = this.version;
    for (const subscriber of this.subscribers.all) this.core.reporter.attempt("A subscriber", null, subscriber);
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
    if (changed.size > 0) replica.version = ++this.version;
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

  private tell(replica: ClientReplica, { name, holder, onChange }: Member, old: unknown): void {
    const { reporter } = this.core;
    const target = replica.holder(holder);
    if (onChange) reporter.attempt(`${onChange}()`, replica, () => (target[onChange] as (old: unknown) => void)(old));
    if (holder !== ON_ENTITY) return;
    for (const [field, listener] of replica.listeners?.all ?? []) {
      if (field === name) reporter.attempt("An onChange listener", replica, () => listener(target[name], old));
    }
  }

  /** Copies of the fields. Numbers and references are taken as they are, and the rest as the wire would have them. */
  private valuesOf(replica: ClientReplica): unknown[] {
    const { rows, registry } = this.core;
    const { type } = replica.kind;
    return type.decode(rows, this.core.captureToScratch(replica), registry).map((copy, index) => {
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

function hasCallback(member: Member): boolean {
  return member.onChange !== null;
}

function sameValue(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || a instanceof Entity) return Object.is(a, b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => sameValue(Reflect.get(a, key), Reflect.get(b, key)))
  );
}
