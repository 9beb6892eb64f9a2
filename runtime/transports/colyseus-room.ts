import { CloseCode, Deferred, Room } from "@colyseus/core";
import type { Client } from "@colyseus/core";
import { WebSocket } from "ws";
import { Server } from "../server/server.js";
import { hostingPortOf } from "../server/tools.js";
import type { Peer } from "./addresses.js";
import { PART, WHOLE } from "./colyseus-frames.js";
import { CONSOLE, guardHooks, guardStaticHooks } from "./colyseus-hooks.js";
import { ColyseusLink } from "./colyseus-link.js";
import { closeServer, driveTicks } from "./hosted-server.js";
import type { HostedServer } from "./hosted-server.js";
import { startOrUndo } from "./starting.js";
import { WebRtcLink } from "./webrtc-link.js";
import { type WebRtcOptions, type WebRtcPort, openWebRtcPort } from "./webrtc-port.js";

/** A Colyseus session. It outlives each of its links for as long as its player is in the game. */
interface Seat {
  link: ColyseusLink;
  /** Where the client was when it took the seat, if the room has been told. */
  readonly peer: Peer | undefined;
  /** Set from the welcome until the player leaves. */
  playerId: number | undefined;
  /** Set while the seat is kept for a client that has dropped. */
  reservation: Deferred<Client> | undefined;
}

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
  }

  /** The room's server, once `onCreate` has finished. */
  declare server: S;
  /** Set this to offer browsers datagrams. All rooms of a process can name one `port`. It needs node-datachannel. */
  declare webrtc?: (WebRtcOptions & { readonly port: number }) | undefined;
  /** The origins, beside the server's own host, of the pages whose cookies and other credentials `onAuth` sees. */
  declare trustedOrigins?: readonly string[] | undefined;
  private webRtcPort: WebRtcPort | undefined;
  private readonly seats = new Map<string, Seat>();
  private readonly peers = new WeakMap<Client, Peer>();
  private stopTicks: (() => void) | undefined;
  private closed: Promise<void> | undefined;

  constructor() {
    super();
    guardHooks(this, {
      trustedOrigins: () => this.trustedOrigins ?? (this.constructor as typeof NetgenRoom).trustedOrigins,
      locate: (client, peer) => this.peers.set(client, peer),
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
    this.server.on("leave", (player) => this.vacate(player.id));
    for (const type of [WHOLE, PART]) {
      this.onMessageBytes(type, (client: Client, bytes: Uint8Array) =>
        this.seats.get(client.sessionId)?.link.receive(bytes, type === WHOLE),
      );
    }
  }

  override onJoin(client: Client, _options?: unknown, _auth?: unknown): void | Promise<void> {
    this.attach(client);
  }

  override onReconnect(client: Client): void | Promise<void> {
    this.attach(client);
  }

  override onDrop(client: Client, code?: number): void | Promise<void> {
    void this.keepSeat(client, code);
  }

  override onLeave(client: Client, code?: number): void | Promise<void> {
    // Colyseus takes this close code for a goodbye, but a relay can send it. A real one comes on an open socket.
    const isRelayed =
      code === CloseCode.CONSENTED && (client as Client & { readyState?: number }).readyState !== WebSocket.OPEN;
    const reservation = isRelayed ? this.keepSeat(client, code) : undefined;
    if (reservation) reservation.catch(() => this.freeSeat(client));
    else this.freeSeat(client);
  }

  /** Also removes the client's player, unless the code is `MAY_TRY_RECONNECT`. */
  override kickClient(sessionId: string, closeCode?: number, reason?: string): void {
    this.expel(this.seats.get(sessionId)?.link, closeCode, reason);
    super.kickClient(sessionId, closeCode, reason);
  }

  override onDispose(): void | Promise<void> {
    this.stopWorld();
    return this.closed;
  }

  /** Closes the server first, so that its players learn why the room is ending. */
  override disconnect(closeCode?: number): Promise<unknown> {
    this.stopWorld();
    return super.disconnect(closeCode);
  }

  private keepSeat(client: Client, code: number | undefined): Deferred<Client> | undefined {
    const seat = this.seats.get(client.sessionId);
    seat?.link.end({ code: "lost", message: `The room's connection closed with code ${code}.` });
    if (seat?.playerId === undefined) return undefined;
    const reservation = this.allowReconnection(client, "manual");
    // After `onDrop`, Colyseus follows a rejection with `onLeave`. Where it cannot keep the seat, it returns a plain
    // rejected promise.
    reservation.catch(() => {});
    return reservation instanceof Deferred ? (seat.reservation = reservation) : undefined;
  }

  private freeSeat(client: Client): void {
    const seat = this.seats.get(client.sessionId);
    this.seats.delete(client.sessionId);
    seat?.link.dismiss({ code: "closed", message: "The client left the room." });
    this.kickPlayer(seat?.playerId, "The seat in the room was given up.");
  }

  /** The game is closing a client's connection. The client heeds no close code, so it needs a message. */
  private expel(link: ColyseusLink | undefined, closeCode: number | undefined, reason: string | undefined): void {
    if (closeCode !== CloseCode.MAY_TRY_RECONNECT)
      link?.dismiss({ code: "kicked", message: reason || "Kicked by the server." });
  }

  private attach(client: Client): void {
    const link = new ColyseusLink(client, {
      maxMessageBytes: this.server.limits.maxMessageBytes,
      welcomed: (playerId) => this.occupy(seat, playerId),
      disconnect: () => this.kickClient(client.sessionId, CloseCode.MAY_TRY_RECONNECT),
    });
    const leave = client.leave.bind(client);
    client.leave = (code, reason) => {
      this.expel(link, code, reason);
      leave(code, reason);
    };
    const { playerId, peer = this.peers.get(client) } = this.seats.get(client.sessionId) ?? {};
    const seat: Seat = { link, peer, playerId, reservation: undefined };
    const port = this.webRtcPort;
    this.seats.set(client.sessionId, seat);
    this.server.accept(port ? new WebRtcLink(link, port, port.addressesFor(peer)) : link, { auth: client.auth });
  }

  /** Keeps to one player a seat and one seat a player, so that `maxClients` limits the players too. */
  private occupy(seat: Seat, playerId: number): void {
    const previous = seat.playerId;
    if (previous === playerId) return;
    this.vacate(playerId);
    seat.playerId = playerId;
    // Deferred, since the server is in the middle of a handshake.
    queueMicrotask(() => this.kickPlayer(previous, "The client joined again as a new player."));
  }

  private vacate(playerId: number): void {
    for (const seat of this.seats.values()) {
      if (seat.playerId !== playerId) continue;
      seat.playerId = undefined;
      seat.reservation?.reject(new Error("The player has left the game."));
    }
  }

  private kickPlayer(playerId: number | undefined, reason: string): void {
    this.server.players.find((player) => player.id === playerId)?.kick(reason);
  }

  private stopWorld(): void {
    const { stopTicks } = this;
    if (!stopTicks) return;
    this.stopTicks = undefined;
    stopTicks();
    // The players of a world that persists outlive their seats.
    for (const { id } of this.server.players) this.vacate(id);
    this.closed = closeServer(this.server);
    // Colyseus asks for it only in `onDispose`.
    this.closed.catch(() => {});
    this.webRtcPort?.close();
  }
}
