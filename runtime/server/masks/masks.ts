import { OWNER, admits } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { EDIT, RELATE, SPAWN, writeRelations } from "../../wire/messages/events.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { LoggedEvent } from "../events/event-log.js";
import type { VisibleSet } from "../visibility/visible-set.js";
import { CollectionCopy } from "./collection-copy.js";
import type { FieldReferences } from "./field-references.js";
import { indexedPayload } from "../events/marked-bits.js";
import { MaskedCollection } from "./masked-collection.js";
import type { References } from "./references.js";
import { MaskTimeline } from "../visibility/row-mask.js";

const out = new BitWriter();

/** By a collection's syncable, or for relations by the replica: the events that one player gets in place of the logged ones. */
type Substitutes = Map<object, readonly LoggedEvent[]>;

/**
 * Keeps the ids of hidden entities out of one player's states. No bit may depend on which hidden entity is meant: not
 * whether a body or an event is sent, and not the place of an event among the others.
 */
export class Masks {
  /** A collection stays masked until its contents are next sent, since its entries have other serials by then. */
  private readonly collections: WeakMap<object, MaskedCollection> = new WeakMap();

  constructor(
    private readonly visible: VisibleSet,
    private readonly references: References,
  ) {}

  /** Masks the records of a client's first baseline. */
  start(replicas: readonly ServerReplica[], tick: number): void {
    for (const replica of replicas) this.maskRecord(replica, tick, tick);
    this.visible.entries.settle();
  }

  /** Returns the tick's events as the player may have them. The visible set has just followed the tick. */
  follow({ tick, isState }: TickChanges, events: readonly LoggedEvent[], horizon: number): readonly LoggedEvent[] {
    const { visible, references } = this;
    const { touched } = visible.viewpoint;
    const substitutes: Substitutes = new Map();
    const due = touched ? references.dueWith(touched) : references.due;
    for (const replica of visible.changes.keys()) this.maskRecord(replica, tick, horizon);
    for (const replica of isState && touched ? references.childrenWith(touched) : references.children) {
      if (this.maskParent(replica))
        substitutes.set(replica, [relationsEvent(replica, this.isParentHidden(replica), tick)]);
      else if (this.isParentHidden(replica)) substitutes.set(replica, []);
    }
    for (const event of references.doubtful.keys()) {
      // An edit may name a hidden entity that a later one takes out again.
      const copy = references.copyOf(event);
      if (copy && this.sees(copy) && this.hiddenIn(event).length > 0) this.startMasking(copy);
    }
    for (const referrer of due) {
      if (referrer instanceof CollectionCopy) this.maskCollection(referrer, tick, substitutes);
      else this.maskFields(referrer, tick, horizon);
    }
    visible.entries.settle();
    if (substitutes.size + references.doubtful.size === 0) return events;
    return merge(events, substitutes, tick).map((event) =>
      references.doubtful.has(event) ? this.maskEvent(event) : event,
    );
  }

  /** The same for a tick that has not ended, of which `References` knows nothing. It masks no record. */
  followOpenTick({ tick }: TickChanges, events: readonly LoggedEvent[]): readonly LoggedEvent[] {
    const substitutes: Substitutes = new Map();
    for (const copy of this.references.draftCollections(events)) this.maskCollection(copy, tick, substitutes);
    return merge(events, substitutes, tick).map((event) => this.maskEvent(event));
  }

  /** The same for one answer of `onSyncRequested`, in which an edit is a collection's whole contents. */
  maskAnswer(event: LoggedEvent, tick: number): readonly LoggedEvent[] {
    const { kind, replica, holder, payload } = event;
    if (kind !== EDIT || !payload.marked) return [this.maskEvent(event)];
    this.collections.delete(replica!.syncables[holder]!);
    const copy = this.references.copyOf(event);
    const hidden = this.hiddenIn(event);
    // The gaps between a map's or a set's own serials say which entries have gone.
    if (hidden.length === 0 && (!copy?.hadSecrets || copy.isList)) return [event];
    const contents = new CollectionCopy(replica!, holder);
    contents.apply(payload.marked);
    this.startMasking(copy ?? contents);
    return this.editsTo(contents, hidden, tick);
  }

  /** Runs `action` with the test for what is hidden in a tick that has not ended. */
  inOpenTick<T>({ dead }: TickChanges, action: (isHidden: (id: number) => boolean) => T): T {
    return this.references.targets.knowing(dead, () => action((id) => this.isHidden(id)));
  }

  private isHidden(id: number): boolean {
    return this.references.targets.isHiddenFrom(this.visible.viewpoint, id);
  }

  private maskRecord(replica: ServerReplica, tick: number, horizon: number): void {
    const fields = this.references.fieldsOf(replica);
    if (fields) this.maskFields(fields, tick, horizon);
    if (replica.parent) this.maskParent(replica);
  }

  private maskFields(fields: FieldReferences, tick: number, horizon: number): void {
    const { entries } = this.visible;
    const { replica } = fields;
    const access = this.visible.accessOf(replica);
    if (!access) return;
    const mask = fields.maskFor(access, (id) => this.isHidden(id));
    let entry = entries.of(replica);
    if (mask && !entry?.masks) {
      if (entry) entries.unmarkShared(entry);
      entry ??= entries.add(replica, access, replica.bornAt);
      entry.masks = new MaskTimeline();
    }
    entry?.masks?.set(tick, mask, horizon);
  }

  /** Only its owner can hold an entity whose parent is hidden. Returns whether that has begun or ended now. */
  maskParent(replica: ServerReplica): boolean {
    const entry = this.visible.entries.of(replica);
    if (!entry?.access || (entry.access.role & OWNER) === 0) return false;
    const isHidden = replica.parent !== null && this.isHidden(replica.parent.id);
    if (isHidden === entry.isParentHidden) return false;
    entry.isParentHidden = isHidden;
    this.references.maskedChildren.add(replica);
    return true;
  }

  private isParentHidden(replica: ServerReplica): boolean {
    return this.visible.entries.of(replica)?.isParentHidden ?? false;
  }

  private sees({ replica, index }: CollectionCopy): boolean {
    const access = this.visible.accessOf(replica);
    return access !== null && admits(replica.kind.type.syncables[index]!.audience, access);
  }

  private maskCollection(copy: CollectionCopy, tick: number, substitutes: Substitutes): void {
    if (!this.sees(copy)) return;
    const hidden = [...copy.counts.keys()].filter((id) => this.isHidden(id));
    if (hidden.length > 0) this.startMasking(copy);
    if (this.collections.has(copy.syncable)) substitutes.set(copy.syncable, this.editsTo(copy, hidden, tick));
  }

  private startMasking(copy: CollectionCopy): void {
    copy.hadSecrets = true;
    if (!this.collections.has(copy.syncable)) this.collections.set(copy.syncable, new MaskedCollection(copy.isList));
  }

  private editsTo(copy: CollectionCopy, hidden: readonly number[], tick: number): LoggedEvent[] {
    const { replica, index } = copy;
    const event = {
      ...eventOn(replica, EDIT, tick),
      holder: index,
      audience: replica.kind.type.syncables[index]!.audience,
    };
    const edits = this.collections.get(copy.syncable)!.editsTo(this.references.maskedItems(copy, hidden));
    return edits.map((bits) => ({ ...event, payload: indexedPayload(index, bits) }));
  }

  private hiddenIn({ payload }: LoggedEvent): number[] {
    return payload.marked?.ids.map(({ id }) => id).filter((id) => this.isHidden(id)) ?? [];
  }

  private maskEvent(event: LoggedEvent): LoggedEvent {
    const hidden = this.hiddenIn(event);
    return hidden.length > 0 ? this.references.maskedEvent(event, hidden) : event;
  }
}

/** Substitutes come first, in order of entity and member. Those of a newborn follow its spawn. */
function merge(events: readonly LoggedEvent[], substitutes: Substitutes, tick: number): readonly LoggedEvent[] {
  if (substitutes.size === 0) return events;
  const merged: LoggedEvent[] = [];
  const ofNewborn = new Map<ServerReplica, LoggedEvent[]>();
  for (const event of [...substitutes.values()].flat().sort((a, b) => a.id - b.id || a.holder - b.holder)) {
    if (event.replica!.bornAt < tick) merged.push(event);
    else if (!ofNewborn.get(event.replica!)?.push(event)) ofNewborn.set(event.replica!, [event]);
  }
  for (const event of events) {
    const { kind, replica, holder } = event;
    const subject = kind === RELATE ? replica : kind === EDIT ? replica!.syncables[holder] : null;
    if (!subject || !substitutes.has(subject)) merged.push(event);
    if (kind === SPAWN) merged.push(...(ofNewborn.get(replica!) ?? []));
  }
  return merged;
}

function eventOn(replica: ServerReplica, kind: number, tick: number): Omit<LoggedEvent, "payload"> {
  return { tick, kind, id: replica.id, serial: Infinity, replica, holder: ON_ENTITY, audience: null, recipients: null };
}

function relationsEvent(replica: ServerReplica, isParentHidden: boolean, tick: number): LoggedEvent {
  writeRelations(out.reset(), { ownerId: replica.ownerId, parentId: isParentHidden ? 0 : (replica.parent?.id ?? 0) });
  return { ...eventOn(replica, RELATE, tick), payload: out.toPayload() };
}
