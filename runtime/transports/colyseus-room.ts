import { CloseCode, Room, ServerError, matchMaker } from "@colyseus/core";
import type { Client } from "@colyseus/core";
import { WebSocket } from "ws";
import { moveError } from "../moves/move.js";
import { MOVING_ALREADY, Moves } from "../moves/moves.js";
import { Server } from "../server/server.js";
import { hostingPortOf } from "../server/tools.js";
import type { Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";
import { disposeAfterMatch } from "./colyseus-ending.js";
import { type AboutRoom, PART, WHOLE } from "./colyseus-frames.js";
import { CONSOLE, guardHooks, guardStaticHooks } from "./colyseus-hooks.js";
import { LISTED_SCHEMAS, noteRoom, ownSchemas, startPlacement } from "./colyseus-placement.js";
import { KICKED, reasonOf } from "./colyseus-reasons.js";
import { type Arrival, Seats } from "./colyseus-seats.js";
import { SpectatorCount } from "./colyseus-spectators.js";
import { closeServer, driveTicks } from "./hosted-server.js";
import type { HostedServer } from "./hosted-server.js";
import { ABOUT, writeSignal } from "./signals.js";
import { startOrUndo } from "./starting.js";
import { WebRtcLink } from "./webrtc-link.js";
import { type WebRtcOptions, type WebRtcPort, openWebRtcPort } from "./webrtc-port.js";

/** Private to netgen: what the matchmaker gives for a seat. */
type SeatReservation = Awaited<ReturnType<typeof matchMaker.reserveSeatFor>>;

const FULL: DisconnectReason = { code: "limit", subcode: "full", message: "The room has no free seat for a player." };

/**
 * A Colyseus room that runs one netgen server, from the room's creation to its disposal. What `onAuth` returns reaches
 * `admit` as `context.auth`. A dropped client keeps its seat for as long as the server keeps its player.
 *
 * A subclass that overrides one of the hooks implemented here must call `super`. Of what `createServer`, `onCreate`,
 * `onAuth`, `onJoin` and `onReconnect` throw, a client is told only the message of a `RequestError`.
 */
export abstract class NetgenRoom<S extends HostedServer = HostedServer> extends Room {
  /** The same as a room's `trustedOrigins`, for all rooms of a class. A static `onAuth` heeds only this one. */
  declare static trustedOrigins?: readonly string[] | undefined;

  static {
    guardStaticHooks(this);
    startPlacement((type) => type.prototype instanceof this);
  }

  /** The room's server, once `onCreate` has finished. */
  declare server: S;
  /** Set this to offer browsers datagrams. All rooms of a process can name one `port`. It needs node-datachannel. */
  declare webrtc?: (WebRtcOptions & { readonly port: number }) | undefined;
  /** The origins, beside the server's own host, of the pages whose cookies and other credentials `onAuth` sees. */
  declare trustedOrigins?: readonly string[] | undefined;
  /** How many clients may come in with the option `spectate: true`, even if the room is full or locked. The default is 0. */
  declare maxSpectators?: number | undefined;
  /** How long a shutdown lets the match play on. The room closes when it finishes, or after this time. The default is 0. */
  declare finishWithinMs?: number | undefined;
  private webRtcPort: WebRtcPort | undefined;
  private readonly seats: Seats = new Seats({
    room: this,
    maxMessageBytes: () => this.server.limits.maxMessageBytes,
    playerOf: (id) => this.#playerOf(id),
    kick: (id, message) => this.#playerOf(id)?.kick(message),
    entered: (sessionId, player) => this.#checkWatcher(sessionId, player),
  });
  readonly #spectators: SpectatorCount = new SpectatorCount(this, this.seats);
  readonly #arrivals: WeakMap<Client, Arrival> = new WeakMap();
  readonly #reserving: Set<Player<unknown>> = new Set();
  /** Undefined if the game has wrapped its server in an object of its own. */
  #moves: Moves | undefined;
  private stopTicks: (() => void) | undefined;
  private closed: Promise<void> | undefined;

  constructor() {
    super();
    guardHooks(this, {
      trustedOrigins: () => this.trustedOrigins ?? (this.constructor as typeof NetgenRoom).trustedOrigins,
      locate: (client, context, peer, token) => this.#arrivals.set(client, { context, peer, token }),
      currentToken: (token) => this.seats.tokens.current(token),
      report: (place, _replica, error) => {
        const reporter = this.server instanceof Server ? hostingPortOf(this.server).reporter : CONSOLE;
        reporter.report(place, null, error);
      },
    });
  }

  /** Builds the room's world. `options` come from the client that caused the room, merged with those of `define`. */
  abstract createServer(options: unknown): S | Promise<S>;

  override async onCreate(options: unknown): Promise<void> {
    // Colyseus reads WebSocket.OPEN when a client reconnects, and Node 20 has no such global.
    (globalThis as { WebSocket?: unknown }).WebSocket ??= WebSocket;
    this.server = await startOrUndo(async () => this.createServer(options));
    this.stopTicks = driveTicks(this.server, () => void this.disconnect().catch(() => {}));
    if (this.webrtc) this.webRtcPort = await openWebRtcPort(this.webrtc);
    this.#followPlayers();
    await this.setMatchmaking({ [LISTED_SCHEMAS]: ownSchemas() } as object);
    await noteRoom(this.server instanceof Server && hostingPortOf(this.server).settings.releases.oldest !== null);
    for (const type of [WHOLE, PART]) {
      this.onMessageBytes(type, (client: Client, bytes: Uint8Array) =>
        this.seats.linkOf(client.sessionId)?.receive(bytes, type === WHOLE),
      );
    }
  }

  /**
   * Moves a player to the room of a seat reservation, on any process, as in `matchMaker.joinOrCreate("dungeon")`. Their
   * client follows by itself. If the move fails, they stay in this room, and the promise rejects with a `RequestError`
   * whose `cause` is a `DisconnectReason`. A `"join"` listener must not await it. In a request's handler it resolves once
   * the other room has admitted the player, since the character waits for the handler. The server's `"stay"` event tells
   * of a failure after that too.
   *
   * A function that reserves the seat is not called while the player is moving already. So a player who repeats a
   * request cannot fill the server with empty rooms.
   */
  async transfer(
    player: Player<unknown>,
    reservation: SeatReservation | Promise<SeatReservation> | (() => Promise<SeatReservation>),
  ): Promise<void> {
    if (typeof reservation !== "function") return this.#move(player, reservation);
    if (this.#reserving.has(player) || this.#moves?.isMoving(player)) throw moveError(MOVING_ALREADY);
    this.#reserving.add(player);
    try {
      await this.#move(player, reservation());
    } finally {
      this.#reserving.delete(player);
    }
  }

  async #move(player: Player<unknown>, reservation: SeatReservation | Promise<SeatReservation>): Promise<void> {
    const seat = await Promise.resolve(reservation).catch((error: unknown) => {
      const reason = reasonOf(error);
      throw reason.subcode ? moveError(reason) : error;
    });
    if (!this.#moves) throw new Error("transfer: createServer must return the server itself, and not a wrapper.");
    if (typeof seat?.sessionId !== "string" || typeof seat.roomId !== "string") {
      throw new TypeError("transfer: pass a seat reservation, such as that of matchMaker.joinOrCreate(name).");
    }
    if (seat.roomId === this.roomId)
      throw new Error(`transfer: player ${player.id} is in room ${seat.roomId} already.`);
    await this.#moves.move(player, seat);
  }

  /** Whether the player came in with `spectate: true`, as `maxSpectators` allows. Call `player.viewAs` for them in `"join"`. */
  wantsToWatch(player: Player<unknown>): boolean {
    return this.#spectators.hasAsked(this.seats.sessionIdOf(player.id) ?? "");
  }

  override onJoin(client: Client, options?: unknown, _auth?: unknown): void | Promise<void> {
    this.#attach(client, options);
  }

  override onReconnect(client: Client): void | Promise<void> {
    this.#attach(client);
  }

  override onDrop(client: Client, code?: number): void | Promise<void> {
    void this.seats.keep(client, code);
  }

  override onLeave(client: Client, code?: number): void | Promise<void> {
    // Colyseus takes this close code for a goodbye, but a relay can send it. A real one comes on an open socket.
    const isRelayed =
      code === CloseCode.CONSENTED && (client as Client & { readyState?: number }).readyState !== WebSocket.OPEN;
    const reservation = isRelayed ? this.seats.keep(client, code) : undefined;
    if (reservation) reservation.catch(() => this.seats.free(client));
    else this.seats.free(client);
  }

  /** Also removes the client's player, even one that has dropped, unless the code is `MAY_TRY_RECONNECT`. */
  override kickClient(sessionId: string, closeCode?: number, reason?: string): void {
    this.seats.expel(sessionId, closeCode, reason);
    super.kickClient(sessionId, closeCode, reason);
  }

  /** Spectators do not count. */
  override hasReachedMaxClients(): boolean {
    return super.hasReachedMaxClients() && (this.closed !== undefined || this.#spectators.isFull);
  }

  override unlock(...byColyseus: unknown[]): Promise<void> {
    if (byColyseus.length > 0 && this.#spectators.isStillFull) return this.#spectators.recount();
    return super.unlock(...(byColyseus as []));
  }

  /** Colyseus closes the seat's present connection, if it has one. */
  override checkReconnectionToken(given: string): string {
    // An error from here would not reach a client through another process, so `hasReservedSeat` tells it.
    const kick = this.seats.tokens.kickOf(given);
    if (kick) return kick.sessionId;
    const token = this.seats.tokens.current(given);
    const client = this.clients.find(({ reconnectionToken }) => reconnectionToken === token);
    if (client) this.seats.replace(client.sessionId);
    return super.checkReconnectionToken(token);
  }

  /** A client that returns without the matchmaker would have to wait for its old connection to time out. */
  override hasReservedSeat(sessionId: string, given?: string): boolean {
    const kick = given && this.seats.tokens.kickOf(given);
    if (kick) throw new ServerError(KICKED, kick.message);
    const token = given && this.seats.tokens.current(given);
    if (token && this.clients.get(sessionId)?.reconnectionToken === token) this.checkReconnectionToken(token);
    return super.hasReservedSeat(sessionId, token);
  }

  override onBeforeShutdown(): void {
    const { finishWithinMs = 0 } = this;
    const isIdle = !this.stopTicks || this.server.players.length === 0;
    if (isIdle || !(finishWithinMs > 0)) return super.onBeforeShutdown();
    setTimeout(() => super.onBeforeShutdown(), Math.min(finishWithinMs, 2 ** 31 - 1)).unref();
  }

  override onDispose(): void | Promise<void> {
    this.stopWorld();
    return this.closed;
  }

  /** Closes the server first, so that its players learn why the room is ending. */
  override disconnect(closeCode?: number): Promise<unknown> {
    const closing = this.server instanceof Server ? hostingPortOf(this.server).closing : null;
    if (closing?.finish && !closing.hasStarted) {
      return Promise.allSettled([closing.finish.done]).then(() => this.disconnect(closeCode));
    }
    this.stopWorld();
    return super.disconnect(closeCode);
  }

  #followPlayers(): void {
    const { server, seats } = this;
    server.on("leave", ({ id }, reason) => {
      if (reason.code === "kicked") seats.tokens.noteKick(seats.sessionIdOf(id) ?? "", reason.message);
      seats.vacate(id, reason.code === "finished");
    });
    if (!(server instanceof Server)) return;
    this.#moves = new Moves(server);
    disposeAfterMatch(this, hostingPortOf(server), () => seats.owesResults);
    server.on("spectate", () => this.#recount());
  }

  #playerOf(id: number | undefined): Player<unknown> | undefined {
    return this.server.players.find((player) => player.id === id);
  }

  /** Asking to watch is no way into a room that has no place for a player. */
  #checkWatcher(sessionId: string, player: Player<unknown>): void {
    const hasAsked = this.#spectators.hasAsked(sessionId);
    if (hasAsked && !player.isSpectator && !this.#spectators.hadPlaceForOneMore) {
      this.seats.linkOf(sessionId)?.expel(FULL);
    } else if (hasAsked || player.isSpectator) this.#recount();
  }

  #recount(): void {
    if (this.closed) return;
    this.#spectators.recount().catch((error: unknown) => console.error("The room's listing was not updated:", error));
  }

  #attach(client: Client, options?: unknown): void {
    const { link, peer } = this.seats.attach(client, { ...this.#arrivals.get(client)!, options });
    const port = this.webRtcPort;
    const wrap = (inner: Link): Link => (port ? new WebRtcLink(inner, port, port.addressesFor(peer)) : inner);
    // A getter, since `onAuth` may run again for a new page.
    const context = {
      get auth(): unknown {
        return client.auth as unknown;
      },
    };
    link.send(writeSignal(ABOUT, JSON.stringify(this.#about(client))));
    if (this.#moves) this.#moves.accept(link, context, wrap);
    else this.server.accept(wrap(link), context);
  }

  #about({ sessionId, auth }: Client): AboutRoom {
    const { roomName: name, roomId, server } = this;
    const { processId, publicAddress } = matchMaker;
    const port = server instanceof Server ? hostingPortOf(server) : null;
    // A load restores the seed. Of a wrapper, nothing is known but the room's name.
    const isSaved = port?.closing.keepsPlayers ?? true;
    const world = isSaved ? `${name} ${port?.settings.seed}` : roomId;
    return {
      world,
      isSaved,
      hasAuth: auth !== undefined,
      reservation: { name, roomId, sessionId, processId, publicAddress },
    };
  }

  private stopWorld(): void {
    const { stopTicks } = this;
    if (!stopTicks) return;
    this.stopTicks = undefined;
    stopTicks();
    // The players of a world that persists outlive their seats.
    for (const { id } of this.server.players) this.seats.vacate(id);
    this.#moves?.abandon();
    this.closed = closeServer(this.server);
    // Colyseus asks for it only in `onDispose`.
    this.closed.catch(() => {});
    this.webRtcPort?.close();
  }
}
