/** The client's half of the Colyseus transport. It imports only the SDK's types, so the game brings the SDK. */
import type { Client, Room, SeatReservation } from "@colyseus/sdk";
import { type Route, followMoves } from "../moves/follow-moves.js";
import type { Caller, Connector, Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import { messageOf } from "../world/errors.js";
import type { AboutRoom } from "./colyseus-frames.js";
import { JoinCall } from "./colyseus-join.js";
import { KICKED, NO_SUCH_ROOM, NO_SUCH_SEAT, UNHANDLED, codeOf, reasonOf } from "./colyseus-reasons.js";
import { RoomLink } from "./colyseus-room-link.js";

/** Private to netgen: what the connector uses of the SDK's `Client`. */
type Sdk = { reconnect(reconnectionToken: string): Promise<Room> } & Partial<
  Pick<Client, "consumeSeatReservation" | "settings">
> & { readonly http?: object };

/** A client's `Caller.place`. */
interface Place {
  /** Colyseus's reconnection token. */
  readonly seat: string;
  readonly about: AboutRoom | undefined;
  readonly schemaHash: string;
  /** That of the `join` which has led here, also through transfers. A new page gets the seat only with the same. */
  readonly login: number | undefined;
  /** During a transfer, the seat in the other room. Colyseus keeps that only if the room has taken the player. */
  readonly nextSeat?: string;
}

const callers: WeakMap<Sdk, readonly Caller[]> = new WeakMap();

const SHUTTING_DOWN = 503;
const EXPIRED: DisconnectReason = { code: "refused", subcode: "expired", message: "The seat in the room is gone." };

/**
 * Makes the target for `client.connect` that plays in a Colyseus room. `join` takes a seat, as in
 * `() => sdk.joinOrCreate("arena")`. After a dropped connection, and with a `storage` after a reload, the client returns
 * to its seat through `sdk`. It also follows a `transfer`. Each client needs a connector of its own.
 */
export function colyseusConnector(sdk: Sdk, join: () => Promise<Room>): Connector {
  const { hostname, port, pathname } = sdk.settings ?? {};
  const route: Route<SeatReservation, Link> = {
    home: (signal, caller) => takeSeat(sdk, join, signal, caller),
    open: (reservation) => sdk.consumeSeatReservation!(reservation).then((room) => new RoomLink(room), failedLink),
    mayArrive: (_reservation, link, caller) =>
      caller.moveTo(JSON.stringify({ ...placeOf(caller)!, nextSeat: (link as RoomLink).seat } satisfies Place)),
    arrived: (_reservation, link, caller) => remember(link as RoomLink, caller, placeOf(caller)?.login),
  };
  return followMoves(route, hostname && `colyseus:${hostname}:${port}${pathname}`);
}

async function takeSeat(sdk: Sdk, join: () => Promise<Room>, signal: AbortSignal, caller: Caller): Promise<Link> {
  const { isResuming } = caller;
  if (!isResuming) leaveOthersAlone(sdk, caller);
  const [place, placeText] = [placeOf(caller), caller.place];
  const call = new JoinCall(sdk.http, caller, join);
  // On a shared browser, a new page may be another person's.
  const isOwn = isResuming || place?.login === undefined || (await call.hasLogin(place.login));
  // The page before this one was reloaded in the middle of a transfer.
  const next = !isResuming && isOwn && place?.nextSeat && (await sdk.reconnect(place.nextSeat).catch(() => null));
  if (next) {
    const link = new RoomLink(next);
    caller.forgetToken();
    remember(link, caller, place.login);
    return link;
  }
  const isSaved = place?.about?.isSaved;
  try {
    if (place && isOwn && (place.schemaHash === caller.build.schemaHash || caller.build.hasBridge)) {
      const link = new RoomLink(await returnTo(place, sdk));
      // Even if the client has given this attempt up, since Colyseus has replaced the token.
      if (caller.place === placeText) remember(link, caller, place.login, place.about);
      return link;
    }
  } catch (error) {
    const code = codeOf(error);
    if (code === KICKED && isResuming) return endedLink({ code: "kicked", message: messageOf(error) });
    // A room that does not answer may only be slow. A new page cannot wait for it.
    const isGone =
      code === NO_SUCH_ROOM || code === NO_SUCH_SEAT || code === KICKED || (code === UNHANDLED && !isResuming);
    if (!isGone) throw error;
    if (isResuming && !isSaved && reasonOf(error).subcode === "missing") return endedLink(EXPIRED);
  }
  signal.throwIfAborted();
  let link: RoomLink;
  try {
    link = new RoomLink(await call.finish());
  } catch (error) {
    if (!isResuming) return failedLink(error);
    // A saved world's next room may not be there yet.
    if (isSaved || reasonOf(error).code === "lost") throw error;
    return endedLink(EXPIRED);
  }
  // The new seat may be in the same room, or in one that has loaded the same save.
  const isSameWorld = !!place?.about && (await link.ask())?.world === place.about.world;
  if (signal.aborted) return link;
  if (isResuming && !isSameWorld) {
    link.close();
    return endedLink(EXPIRED);
  }
  if (!isSameWorld) caller.forgetToken();
  remember(link, caller, call.login, isSameWorld ? place.about : undefined, true);
  return link;
}

/** A lobby and a match have one address, and the second client would find the seat that the first is sitting in. */
function leaveOthersAlone(sdk: Sdk, caller: Caller): void {
  const others = (callers.get(sdk) ?? []).filter((other) => other !== caller && other.isOpen);
  callers.set(sdk, [...others, caller]);
  for (const other of others) caller.yieldStorageTo(other);
}

async function returnTo({ seat, about }: Place, sdk: Sdk): Promise<Room> {
  try {
    return await sdk.reconnect(seat);
  } catch (error) {
    // A process that is shutting down answers no matchmaking request, but may still let its matches finish.
    if (codeOf(error) !== SHUTTING_DOWN || !about) throw error;
    return sdk.consumeSeatReservation!({
      ...(about.reservation as SeatReservation),
      reconnectionToken: seat.split(":")[1]!,
    });
  }
}

function placeOf({ place }: Caller): Place | null {
  try {
    const parsed = JSON.parse(place) as Place;
    return /.:./.test(parsed.seat) ? parsed : null;
  } catch {
    return null;
  }
}

/** The options of a new join say who the person is only if the room has asked that. */
function remember(
  link: RoomLink,
  caller: Caller,
  given: number | undefined,
  known?: AboutRoom,
  isNew: boolean = false,
): void {
  const write = (about: AboutRoom | undefined): string => {
    const login = isNew && about && !about.hasAuth ? undefined : given;
    return JSON.stringify({ seat: link.seat, about, login, schemaHash: caller.build.schemaHash } satisfies Place);
  };
  const first = write(known);
  caller.moveTo(first);
  void link.about.then((about) => about && caller.place === first && caller.moveTo(write(about)));
}

function failedLink(error: unknown): Link {
  return endedLink(reasonOf(error));
}

/** A connector that throws can only say `lost`. */
function endedLink(reason: DisconnectReason): Link {
  return { datagramBytes: 0, bufferedBytes: 0, listen: (receiver) => receiver.closed(reason), send() {}, close() {} };
}
