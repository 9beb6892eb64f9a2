import { OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import { EDIT, RPC } from "../../wire/messages/events.js";
import type { Player } from "../../world/authority.js";
import { type ServerPort, replicationOf } from "../../world/collection-port.js";
import type { GameRunner } from "../../world/reporter.js";
import type { SyncableInfo } from "../../world/schema/protocol.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { VisibilityRule } from "../visibility/rule.js";
import type { EventLog, LoggedEvent } from "./event-log.js";
import { writePatchedItem } from "./item-patches.js";
import { marking } from "./marked-bits.js";

const ASYNC_SEND =
  "sendTo: the function must not be async or return a promise, because an RPC that it calls later goes to everybody. " +
  "Await first, and then call sendTo.";

/** Turns RPCs, edits and the contents of syncables into events. */
export class Rpcs {
  /** The ids of those whom `sendTo` has chosen, while it runs. */
  private chosen: ReadonlySet<number> | null = null;
  /** While `onSyncRequested` runs for one player, takes the events in place of the log. */
  private answers: LoggedEvent[] | null = null;
  private asked: ServerReplica | null = null;
  /** Set while a syncable sends its contents, which the server has already. */
  private isSendingContents: boolean = false;

  constructor(
    private readonly log: EventLog,
    private readonly rule: VisibilityRule,
    private readonly runner: GameRunner,
    /** Whether anybody gets states. Without that, most edits are not even encoded. */
    private readonly hasReceivers: () => boolean,
  ) {}

  /** While this is so, no collection may change. */
  get isAnswering(): boolean {
    return this.answers !== null;
  }

  sendTo(ids: ReadonlySet<number>, action: () => unknown): void {
    if (Object.prototype.toString.call(action) === "[object AsyncFunction]") throw new TypeError(ASYNC_SEND);
    const outer = this.chosen;
    this.chosen = ids;
    try {
      if (typeof (action() as Partial<PromiseLike<unknown>> | undefined)?.then === "function")
        throw new TypeError(ASYNC_SEND);
    } finally {
      this.chosen = outer;
    }
  }

  call(replica: ServerReplica, index: number, args: unknown[]): void {
    const { holder, name, audience, onServer, args: codec } = replica.kind.type.rpcs[index]!;
    const payload = this.log.encode(index, (out) => codec.write(out, args, this.runner));
    const recipients = this.recipientsOf(replica, audience.roles);
    this.add(this.log.create(RPC, replica, payload, { holder, audience, recipients }));
    if (onServer && !this.answers && !this.isSendingContents) replica.invoke(holder, name, args);
  }

  portFor(replica: ServerReplica, index: number): ServerPort {
    const info = replica.kind.type.syncables[index]!;
    const send: ServerPort["send"] = (write) => {
      if (!replica.logsEdits || replica.diedAt !== 0) return;
      // Players whose turn comes later would get the edit twice: in the contents, and in the next tick.
      if (this.answers) throw new Error(`${replica.name}: ${info.name} cannot change during onSyncRequested().`);
      if (this.isLogged(info)) this.edit(replica, index, write);
    };
    return {
      side: "server",
      info,
      guard: this.runner,
      send,
      writePatchedItem,
      ...(holdsEntities(info) && marking(info)),
    };
  }

  /** Has each syncable of a newborn send all that it holds. */
  logContents(replica: ServerReplica): void {
    for (let index = 0; index < replica.syncables.length; index++) {
      if (replica.diedAt === 0 && this.isLogged(replica.kind.type.syncables[index]!))
        this.sendContents(replica, index, null);
    }
  }

  /** Asks these syncables, and perhaps the entity's own hook, for what one player lacks. */
  requestSync(
    replica: ServerReplica,
    syncables: readonly number[],
    asksEntity: boolean,
    player: Player<unknown> | null,
  ): LoggedEvent[] {
    // A kick asks for answers too, and game code may call it anywhere.
    const { answers: outer, asked, chosen } = this;
    const answers: LoggedEvent[] = (this.answers = []);
    this.asked = replica;
    this.chosen = null;
    for (const index of syncables) this.sendContents(replica, index, player);
    const { entity } = replica;
    if (asksEntity && replica.alive)
      this.runner.attempt("onSyncRequested()", replica, () => entity.onSyncRequested(), player);
    this.answers = outer;
    this.asked = asked;
    this.chosen = chosen;
    return answers;
  }

  /** The server's copy of a collection of entities must have every edit. */
  private isLogged(info: SyncableInfo): boolean {
    return this.hasReceivers() || holdsEntities(info);
  }

  private sendContents(replica: ServerReplica, index: number, player: Player<unknown> | null): void {
    const syncable = replica.syncables[index]!;
    const replication = replicationOf(syncable);
    const send = (): void => {
      this.isSendingContents = true;
      try {
        return replication
          ? this.edit(replica, index, (out) => replication.writeContents(out))
          : syncable.onSyncRequested();
      } finally {
        this.isSendingContents = false;
      }
    };
    this.runner.attempt("A syncable's onSyncRequested()", replica, send, player);
  }

  private edit(replica: ServerReplica, holder: number, write: (out: BitWriter) => void): void {
    const info = replica.kind.type.syncables[holder]!;
    const payload = this.log.encode(holder, write, holdsEntities(info));
    this.add(this.log.create(EDIT, replica, payload, { holder, audience: info.audience }));
  }

  /** An entity that an answer spawns belongs to the next tick, and so do its events. */
  private add(event: LoggedEvent): void {
    if (this.answers && (event.replica === this.asked || event.replica!.bornAt < event.tick)) this.answers.push(event);
    else this.log.add(event);
  }

  /** The owner, the team and whom a spectator watches count as they are at the call. `sendTo` names people, not views. */
  private recipientsOf(replica: ServerReplica, roles: number): ((id: number) => boolean) | null {
    const { chosen } = this;
    if (!chosen && roles === (OWNER | TEAMMATE | STRANGER)) return null;
    const roleOf = this.rule.rolesNow(replica, (roles & TEAMMATE) !== 0 && (roles & STRANGER) === 0);
    return (id) => (roles & roleOf(id)) !== 0 && (chosen?.has(id) ?? true);
  }
}

function holdsEntities({ key, item }: SyncableInfo): boolean {
  return Boolean(key?.hasReferences || item?.hasReferences);
}
