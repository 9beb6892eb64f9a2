import type { DisconnectReason } from "../../wire/messages/close.js";
import { HEARTBEAT_MS } from "../../wire/messages/quiet.js";
import type { Player } from "../../world/authority.js";
import type { Broadcast } from "../encode/broadcast.js";
import type { Relations } from "../entities/relations.js";
import type { Offence } from "../intake/requests.js";
import type { ServerReporter } from "../server-reporter.js";
import type { Settings } from "../settings.js";
import type { Interests } from "../visibility/interests.js";
import type { VisibilityRule } from "../visibility/rule.js";
import { Seats } from "./seats.js";
import { ServerPlayer } from "./server-player.js";
import { type JoinScope, type Session, type SessionList, createToken } from "./session.js";

/** Who is in the game, and what joining and leaving do to the world. */
export class Sessions implements SessionList {
  readonly seats: Seats;
  /** In order of joining. Both are replaced on each change. */
  all: readonly Session[] = [];
  players: readonly Player<unknown>[] = [];
  /** A player stays here until their entities have been dealt with. */
  readonly byId: Map<number, Session> = new Map();
  private readonly present: Set<Session> = new Set();
  /** Only those who may resume. */
  private readonly byToken: Map<string, Session> = new Map();
  /** Those who have said goodbye, until the requests that they sent before have run. */
  private readonly leaving: Map<Session, DisconnectReason> = new Map();
  /** By token, oldest first. A client may have been offline at its kick, or have lost the message. */
  private readonly kicks: Map<string, { readonly reason: DisconnectReason; readonly endMs: number }> = new Map();
  /** No player can time out before this tick is past, so they need no visit. */
  private safeUntil: number = 0;
  /** A load writes these two as well. */
  lastId: number = 0;
  /** Finds a loaded player, of whose token only a hash is known. */
  findLoaded: ((token: Uint8Array) => Session | undefined) | null = null;
  /** Written by `netgen/saves`. It runs after the "leave" listeners, while the player's entities still exist. */
  afterLeave: ((session: Session) => void) | null = null;
  joins: JoinScope | null = null;

  constructor(
    private readonly createSession: (id: number, data: unknown) => Session,
    private readonly settings: Settings,
    private readonly relations: Relations,
    private readonly rule: VisibilityRule,
    private readonly interests: Interests,
    private readonly broadcast: Broadcast,
    private readonly reporter: ServerReporter,
  ) {
    this.seats = new Seats(settings.limits, this, relations, rule, reporter);
  }

  get count(): number {
    return this.players.length;
  }

  /** False from the moment that the player starts to leave. */
  has(session: Session): boolean {
    return this.present.has(session);
  }

  /** The session of a player that the game has passed to `method`, or null if they have left. */
  of(player: Player<unknown>, method: string): Session | null {
    if (!(player instanceof ServerPlayer) || player.actions().list !== this) {
      throw new Error(`${method}: this is not a player of this server.`);
    }
    const session = this.byId.get(player.id);
    return session && this.has(session) ? session : null;
  }

  /** The caller connects the player and then announces them. */
  add(data: unknown, id: number = ++this.lastId): Session {
    const session = this.createSession(id, data);
    const { player, viewpoint, sender } = session.parts;
    this.all = [...this.all, session];
    this.players = [...this.players, player];
    this.byId.set(player.id, session);
    this.present.add(session);
    this.byToken.set(session.token.join(), session);
    this.relations.addOwner(player.id);
    this.rule.add(viewpoint);
    this.broadcast.add(sender);
    return session;
  }

  withToken(token: Uint8Array): Session | undefined {
    const known = this.byToken.get(token.join());
    const loaded = known ? undefined : this.findLoaded?.(token);
    if (!loaded || !this.mayResume(loaded)) return known;
    this.setToken(loaded, token.slice());
    return loaded;
  }

  kickOf(token: Uint8Array): DisconnectReason | undefined {
    return this.kicks.get(token.join())?.reason;
  }

  /** A second login gets a token of its own, so that the first cannot return without `admit`. It cancels a goodbye. */
  renewToken(session: Session): void {
    this.setToken(session, createToken());
    this.leaving.delete(session);
  }

  /** A player who is still joining cannot resume from a save, since no "join" listener would finish the work. */
  mayResume(session: Session): boolean {
    return !session.isJoining && this.byToken.has(session.token.join());
  }

  /** The client has said goodbye. What it asked for before that still happens. */
  dismiss(id: number, reason: DisconnectReason): void {
    const session = this.byId.get(id)!;
    this.byToken.delete(session.token.join());
    if (session.parts.requestQueue.isEmpty) this.remove(id, reason);
    else this.leaving.set(session, reason);
  }

  /** Follows the requests of a tick. */
  removeFinished(offences: readonly Offence[]): void {
    for (const [player, reason] of offences) this.remove(player.id, reason);
    if (this.leaving.size === 0) return;
    for (const [{ parts }, reason] of this.leaving)
      if (parts.requestQueue.isEmpty) this.remove(parts.player.id, reason);
  }

  /** With `isSilent`, the game does not hear of it. That is for a load that has failed. */
  remove(id: number, reason: DisconnectReason, isSilent: boolean = false): void {
    if (this.joins?.runsOutside(() => this.remove(id, reason, isSilent))) return;
    const session = this.byId.get(id);
    if (!session || !this.has(session)) return;
    const { player, viewpoint, sender, requestQueue } = session.parts;
    this.present.delete(session);
    this.all = this.all.filter((other) => other !== session);
    this.players = this.players.filter((other) => other !== player);
    this.byToken.delete(session.token.join());
    if (reason.code === "kicked") this.noteKick(session, reason);
    this.leaving.delete(session);
    this.broadcast.remove(sender);
    requestQueue.close();
    session.end(reason);
    if (!isSilent) this.reporter.events.emit("leave", player, reason);
    this.relations.setDownPassengers(id);
    this.afterLeave?.(session);
    this.relations.removeOwner(id);
    this.interests.set(viewpoint, null);
    this.rule.remove(viewpoint);
    this.byId.delete(id);
  }

  expire(tick: number): void {
    if (tick <= this.safeUntil) return;
    const { timeoutMs, graceMs, handshakeTimeoutMs } = this.settings.limits;
    // Whoever joins, is heard or is lost from now on has at least this long.
    this.safeUntil = tick + this.settings.ticksIn(Math.min(timeoutMs, graceMs, handshakeTimeoutMs));
    for (const session of this.all) this.safeUntil = Math.min(this.safeUntil, session.expire(tick));
  }

  setToken(session: Session, token: Uint8Array): void {
    this.byToken.delete(session.token.join());
    this.byToken.set(token.join(), session);
    session.token = token;
  }

  private noteKick({ token }: Session, reason: DisconnectReason): void {
    const { clock, limits } = this.settings;
    const nowMs = clock.now();
    for (const [key, { endMs }] of this.kicks) {
      if (endMs >= nowMs) break;
      this.kicks.delete(key);
    }
    this.kicks.set(token.join(), { reason, endMs: nowMs + limits.timeoutMs + limits.graceMs + HEARTBEAT_MS });
  }
}
