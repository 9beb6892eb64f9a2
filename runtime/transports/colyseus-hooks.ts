/** Stands between Colyseus and a room's hooks, whose errors Colyseus would send to the client word for word. */
import { ErrorCode, Room, ServerError } from "@colyseus/core";
import type { AuthContext, Client } from "@colyseus/core";
import { refusalFor } from "../server/sessions/refusals.js";
import type { GameRunner } from "../world/reporter.js";
import type { Peer } from "./addresses.js";
import { isCredential, isTrustedPage, readOrigins } from "./origins.js";

/** What the guards ask of a room. */
export interface GuardedRoom extends Pick<GameRunner, "report"> {
  trustedOrigins(): readonly string[] | undefined;
  /** Learns where a client is. Colyseus tells that only to `onAuth`. */
  locate(client: Client, peer: Peer): void;
}

type Hook = (...args: never[]) => unknown;

/** Stands for no result of `onAuth`. Colyseus would refuse `undefined`, and would pass `true` on to `admit`. */
const NO_AUTH = Object.freeze({});

/** Call it from the room's constructor. */
export function guardHooks(room: Room, host: GuardedRoom): void {
  const onCreate = room.onCreate!.bind(room);
  room.onCreate = guarded("onCreate", host, (options: never) => {
    // Not earlier, since a subclass's fields are set after this constructor.
    guardClientHooks(room, host);
    return onCreate(options);
  });
}

function guardClientHooks(room: Room, host: GuardedRoom): void {
  const listed = readOrigins(host.trustedOrigins() ?? [], "trustedOrigins");
  const onAuth = room.onAuth === Room.prototype.onAuth ? null : room.onAuth.bind(room);
  const onJoin = room.onJoin!.bind(room);
  room.onAuth = guarded("onAuth", host, (client: Client, options: unknown, context: AuthContext) => {
    const header = (name: string): string | undefined => context.headers.get(name) ?? undefined;
    host.locate(client, { address: context.ip, header });
    if (!onAuth) return (client.auth as unknown) ?? NO_AUTH;
    return onAuth(client, options, isTrustedPage(header, listed) ? context : withoutCredentials(context)) as unknown;
  });
  room.onJoin = guarded("onJoin", host, (client: Client, options: unknown) => {
    if (client.auth === NO_AUTH) client.auth = undefined;
    return onJoin(client, options, client.auth) as unknown;
  });
  room.onReconnect = guarded("onReconnect", host, room.onReconnect!.bind(room));
}

function guarded<H extends Hook>(name: string, host: GuardedRoom, hook: H) {
  return async (...args: Parameters<H>): Promise<Awaited<ReturnType<H>>> => {
    try {
      return (await hook(...args)) as Awaited<ReturnType<H>>;
    } catch (error) {
      const usual = name === "onAuth" ? ErrorCode.AUTH_FAILED : ErrorCode.APPLICATION_ERROR;
      const { message } = refusalFor(`The room's ${name}()`, error, host);
      throw new ServerError(error instanceof ServerError ? error.code : usual, message);
    }
  };
}

/** The token stays, since the page itself has sent it. */
function withoutCredentials({ token, ip, headers }: AuthContext): AuthContext {
  const kept = new Headers();
  headers.forEach((value, name) => isCredential(name) || kept.append(name, value));
  return { ...(token !== undefined && { token }), ip, headers: kept };
}
