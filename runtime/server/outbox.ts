import { type Access, admits } from "../wire/access.js";
import { type EncodedEvent, HIDE, REPLY, RPC, SHOW, SPAWN } from "../wire/messages/events.js";
import { replicationOf } from "../world/collection-port.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import { type LoggedEvent, NO_PAYLOAD } from "./event-log.js";
import type { Batch } from "./replicator.js";
import type { Scope } from "./scope.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";
import type { Take } from "./visibility.js";

/** What an event's header is taken to cost, so that empty events count against the backlog too. */
const HEADER_BYTES = 4;

/** The events that one player has not acknowledged. */
export class Outbox {
  events: EncodedEvent[] = [];
  bytes: number = 0;
  /** While a batch is collected: RPCs that must wait for the record of an entity that has just been shown. */
  private readonly early: LoggedEvent[] = [];

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
    private readonly scope: Scope,
  ) {}

  /** The index of the first event after `tick`. */
  firstAfter(tick: number): number {
    let index = this.events.length;
    while (index > 0 && this.events[index - 1]!.tick > tick) index--;
    return index;
  }

  release(ackedTick: number): void {
    const { events } = this;
    let count = 0;
    while (count < events.length && events[count]!.tick <= ackedTick) this.bytes -= sizeOf(events[count++]!);
    if (count > 0) events.splice(0, count);
  }

  clear(): void {
    this.events = [];
    this.bytes = 0;
  }

  /** Takes the batch's events that are for this player. The scope has just been refreshed. */
  collect(batch: Batch): void {
    const { events, tick } = batch;
    const { changes } = this.scope;
    let index = 0;
    for (; index < events.length && events[index]!.tick < tick; index++) this.consider(batch, index);
    if (changes.size > 0) this.showAndHide(batch);
    for (; index < events.length; index++) this.consider(batch, index);
    if (changes.size === 0) return;
    for (const [replica, before] of changes) {
      if (needsRecord(replica, batch)) this.requestSync(replica, before, (event) => this.push(event));
    }
  }

  /** For a player who gets nothing from before their baseline: this batch's RPCs and replies, from index `first` on. */
  collectCalls({ events, tick }: Batch, first: number): EncodedEvent[] {
    const wanted = (event: LoggedEvent): boolean =>
      event.kind === REPLY || (event.kind === RPC && event.holder === ON_ENTITY && !isGone(event.replica!, tick));
    const calls = events.slice(first).filter((event) => wanted(event) && this.isAddressed(event));
    return calls.map((event) => ({ ...event, tick }));
  }

  /** Calls `onSyncRequested` for what the player has gained of an entity since they saw it with `before`. */
  requestSync(replica: ServerReplica, before: Access | null, take: (event: EncodedEvent) => void): void {
    const { kind, entity } = replica;
    if (!kind.answersSyncRequests) return;
    const access = this.scope.accessOf(replica);
    if (!access || (before?.role === access.role && access.groups.every((on, i) => !on || before.groups[i]))) return;
    const { log, rpcs, reporter } = this.core;
    log.diverted = (event) => {
      const known = event.replica!.bornAt <= event.tick && !isGone(event.replica!, event.tick);
      if (known && this.isAddressed(event)) take(event);
    };
    for (const [index, { audience }] of kind.type.syncables.entries()) {
      const upToDate = before && admits(audience, before) && replicationOf(replica.syncables[index]!);
      if (admits(audience, access) && !upToDate) rpcs.sendContents(replica, index);
    }
    reporter.attempt("onSyncRequested()", replica, () => entity.onSyncRequested());
    log.diverted = null;
  }

  private showAndHide(batch: Batch): void {
    const { tick, previous } = batch;
    for (const [replica, before] of this.scope.changes) {
      const access = this.scope.accessOf(replica);
      if (access && needsRecord(replica, batch)) {
        this.push({ tick, kind: SHOW, id: replica.id, payload: this.core.records.encodeRecord(replica, access, tick) });
      } else if (!access && before && replica.bornAt <= previous) {
        this.push({ tick, kind: HIDE, id: replica.id, payload: NO_PAYLOAD });
      }
    }
    for (const event of this.early.splice(0)) this.push({ ...event, tick });
  }

  private consider(batch: Batch, index: number): void {
    const event = batch.events[index]!;
    const { replica } = event;
    if (!this.isAddressed(event)) return;
    if (!replica) return this.push(event);
    if (event.kind === SPAWN) return this.push(this.withRecord(event, replica));
    if (replica.bornAt > batch.previous) {
      if (replica.editsFrom === 0 || this.sawNewborn(replica, event, index)) this.push(event);
      return;
    }
    // What happened before the player could see it is in the record and the contents that they get now. The
    // exceptions are this very tick's RPCs, and those that were called once they could see it.
    const before = this.scope.changes.get(replica);
    const sawIt = before === undefined || (before !== null && this.admitted(event, before));
    const isCall = event.kind === RPC && event.holder === ON_ENTITY && event.tick === batch.tick;
    const witnessed = !sawIt && event.witnesses?.has(this.player);
    if (sawIt || (witnessed && before)) return this.push(event);
    if (isGone(replica, batch.tick)) return;
    if (isCall) this.push(event);
    else if (witnessed) this.early.push(event);
  }

  /** For an entity whose record was taken again. A syncable's events start from contents that the player may have. */
  private sawNewborn(replica: ServerReplica, event: LoggedEvent, index: number): boolean {
    const takes = this.core.visibility.takes.get(replica);
    if (!takes || !event.audience) return true;
    const missed = ({ accesses }: Take): boolean => {
      const access = accesses.get(this.player);
      return access === null || !this.admitted(event, access ?? this.core.records.plainAccess);
    };
    if (event.holder === ON_ENTITY) return !missed(takes.findLast(({ tick }) => tick <= event.tick)!);
    return index >= (takes[takes.findLastIndex(missed) + 1] ?? replica).editsFrom;
  }

  private isAddressed(event: LoggedEvent): boolean {
    if (event.recipients && !event.recipients(this.player)) return false;
    const access = event.replica && this.scope.accessOf(event.replica);
    return !event.replica || (access !== null && this.admitted(event, access));
  }

  /** The roles of an entity's RPC were settled at the call. */
  private admitted({ audience, holder }: LoggedEvent, access: Access): boolean {
    if (!audience) return true;
    return holder === ON_ENTITY ? audience.groups.every((group) => access.groups[group]) : admits(audience, access);
  }

  private withRecord(spawn: LoggedEvent, replica: ServerReplica): EncodedEvent {
    const { records } = this.core;
    const access = this.scope.accessOf(replica)!;
    if (access !== records.plainAccess) return { ...spawn, payload: records.encodeRecord(replica, access, spawn.tick) };
    if (spawn.payload === NO_PAYLOAD) spawn.payload = records.encodeRecord(replica, access, spawn.tick);
    return spawn;
  }

  private push(event: EncodedEvent): void {
    this.events.push(event);
    this.bytes += sizeOf(event);
  }
}

function sizeOf(event: EncodedEvent): number {
  return HEADER_BYTES + ((event.payload.bitLength + 7) >>> 3);
}

function isGone(replica: ServerReplica, tick: number): boolean {
  return replica.diedAt !== 0 && replica.diedAt <= tick;
}

/** A newborn's record is in its spawn event, and the dead need none. */
function needsRecord(replica: ServerReplica, { tick, previous }: Batch): boolean {
  return replica.bornAt <= previous && !isGone(replica, tick);
}
