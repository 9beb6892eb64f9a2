import { type Audience, OWNER, STRANGER, TEAMMATE } from "../wire/access.js";
import { EDIT, RPC } from "../wire/messages/events.js";
import { type ServerPort, replicationOf } from "../world/collection-port.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** Turns RPCs and the contents of syncables into events. */
export class Rpcs {
  /** Those whom `sendTo` has chosen, while it runs. */
  private chosen: ReadonlySet<ServerPlayer> | null = null;
  /** Set while a syncable sends its contents, which the server has already. */
  private sendingContents: boolean = false;

  constructor(private readonly core: ServerCore) {}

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
    const { log, reporter } = this.core;
    const { holder, name, audience, onServer, args: codec } = replica.kind.type.rpcs[index]!;
    const payload = log.encode(index, (out) => codec.write(out, args, reporter));
    const recipients = this.recipientsOf(replica, audience.roles);
    const witnesses = holder === ON_ENTITY ? this.witnessesOf(replica, audience) : null;
    if (replica.diedAt === 0) log.add(log.create(RPC, replica, payload, { holder, audience, recipients, witnesses }));
    if (onServer && !log.diverted && !this.sendingContents) replica.invoke(holder, name, args);
  }

  portFor(replica: ServerReplica, index: number): ServerPort {
    const { log, players, reporter } = this.core;
    const info = replica.kind.type.syncables[index]!;
    const send: ServerPort["send"] = (write) => {
      if (replica.editsFrom < 0 || replica.diedAt !== 0) return;
      if (log.sending) throw new Error(`${replica.name}: ${info.name} cannot change during onSyncRequested().`);
      if (players.hasAudience) this.edit(replica, index, write);
    };
    return { side: "server", info, guard: reporter, send };
  }

  /** Has one syncable send all that it holds. */
  sendContents(replica: ServerReplica, index: number): void {
    const syncable = replica.syncables[index]!;
    const replication = replicationOf(syncable);
    this.sendingContents = true;
    this.core.reporter.attempt("A syncable's onSyncRequested()", replica, () =>
      replication ? this.edit(replica, index, (out) => replication.writeContents(out)) : syncable.onSyncRequested(),
    );
    this.sendingContents = false;
  }

  private edit(replica: ServerReplica, holder: number, write: Parameters<ServerPort["send"]>[0]): void {
    const { audience } = replica.kind.type.syncables[holder]!;
    const { log } = this.core;
    log.add(log.create(EDIT, replica, log.encode(holder, write), { holder, audience }));
  }

  /** Visibility is read once for each state, which alone cannot tell a call after a change from one before it. */
  private witnessesOf(replica: ServerReplica, { groups }: Audience): ReadonlySet<ServerPlayer> | null {
    const { log, settings, population, players, visibility } = this.core;
    if (log.tick % settings.sendEvery === 0 || !population.resighted.has(replica)) return null;
    const sees = (player: ServerPlayer): boolean => {
      const access = visibility.accessOf(player, replica, null);
      return access !== null && groups.every((group) => access.groups[group]);
    };
    return new Set(players.all.filter(sees));
  }

  /** The owner and the team count as they are at the call. */
  private recipientsOf({ ownerId }: ServerReplica, roles: number): ((player: ServerPlayer) => boolean) | null {
    const { chosen } = this;
    const { players } = this.core;
    if (!chosen && roles === (OWNER | TEAMMATE | STRANGER)) return null;
    const team = roles & STRANGER ? null : (players.byId.get(ownerId)?.team ?? null);
    const mates = new Set(team !== null && roles & TEAMMATE ? players.all.filter((p) => p.team === team) : []);
    return (player) => {
      const role = player.id === ownerId ? OWNER : mates.has(player) ? TEAMMATE : STRANGER;
      return (roles & role) !== 0 && (chosen?.has(player) ?? true);
    };
  }
}
