import type { Guard } from "../wire/guard.js";
import { OWNER, STRANGER, TEAMMATE } from "../wire/sight.js";
import { EDIT, RPC } from "../wire/state-format.js";
import { type ServerPort, replicationOf } from "../world/collection-port.js";
import type { GameRunner } from "../world/reporter.js";
import type { EventLog } from "./event-log.js";
import type { Players } from "./players.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** Turns RPCs and the contents of syncables into events. */
export class Rpcs {
  /** Those whom `sendTo` has chosen, while it runs. */
  private chosen: ReadonlySet<ServerPlayer> | null = null;

  constructor(
    private readonly log: EventLog,
    private readonly players: Players,
    private readonly runner: GameRunner & Guard,
  ) {}

  sendTo(players: ReadonlySet<ServerPlayer>, action: () => void): void {
    const outer = this.chosen;
    this.chosen = players;
    try {
      action();
    } finally {
      this.chosen = outer;
    }
  }

  call(replica: ServerReplica, index: number, args: unknown[]): void {
    const { holder, name, audience, onServer, args: codec } = replica.kind.type.rpcs[index]!;
    const payload = this.log.encode(index, (out) => codec.write(out, args, this.runner));
    const recipients = this.recipientsOf(replica, audience.roles);
    if (replica.diedAt === 0) this.log.add(this.log.create(RPC, replica, payload, { holder, audience, recipients }));
    if (onServer && !this.log.diverted) replica.invoke(holder, name, args);
  }

  portFor(replica: ServerReplica, index: number): ServerPort {
    const info = replica.kind.type.syncables[index]!;
    const send: ServerPort["send"] = (write) => {
      if (replica.editsFrom < 0 || replica.diedAt !== 0) return;
      if (this.log.sending) throw new Error(`${replica.name}: ${info.name} cannot change during onSyncRequested().`);
      if (this.players.all.length > 0) this.edit(replica, index, write);
    };
    return { side: "server", info, guard: this.runner, send };
  }

  /** Has one syncable send all that it holds. */
  sendContents(replica: ServerReplica, index: number): void {
    const syncable = replica.syncables[index]!;
    const replication = replicationOf(syncable);
    if (replication) this.edit(replica, index, (out) => replication.writeContents(out));
    else this.runner.attempt("A syncable's onSyncRequested()", replica, () => syncable.onSyncRequested());
  }

  private edit(replica: ServerReplica, holder: number, write: Parameters<ServerPort["send"]>[0]): void {
    const { audience } = replica.kind.type.syncables[holder]!;
    this.log.add(this.log.create(EDIT, replica, this.log.encode(holder, write), { holder, audience }));
  }

  /** The owner and the team count as they are at the call. */
  private recipientsOf({ ownerId }: ServerReplica, roles: number): ((player: ServerPlayer) => boolean) | null {
    const { chosen } = this;
    if (!chosen && roles === (OWNER | TEAMMATE | STRANGER)) return null;
    const team = roles & STRANGER ? null : (this.players.byId.get(ownerId)?.team ?? null);
    const mates = new Set(team !== null && roles & TEAMMATE ? this.players.all.filter((p) => p.team === team) : []);
    return (player) => {
      const role = player.id === ownerId ? OWNER : mates.has(player) ? TEAMMATE : STRANGER;
      return (roles & role) !== 0 && (chosen?.has(player) ?? true);
    };
  }
}
