import { type Access, admits } from "../../wire/access.js";
import { type EncodedEvent, HIDE, REPLY, RPC, SHOW, SPAWN } from "../../wire/messages/events.js";
import { replicationOf } from "../../world/collection-port.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { VisibleSet } from "../visibility/visible-set.js";
import { type LoggedEvent, NO_PAYLOAD } from "./event-log.js";
import type { Rpcs } from "./rpcs.js";

/** What an RPC or a reply takes in memory while it waits, besides its payload. */
const WAITING_BYTES = 320;

/** Writes the records that SPAWN and SHOW events carry. */
export interface RecordSource {
  recordEvent(kind: number, replica: ServerReplica, access: Access, visible: VisibleSet, tick: number): EncodedEvent;
}

/** Takes the entities that are hidden from the client out of an answer of `onSyncRequested`. */
export interface AnswerMask {
  maskAnswer(event: LoggedEvent, tick: number): readonly LoggedEvent[];
}

/** An entity that must be asked for what a client lacks. */
interface Lack {
  readonly replica: ServerReplica;
  readonly syncables: readonly number[];
  readonly asksEntity: boolean;
}

/** Decides, at the end of each tick, which of its events one client gets. docs/visibility.md gives the rules in words. */
export class EventRouter {
  waitingBytes: number = 0;
  /** RPCs and replies that are the player's, but wait for a record of their entity or for a baseline. */
  private waiting: EncodedEvent[] = [];
  /** Entities that the client holds, with a syncable that changed while it was hidden. */
  private stale: Set<ServerReplica> | null = null;
  private lacks: Lack[] = [];

  constructor(
    private readonly visible: VisibleSet,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly records: RecordSource,
    private readonly rpcs: Rpcs,
    private readonly masks: AnswerMask,
    /** That of the first event after the client joined. */
    private readonly firstSerial: number,
  ) {}

  /** Whether the next state has work here, even if it has no events. */
  get isOwed(): boolean {
    return this.waitingBytes > 0 || this.stale !== null;
  }

  get hasLacks(): boolean {
    return this.lacks.length > 0;
  }

  /** The client's events of this tick, in order. The visible set has just followed the tick. No game code runs. */
  route(changes: TickChanges, events: readonly LoggedEvent[]): EncodedEvent[] {
    const out: EncodedEvent[] = [];
    if (this.visible.changes.size > 0) this.showAndHide(changes.tick, out);
    if (changes.isState && this.waitingBytes > 0) for (const event of this.takeWaiting(changes.tick)) out.push(event);
    for (const event of events) if (this.isRecipient(event)) this.routeOne(event, changes, out);
    if (this.stale) this.refreshStale(this.stale, changes);
    return out;
  }

  /** For a client whose next baseline stands alone. Only RPCs and replies mean anything beside that. */
  keepCalls(changes: TickChanges, events: readonly LoggedEvent[]): void {
    for (const event of events) {
      const { replica, audience, holder } = event;
      const isCall = !replica || (audience !== null && holder === ON_ENTITY);
      if (!isCall || !this.isRecipient(event)) continue;
      if (!replica || allows(this.visible.allowedAccess(replica, changes), event)) this.wait(event);
    }
  }

  /** Those whose entity the client holds now. The rest are dropped. */
  takeWaiting(tick: number): EncodedEvent[] {
    const events = this.waiting.filter(({ kind, id }) => {
      const replica = this.replicas.get(id);
      return kind === REPLY || (replica && this.holds(replica, tick));
    });
    this.waiting = [];
    this.waitingBytes = 0;
    return events.map((event) => ({ ...event, tick }));
  }

  /** Runs `onSyncRequested` for what the client has gained in this tick. */
  answerLacks(tick: number, out: EncodedEvent[]): void {
    const { lacks } = this;
    this.lacks = [];
    for (const lack of lacks) this.answer(lack, tick, out);
  }

  /** The same for entities in a baseline, which must be of kinds that answer. */
  answerAll(replicas: readonly ServerReplica[], tick: number, out: EncodedEvent[]): void {
    for (const replica of replicas) {
      const access = this.visible.accessOf(replica)!;
      this.answer({ replica, syncables: lackedSyncables(replica, access, null), asksEntity: true }, tick, out);
    }
  }

  /** For newborns whose tick will not end for this client: `answerLacks` then sends what their syncables hold. */
  noteUnfinished(born: readonly ServerReplica[]): void {
    for (const replica of born) {
      const access = replica.alive && !replica.logsEdits && this.visible.accessOf(replica);
      if (access) this.lacks.push({ replica, syncables: lackedSyncables(replica, access, null), asksEntity: false });
    }
  }

  clear(): void {
    this.waiting = [];
    this.waitingBytes = 0;
    this.lacks = [];
    this.stale = null;
  }

  private isRecipient({ serial, recipients }: LoggedEvent): boolean {
    return serial >= this.firstSerial && (!recipients || recipients(this.visible.viewpoint.id));
  }

  private holds(replica: ServerReplica, tick: number): boolean {
    return (replica.diedAt === 0 || replica.diedAt > tick) && this.visible.accessOf(replica) !== null;
  }

  /** In order of id. They were found in an order that tells of hidden parents, and of moves out of sight. */
  private showAndHide(tick: number, out: EncodedEvent[]): void {
    const { changes } = this.visible;
    const replicas = changes.size > 1 ? [...changes.keys()].sort((a, b) => a.id - b.id) : changes.keys();
    for (const replica of replicas) this.showOrHide(replica, changes.get(replica)!, tick, out);
  }

  /** A newborn's record is in its SPAWN, and the dead need none. */
  private showOrHide(replica: ServerReplica, before: Access | null, tick: number, out: EncodedEvent[]): void {
    const access = this.visible.accessOf(replica);
    if (replica.bornAt === tick || (access && replica.diedAt !== 0)) return;
    if (!access) return void out.push({ tick, kind: HIDE, id: replica.id, payload: NO_PAYLOAD });
    out.push(this.records.recordEvent(SHOW, replica, access, this.visible, tick));
    this.noteLack(replica, before, this.stale?.has(replica) ?? false);
  }

  private routeOne(event: LoggedEvent, changes: TickChanges, out: EncodedEvent[]): void {
    const { replica, kind } = event;
    if (!replica) return void out.push(event);
    const held = this.visible.accessOf(replica);
    if (replica.bornAt === changes.tick) {
      if (allows(held, event))
        out.push(kind === SPAWN ? this.records.recordEvent(kind, replica, held!, this.visible, event.tick) : event);
      return;
    }
    const before = this.visible.changes.get(replica);
    const had = before === undefined ? held : before;
    if (kind === RPC && event.holder === ON_ENTITY) {
      if (!allows(this.visible.allowedAccess(replica, changes), event)) return;
      if (!held) this.wait(event);
      else if (had || replica.diedAt === 0) out.push(event);
    } else if (allows(had, event) && allows(held, event)) {
      // Anything else builds on what the client had. What it has gained comes in a record and in the contents.
      const isWithheld =
        event.audience && (this.stale?.has(replica) || !allows(this.visible.allowedAccess(replica, changes), event));
      if (isWithheld) (this.stale ??= new Set()).add(replica);
      else out.push(event);
    }
  }

  /** It follows the tick's edits, which must be withheld too: they build on those that the client has missed. */
  private refreshStale(stale: Set<ServerReplica>, { isState }: TickChanges): void {
    for (const replica of this.visible.changes.keys()) stale.delete(replica);
    if (!isState) return;
    for (const replica of stale) this.noteLack(replica, this.visible.accessOf(replica), true);
    this.stale = null;
  }

  /** Only the id is kept, or the wait would keep a destroyed entity in memory. */
  private wait({ tick, kind, id, payload }: LoggedEvent): void {
    this.waiting.push({ tick, kind, id, payload });
    this.waitingBytes += WAITING_BYTES + (payload.bitLength >>> 3);
  }

  private noteLack(replica: ServerReplica, before: Access | null, isStale: boolean): void {
    const access = replica.kind.answersSyncRequests && this.visible.accessOf(replica);
    if (!access || replica.diedAt !== 0) return;
    const hasGained = before?.role !== access.role || access.groups.some((on, i) => on && !before.groups[i]);
    if (!hasGained && !isStale) return;
    this.lacks.push({
      replica,
      syncables: lackedSyncables(replica, access, isStale ? null : before),
      asksEntity: hasGained,
    });
  }

  private answer({ replica, syncables, asksEntity }: Lack, tick: number, out: EncodedEvent[]): void {
    const { visible } = this;
    for (const event of this.rpcs.requestSync(replica, syncables, asksEntity, visible.viewpoint.player)) {
      const isAllowed = this.holds(event.replica!, tick) && allows(visible.accessOf(event.replica!), event);
      if (!isAllowed || !this.isRecipient(event)) continue;
      for (const masked of this.masks.maskAnswer(event, tick)) out.push({ ...masked, tick });
    }
  }
}

/** The roles of an entity's own RPC were settled at the call. */
function allows(access: Access | null, { audience, holder }: LoggedEvent): boolean {
  if (!access || !audience) return access !== null;
  return holder === ON_ENTITY ? audience.groups.every((group) => access.groups[group]) : admits(audience, access);
}

/** A collection that the client could see before is up to date. A game's own syncable may have parts that are not. */
function lackedSyncables(replica: ServerReplica, access: Access, before: Access | null): number[] {
  return replica.kind.type.syncables.flatMap(({ audience }, index) => {
    const isCurrent = before && admits(audience, before) && replicationOf(replica.syncables[index]!);
    return admits(audience, access) && !isCurrent ? index : [];
  });
}
