import type { Rows } from "../../store/rows.js";
import { EDIT } from "../../wire/messages/events.js";
import { CONTENTS } from "../../wire/messages/list-edit.js";
import type { Changed } from "../capture/change-log.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { type LoggedEvent, NO_PAYLOAD } from "../events/event-log.js";
import type { VisibilityRule } from "../visibility/rule.js";
import { CollectionCopy, type Item } from "./collection-copy.js";
import { FieldReferences } from "./field-references.js";
import { indexedPayload, withoutIds } from "../events/marked-bits.js";
import { Targets } from "./targets.js";

export type AnyReferrer = FieldReferences | CollectionCopy;

/**
 * Knows what refers to what. Once a tick it lists the few things that may name an entity which is hidden from somebody,
 * so that each player's `Masks` looks at those alone, and in most ticks at nothing.
 */
export class References {
  readonly targets: Targets<AnyReferrer>;
  /** In this tick: the fields and collections whose mask may have changed for some player. */
  readonly due: Set<AnyReferrer> = new Set();
  /** In this tick: the events that may name a hidden entity, each with the masked copies that have been made of it. */
  readonly doubtful: Map<LoggedEvent, Map<string, LoggedEvent>> = new Map();
  /** At this state: the owned entities whose parent may have become hidden from their owner, or visible. */
  readonly children: ServerReplica[] = [];
  /** Written by `Masks`: those whose parent has ever been masked. */
  readonly maskedChildren: WeakSet<ServerReplica> = new WeakSet();
  /** By the head of each entity's history. */
  private readonly fields: Map<number, FieldReferences> = new Map();
  private readonly copies: Map<ServerReplica, (CollectionCopy | undefined)[]> = new Map();
  /** In this tick: the masked versions of each collection, by their hidden ids. */
  private readonly versions: Map<CollectionCopy, Map<string, readonly Item[]>> = new Map();
  /** Whether a state has passed whose changes nobody listed. */
  private isStale: boolean = false;

  constructor(
    private readonly rows: Rows,
    replicas: ReadonlyMap<number, ServerReplica>,
    private readonly rule: VisibilityRule,
  ) {
    this.targets = new Targets(replicas, rule);
  }

  fieldsOf(replica: ServerReplica): FieldReferences | undefined {
    return replica.kind.hasReferences ? this.fields.get(replica.head) : undefined;
  }

  /** `due`, and what refers to the entities that were touched for one player. */
  dueWith(touched: ReadonlySet<ServerReplica>): ReadonlySet<AnyReferrer> {
    let due: Set<AnyReferrer> | null = null;
    for (const replica of touched)
      for (const referrer of this.targets.referrersOf(replica)) (due ??= new Set(this.due)).add(referrer);
    return due ?? this.due;
  }

  /** `children`, and those entities, each once. */
  childrenWith(touched: ReadonlySet<ServerReplica>): Iterable<ServerReplica> {
    return this.children.length > 0 ? new Set([...this.children, ...touched]) : touched;
  }

  /** The collection that an event edits, if it can hold entities. */
  copyOf({ kind, replica, holder }: LoggedEvent): CollectionCopy | undefined {
    return kind === EDIT ? this.copies.get(replica!)?.[holder] : undefined;
  }

  /** Every collection as it would be after `events`, which no copy has seen. The copies stay as they are. */
  draftCollections(events: readonly LoggedEvent[]): CollectionCopy[] {
    const drafts = new Map<unknown, CollectionCopy>();
    for (const event of events) {
      if (!event.payload.marked || !(this.copyOf(event) || isContents(event) || drafts.has(syncableOf(event))))
        continue;
      const { replica, holder } = event;
      const draft = (): CollectionCopy => this.copyOf(event)?.draft() ?? new CollectionCopy(replica!, holder);
      once(drafts, syncableOf(event), draft).apply(event.payload.marked);
    }
    const copies = [...this.copies.values()].flat().filter((copy) => copy !== undefined);
    return [...drafts.values(), ...copies.filter(({ syncable }) => !drafts.has(syncable))];
  }

  /** `changed` lists the rows that this tick's state has changed, if it has one that somebody gets. Returns whether the lists have anything. */
  follow(changes: TickChanges, changed: Changed | null, events: readonly LoggedEvent[]): boolean {
    if (this.versions.size > 0) this.versions.clear();
    this.targets.startTick(changes.dead);
    this.followRows(changes, changed);
    for (const event of events) if (event.payload.marked) this.followEvent(event);
    for (const replica of changes.touched) this.followTouched(replica, changes.isState);
    return this.due.size + this.doubtful.size + this.children.length > 0;
  }

  /** Comes after the tick has been routed. */
  finishTick({ dead }: TickChanges): void {
    const { targets } = this;
    for (const replica of dead) {
      const fields = this.fieldsOf(replica);
      if (fields && this.fields.delete(replica.head)) targets.release(fields);
      for (const copy of this.copies.get(replica) ?? []) if (copy) targets.release(copy);
      this.copies.delete(replica);
    }
    if (this.due.size > 0) this.due.clear();
    targets.finishTick(this.due);
    if (this.doubtful.size > 0) this.doubtful.clear();
    if (this.children.length > 0) this.children.length = 0;
  }

  /** Players from whom the same entities are hidden share the result, and with it their packs of events. */
  maskedEvent(event: LoggedEvent, hidden: readonly number[]): LoggedEvent {
    // Whoever sees the collection has been given substitutes, so this edit reaches nobody.
    if (event.kind === EDIT) return { ...event, payload: NO_PAYLOAD };
    const { index, bits, ids } = event.payload.marked!;
    const make = (): LoggedEvent => ({
      ...event,
      payload: indexedPayload(index, withoutIds(bits, ids, new Set(hidden))),
    });
    return once(this.doubtful.get(event) ?? new Map<string, LoggedEvent>(), hidden.join(), make);
  }

  maskedItems(copy: CollectionCopy, hidden: readonly number[]): readonly Item[] {
    const versions = once(this.versions, copy, () => new Map<string, readonly Item[]>());
    return once(versions, hidden.join(), () => copy.itemsWithout(new Set(hidden)));
  }

  private followRows({ tick, isState, born, dead, young }: TickChanges, changed: Changed | null): void {
    const { fields } = this;
    for (const replica of born) {
      if (replica.kind.hasReferences) this.refresh(once(fields, replica.head, () => new FieldReferences(replica)));
    }
    if (fields.size === 0) return;
    for (const replica of dead) this.refresh(this.fieldsOf(replica));
    if (!isState) {
      for (const replica of young) this.refresh(this.fieldsOf(replica));
    } else if (!changed) this.isStale = true;
    else if (this.isStale || fields.size < changed.count) {
      for (const each of fields.values())
        if (this.isStale || each.replica.history.changedAt === tick) this.refresh(each);
      this.isStale = false;
    } else for (let i = 0; i < changed.count; i++) this.refresh(fields.get(changed.heads[i]!));
  }

  private refresh(fields: FieldReferences | undefined): void {
    if (!fields?.refresh(this.rows, this.targets)) return;
    if (fields.hadSecrets || [...fields.counts.keys()].some((id) => this.targets.mayBeHidden(id))) this.due.add(fields);
  }

  private followEvent(event: LoggedEvent): void {
    const { replica, holder } = event;
    const marked = event.payload.marked!;
    if (isContents(event)) {
      once(this.copies, replica!, () => [])[holder] ??= new CollectionCopy(replica!, holder, this.targets);
    }
    const copy = this.copyOf(event);
    copy?.apply(marked);
    const isDoubtful = marked.ids.some(({ id }) => this.targets.mayBeHidden(id));
    if (isDoubtful) this.doubtful.set(event, new Map());
    if (copy && (copy.hadSecrets ||= isDoubtful)) this.due.add(copy);
  }

  private followTouched(replica: ServerReplica, isState: boolean): void {
    const { rule } = this;
    for (const referrer of this.targets.referrersOf(replica)) {
      if (referrer.hadSecrets || rule.mayHide(replica)) this.due.add(referrer);
    }
    if (!isState || replica.ownerId === 0) return;
    if (this.maskedChildren.has(replica) || (replica.parent && rule.mayHide(replica.parent)))
      this.children.push(replica);
  }
}

/** Of a list, a map or a set. A copy starts with such an edit. */
function isContents({ kind, payload }: LoggedEvent): boolean {
  return kind === EDIT && (payload.marked!.bits.words[0]! & 3) === CONTENTS;
}

function syncableOf({ kind, replica, holder }: LoggedEvent): object | undefined {
  return kind === EDIT ? replica!.syncables[holder] : undefined;
}

function once<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}
