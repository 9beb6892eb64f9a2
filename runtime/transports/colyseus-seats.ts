import { CloseCode, Deferred } from "@colyseus/core";
import type { AuthContext, Client, Room } from "@colyseus/core";
import { REPLACED } from "../server/sessions/session.js";
import type { Player } from "../world/authority.js";
import type { Peer } from "./addresses.js";
import { authenticate, credentialsOf } from "./colyseus-hooks.js";
import { ColyseusLink } from "./colyseus-link.js";
import type { TakenSeats } from "./colyseus-spectators.js";
import { SeatTokens } from "./colyseus-tokens.js";

/** A Colyseus session. It outlives each of its links for as long as its player is in the game. */
interface Seat {
  link: ColyseusLink;
  /** Where the client was when it took the seat, if the room has been told. */
  readonly peer: Peer | undefined;
  /** What the client joined with. */
  readonly options: unknown;
  /** Those from which `client.auth` came. */
  credentials: string;
  /** Set from the welcome until the player leaves. */
  playerId: number | undefined;
  /** Whether the player has been sent the world, so that the "join" listeners are over. */
  hasEntered: boolean;
  /** The match has finished while the client was away. It keeps the seat for one more connection, to learn of that. */
  awaitsResult: boolean;
  /** Set while the room itself is closing the connection. */
  isClosing: boolean;
  /** Set while the seat is kept for a client that has dropped. */
  reservation: Deferred<Client> | undefined;
}

/** What the seats ask of their room. */
export interface SeatsHost {
  readonly room: Room;
  maxMessageBytes(): number;
  playerOf(id: number | undefined): Player<unknown> | undefined;
  kick(playerId: number, message: string): void;
  entered(sessionId: string, player: Player<unknown>): void;
}

/** What a room knows of a new connection. */
export interface Arrival {
  readonly options?: unknown;
  readonly peer: Peer | undefined;
  readonly context: AuthContext;
  /** What it has reconnected with. */
  readonly token: string | undefined;
}

/** Keeps to one player a seat and one seat a player, so that `maxClients` limits the players too. */
export class Seats implements TakenSeats {
  readonly tokens: SeatTokens = new SeatTokens();
  private readonly bySessionId: Map<string, Seat> = new Map();

  constructor(private readonly host: SeatsHost) {}

  get sessionIds(): Iterable<string> {
    return this.bySessionId.keys();
  }

  /** Whether a client that is away has yet to learn that the match has finished. */
  get owesResults(): boolean {
    return [...this.bySessionId.values()].some(({ awaitsResult }) => awaitsResult);
  }

  isSpectator(sessionId: string): boolean | undefined {
    const seat = this.bySessionId.get(sessionId);
    const player = this.host.playerOf(seat?.playerId);
    return player?.isSpectator || (seat?.hasEntered ? player?.isSpectator : undefined);
  }

  sessionIdOf(playerId: number): string | undefined {
    for (const [sessionId, seat] of this.bySessionId) if (seat.playerId === playerId) return sessionId;
    return undefined;
  }

  linkOf(sessionId: string): ColyseusLink | undefined {
    return this.bySessionId.get(sessionId)?.link;
  }

  /** Gives a new connection its seat, or the one that it had before. */
  attach(client: Client, { options, peer, context, token }: Arrival): Pick<Seat, "link" | "peer"> {
    const { room } = this.host;
    const { sessionId } = client;
    const credentials = credentialsOf(context);
    this.tokens.add(client, token);
    const link = new ColyseusLink(client, {
      maxMessageBytes: this.host.maxMessageBytes(),
      greeted: () => this.tokens.confirm(sessionId),
      // Colyseus asks nobody about a client that reconnects, but a new page may be another person's.
      checkNewPage: () => {
        if (credentials === seat.credentials) return null;
        return authenticate(room, client, seat.options, context).then(() => void (seat.credentials = credentials));
      },
      welcomed: (playerId) => this.occupy(seat, playerId),
      entered: () => this.enter(sessionId, seat),
      disconnect: () => seat.isClosing || room.kickClient(sessionId, CloseCode.MAY_TRY_RECONNECT),
    });
    const leave = client.leave.bind(client);
    client.leave = (code, reason) => {
      // Colyseus calls this too, after it has ended the link for a reason of its own.
      if (link.isOpen) this.expel(sessionId, code, reason);
      leave(code, reason);
    };
    const first = { peer, options, credentials, playerId: undefined, hasEntered: false, awaitsResult: false };
    const seat: Seat = { ...first, ...this.bySessionId.get(sessionId), link, isClosing: false, reservation: undefined };
    this.bySessionId.set(sessionId, seat);
    if (seat.awaitsResult) seat.playerId = undefined;
    return seat;
  }

  /** The game is closing a client's connection. The client heeds no close code, so it needs a message. */
  expel(sessionId: string, closeCode: number | undefined, reason: string | undefined): void {
    const seat = this.bySessionId.get(sessionId);
    if (!seat || closeCode === CloseCode.MAY_TRY_RECONNECT) return;
    const message = reason || "Kicked by the server.";
    seat.isClosing = true;
    if (seat.playerId !== undefined) this.host.kick(seat.playerId, message);
    seat.link.dismiss({ code: "kicked", message });
  }

  /** Another page has brought the seat's token. A client that only reconnects has stopped listening to this link. */
  replace(sessionId: string): void {
    this.linkOf(sessionId)?.dismiss(REPLACED, { code: "lost", message: REPLACED.message });
  }

  keep(client: Client, code: number | undefined): Deferred<Client> | undefined {
    const seat = this.bySessionId.get(client.sessionId);
    seat?.link.end({ code: "lost", message: `The room's connection closed with code ${code}.` });
    if (seat?.playerId === undefined) return undefined;
    // Colyseus keeps no seat for a client that has not confirmed its connection, even if that was a reconnection.
    delete (client as { _enqueuedMessages?: unknown })._enqueuedMessages;
    const reservation = this.host.room.allowReconnection(client, "manual");
    // After `onDrop`, Colyseus follows a rejection with `onLeave`. Where it cannot keep the seat, it returns a plain
    // rejected promise.
    reservation.catch(() => {});
    return reservation instanceof Deferred ? (seat.reservation = reservation) : undefined;
  }

  free(client: Client): void {
    const seat = this.bySessionId.get(client.sessionId);
    this.bySessionId.delete(client.sessionId);
    this.tokens.remove(client.sessionId);
    seat?.link.dismiss({ code: "closed", message: "The client left the room." });
    if (seat?.playerId !== undefined) this.host.kick(seat.playerId, "The seat in the room was given up.");
  }

  /** The player has left. */
  vacate(playerId: number, hasFinished: boolean = false): void {
    const seat = this.bySessionId.get(this.sessionIdOf(playerId) ?? "");
    if (!seat) return;
    seat.awaitsResult = hasFinished && seat.reservation !== undefined;
    if (seat.awaitsResult) return;
    seat.playerId = undefined;
    seat.reservation?.reject(new Error("The player has left the game."));
  }

  private occupy(seat: Seat, playerId: number): void {
    const previous = seat.playerId;
    if (previous === playerId) return;
    this.vacate(playerId);
    seat.playerId = playerId;
    seat.hasEntered = false;
    // Deferred, since the server is in the middle of a handshake.
    if (previous !== undefined)
      queueMicrotask(() => this.host.kick(previous, "The client joined again as a new player."));
  }

  private enter(sessionId: string, seat: Seat): void {
    if (seat.hasEntered) return;
    seat.hasEntered = true;
    // Deferred, since the server is in the middle of a tick.
    queueMicrotask(() => {
      const player = this.host.playerOf(seat.playerId);
      if (player) this.host.entered(sessionId, player);
    });
  }
}
