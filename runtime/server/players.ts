import type { DisconnectReason } from "../wire/messages/close.js";
import { TOKEN_BYTES } from "../wire/messages/hello.js";
import type { Connection } from "./connection.js";
import { pawnOf } from "./population.js";
import { RateLimit } from "./rate-limit.js";
import type { ServerCore } from "./server-core.js";
import { ServerPlayer } from "./server-player.js";

/** Who is in the game, and what joining and leaving do to the world. */
export class Players {
  /** Replaced on each change. */
  all: readonly ServerPlayer[] = [];
  readonly byId: Map<number, ServerPlayer> = new Map();
  /** Connections that have not finished the handshake. */
  readonly pending: Set<Connection> = new Set();
  readonly joins: RateLimit;
  closed: boolean = false;
  private readonly byToken: Map<string, ServerPlayer> = new Map();
  /** No player can time out before this tick is past, so they need no visit. */
  private safeUntil: number = 0;
  private lastId: number = 0;

  constructor(private readonly core: ServerCore) {
    const { limits, tickRate } = core.settings;
    this.joins = new RateLimit(limits.maxJoinsPerSecond, tickRate);
  }

  /** Whether anybody is sent states: a player, or a recording. */
  get hasAudience(): boolean {
    return this.all.length > 0 || this.core.replicator.taps.length > 0;
  }

  /** The caller connects the player and then emits "join". */
  add(data: unknown): ServerPlayer {
    const token = crypto.getRandomValues(new Uint8Array(TOKEN_BYTES));
    const player = new ServerPlayer(this.core, ++this.lastId, data, token);
    this.all = [...this.all, player];
    this.byId.set(player.id, player);
    this.byToken.set(token.join(), player);
    return player;
  }

  withToken(token: Uint8Array): ServerPlayer | undefined {
    const player = this.byToken.get(token.join());
    return player?.leaving ? undefined : player;
  }

  /** The link has died. The player keeps their entities for the grace period. */
  lose(player: ServerPlayer, reason: DisconnectReason): void {
    player.lost = { tick: this.core.tick, reason };
    player.viewer.suspend();
    if (this.core.settings.limits.graceMs === 0) this.remove(player, reason);
  }

  /** The client has said goodbye. What it asked for before that still happens. */
  dismiss(player: ServerPlayer, reason: DisconnectReason): void {
    if (player.queuedRequests > 0) player.leaving = reason;
    else this.remove(player, reason);
  }

  /** Destroys the player's controllers and their pawns, and leaves the rest of their entities to nobody. */
  remove(player: ServerPlayer, reason: DisconnectReason): void {
    if (player.hasLeft) return;
    const { population, reporter } = this.core;
    player.hasLeft = true;
    player.connection?.end(reason);
    this.all = this.all.filter((other) => other !== player);
    this.byToken.delete(player.token.join());
    reporter.events.emit("leave", player, reason);
    for (const replica of [...player.owned]) {
      if (!replica.kind.isController) continue;
      pawnOf(replica)?.entity.destroy();
      replica.entity.destroy();
    }
    for (const replica of player.owned) population.disown(replica);
    this.byId.delete(player.id);
  }

  /** Time counts in ticks, so that a pause of the server's own times nobody out. */
  expire(): void {
    const { tick, settings } = this.core;
    const { handshakeTimeoutMs, timeoutMs, graceMs } = settings.limits;
    const timeoutTicks = settings.ticksIn(timeoutMs);
    const graceTicks = settings.ticksIn(graceMs);
    for (const connection of this.pending) {
      if (tick - connection.openedAt <= settings.ticksIn(handshakeTimeoutMs)) continue;
      connection.drop({ code: "timeout", message: "The handshake took too long (limits.handshakeTimeoutMs)." });
    }
    if (tick <= this.safeUntil) return;
    // Whoever is heard or lost from now on has at least this long.
    this.safeUntil = tick + Math.min(timeoutTicks, graceTicks);
    for (const player of this.all) {
      const { connection, lost } = player;
      const deadline = connection ? connection.heardAt + timeoutTicks : lost ? lost.tick + graceTicks : tick;
      this.safeUntil = Math.min(this.safeUntil, deadline);
      if (lost && tick - lost.tick > graceTicks) this.remove(player, lost.reason);
      if (!connection || tick - connection.heardAt <= timeoutTicks) continue;
      const reason = { code: "timeout", message: "The client went silent (limits.timeoutMs)." } as const;
      connection.end(reason);
      this.lose(player, reason);
    }
  }

  close(reason: DisconnectReason): void {
    this.closed = true;
    for (const connection of this.pending) connection.drop(reason);
    for (const player of this.all) this.remove(player, reason);
  }
}
