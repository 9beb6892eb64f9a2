/** Lets spectators into a full room, and leaves them out of what Colyseus counts against `maxClients`. */
import { type AuthContext, ErrorCode, type Room, ServerError, matchMaker } from "@colyseus/core";

/** What Colyseus 0.18 keeps private. It has no hook that sees a reservation. */
interface RoomInternals {
  readonly _reservedSeats: Readonly<Record<string, unknown>>;
  readonly _listing: object;
  readonly _lockedExplicitly: boolean;
  _reserveSeat(sessionId: string, options: unknown, auth: unknown, seconds?: number, ...rest: unknown[]): unknown;
}

/** What the count asks of a room's seats. */
export interface TakenSeats {
  readonly sessionIds: Iterable<string>;
  /** Undefined until the game has had its say about the seat's player. */
  isSpectator(sessionId: string): boolean | undefined;
}

export class SpectatorCount {
  /** The seats that were reserved with `spectate`. */
  private readonly asked: Set<string> = new Set();
  private readonly internals: RoomInternals;
  private isLettingIn: boolean = false;
  private hasHadSpectators: boolean = false;

  constructor(
    private readonly room: Room & { readonly maxSpectators?: number | undefined },
    private readonly seats: TakenSeats,
  ) {
    const internals = (this.internals = room as unknown as RoomInternals);
    const reserve = internals._reserveSeat.bind(room);
    internals._reserveSeat = (sessionId, options, ...rest) => {
      if (!asksToWatch(options) || !room.maxSpectators) return reserve(sessionId, options, ...rest);
      if (this.count().spectators >= room.maxSpectators) return Promise.resolve(false);
      this.asked.add(sessionId);
      this.listPlayersOnly();
      // Colyseus looks for room before its first `await`.
      this.isLettingIn = true;
      const reserved = reserve(sessionId, options, ...rest);
      this.isLettingIn = false;
      return reserved;
    };
  }

  /** Call it if Colyseus, which counts everybody, finds the room full. */
  get isFull(): boolean {
    return !this.isLettingIn && (!this.hasHadSpectators || this.count().players >= this.room.maxClients);
  }

  /** Colyseus unlocks a full room whenever anybody leaves. */
  get isStillFull(): boolean {
    return this.hasHadSpectators && this.isFull;
  }

  /** Whether the player who was counted last would have got in by an ordinary request. */
  get hadPlaceForOneMore(): boolean {
    return !this.internals._lockedExplicitly && this.count().players <= this.room.maxClients;
  }

  hasAsked(sessionId: string): boolean {
    return this.asked.has(sessionId);
  }

  /** Locks or unlocks the room, and updates its listing. */
  recount(): Promise<void> {
    this.listPlayersOnly();
    return this.room.setMatchmaking({ maxClients: this.room.maxClients });
  }

  private count(): { players: number; spectators: number } {
    const { asked, seats } = this;
    const present = new Set([...seats.sessionIds, ...Object.getOwnPropertyNames(this.internals._reservedSeats)]);
    for (const id of asked) if (!present.has(id)) asked.delete(id);
    const spectators = [...present].filter((id) => seats.isSpectator(id) ?? asked.has(id)).length;
    return { players: present.size - spectators, spectators };
  }

  /** A lobby shows `clients` beside `maxClients`. */
  private listPlayersOnly(): void {
    if (this.hasHadSpectators) return;
    this.hasHadSpectators = true;
    const get = (): number => this.count().players;
    Object.defineProperty(this.internals._listing, "clients", { enumerable: true, get, set: () => {} });
  }
}

export function asksToWatch(options: unknown): boolean {
  return (options as { spectate?: unknown } | null | undefined)?.spectate === true;
}

/** `joinById` for a spectator of a locked room. It gives null where Colyseus's own `joinById` should answer. */
export async function joinToWatch(roomId: string, options: unknown, context: AuthContext): Promise<object | null> {
  const listing = await matchMaker.getRoomById(roomId);
  if (!listing?.locked || !(await matchMaker.remoteRoomCall(roomId, "maxSpectators" as never))) return null;
  const type = matchMaker.getRoomClass(listing.name) as unknown as typeof Room;
  const auth = (await type.onAuth(context.token!, options, context)) as unknown;
  if (!auth) throw new ServerError(ErrorCode.AUTH_FAILED, "onAuth failed");
  try {
    return await matchMaker.reserveSeatFor(listing, options as object, auth === true ? undefined : auth);
  } catch (error) {
    throw new ServerError(ErrorCode.MATCHMAKE_UNHANDLED, (error as Error).message);
  }
}

/**
 * Reserves a spectator's seat for `transfer`, also in a room that is full or locked. `matchMaker.joinById` would refuse
 * such a room.
 */
export async function reserveToWatch(roomId: string): ReturnType<typeof matchMaker.reserveSeatFor> {
  const listing = await matchMaker.getRoomById(roomId);
  const code = ErrorCode.MATCHMAKE_INVALID_ROOM_ID;
  if (!listing) throw new ServerError(code, `room "${roomId}" not found`);
  if (!(await matchMaker.remoteRoomCall(roomId, "maxSpectators" as never))) {
    throw new ServerError(code, `room "${roomId}" is locked to spectators, since it has no maxSpectators`);
  }
  return matchMaker.reserveSeatFor(listing, { spectate: true });
}
