/** Stands between Colyseus and a room's hooks, whose errors Colyseus would send to the client word for word. */
import { ErrorCode, Room, ServerError, matchMaker } from "@colyseus/core";
import type { AuthContext, Client } from "@colyseus/core";
import { refusalFor } from "../server/sessions/refusals.js";
import type { GameRunner } from "../world/reporter.js";
import type { Peer } from "./addresses.js";
import { readWish } from "./colyseus-placement.js";
import { asksToWatch, joinToWatch } from "./colyseus-spectators.js";
import { type HeaderReader, isCredential, isTrustedPage, readOrigins } from "./origins.js";

type Reporter = Pick<GameRunner, "report">;

/** What the guards ask of a room. */
export interface GuardedRoom extends Reporter {
  trustedOrigins(): readonly string[] | undefined;
  /** Learns of the request that opens a connection, before any hook. */
  locate(client: Client, context: AuthContext, peer: Peer, token: string | undefined): void;
  /** The reconnection token that Colyseus knows in place of the client's. */
  currentToken(token: string): string;
}

type Hook = (...args: never[]) => unknown;

/** Stands for no result of `onAuth`. Colyseus would refuse `undefined`, and would pass `true` on to `admit`. */
const NO_AUTH = Object.freeze({});

/** Takes the errors of a room that has no server yet. */
export const CONSOLE: Reporter = { report: (place, _replica, error) => console.error(`${place} threw:`, error) };

type RoomClass = Pick<typeof Room, "onAuth"> & { readonly trustedOrigins?: readonly string[] | undefined };

/** By each guarded static `onAuth`, the game's own. */
const unguarded: WeakMap<object, RoomClass["onAuth"]> = new WeakMap();

/**
 * Colyseus runs a static `onAuth` before there is a room, and tells nobody of a class that is defined. So each request
 * for a seat first guards the subclasses of `base` that are new. It also reads what netgen adds to the request.
 */
export function guardStaticHooks(base: abstract new () => Room): void {
  const { controller } = matchMaker;
  const invoke = controller.invokeMethod.bind(controller);
  controller.invokeMethod = async (...request) => {
    for (const { klass } of Object.values(matchMaker.getAllHandlers())) {
      if (klass.prototype instanceof base) guardStaticAuth(klass as unknown as RoomClass);
    }
    const [method, name, options, context] = request;
    await readWish(options);
    const isWatcher = method === "joinById" && asksToWatch(options) && controller.exposedMethods.includes(method);
    return (isWatcher && (await joinToWatch(name, options, context!))) || ((await invoke(...request)) as unknown);
  };
}

function guardStaticAuth(type: RoomClass): void {
  const isGuarded = Object.hasOwn(type, "onAuth") && unguarded.has(type.onAuth);
  if (isGuarded || type.onAuth === Room.onAuth) return;
  const onAuth = unguarded.get(type.onAuth) ?? type.onAuth;
  type.onAuth = guarded("onAuth", CONSOLE, (token: string, options: unknown, context: AuthContext) => {
    const listed = readOrigins(type.trustedOrigins ?? [], "trustedOrigins");
    return onAuth.call(type, token, options, allowedContext(context, listed));
  });
  unguarded.set(type.onAuth, onAuth);
}

/** What `onAuth` could tell two people apart by, beside the options of their request. */
export function credentialsOf({ token, headers }: AuthContext): string {
  return JSON.stringify([token, headers.get("cookie"), headers.get("authorization")]);
}

/** Runs the room's `onAuth` again, as Colyseus does for a new seat. It rejects with words that a client may see. */
export async function authenticate(room: Room, client: Client, options: unknown, context: AuthContext): Promise<void> {
  const type = room.constructor as unknown as RoomClass;
  const isStatic = type.onAuth !== Room.onAuth;
  guardStaticAuth(type);
  const accepted = (result: unknown): unknown => result || Promise.reject(new Error("onAuth failed"));
  let auth = isStatic ? await accepted(await type.onAuth(context.token!, options, context)) : true;
  if (auth === true) auth = await accepted(await room.onAuth(client, options, context));
  client.auth = auth === NO_AUTH ? undefined : auth;
}

/** Call it from the room's constructor. */
export function guardHooks(room: Room, host: GuardedRoom): void {
  // Colyseus shows a reconnection's request to no hook.
  const inner = room as unknown as {
    _onJoin(client: Client, context: AuthContext, options?: { reconnectionToken?: string | undefined }): unknown;
  };
  const join = inner._onJoin.bind(room);
  inner._onJoin = (client, context, options) => {
    const token = options?.reconnectionToken || undefined;
    host.locate(client, context, { address: context.ip, header: headersOf(context) }, token);
    return join(client, context, token ? { ...options, reconnectionToken: host.currentToken(token) } : options);
  };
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
    if (!onAuth) return (client.auth as unknown) ?? NO_AUTH;
    return onAuth(client, options, allowedContext(context, listed)) as unknown;
  });
  room.onJoin = guarded("onJoin", host, (client: Client, options: unknown) => {
    if (client.auth === NO_AUTH) client.auth = undefined;
    return onJoin(client, options, client.auth) as unknown;
  });
  room.onReconnect = guarded("onReconnect", host, room.onReconnect!.bind(room));
}

function guarded<H extends Hook>(name: string, host: Reporter, hook: H) {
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

function headersOf({ headers }: AuthContext): HeaderReader {
  return (name) => headers.get(name) ?? undefined;
}

/** A foreign page's credentials are left out. Its token stays, since the page itself has sent it. */
function allowedContext(context: AuthContext, listed: ReadonlySet<string>): AuthContext {
  if (isTrustedPage(headersOf(context), listed)) return context;
  const { token, ip, headers } = context;
  const kept = new Headers();
  headers.forEach((value, name) => isCredential(name) || kept.append(name, value));
  return { ...(token !== undefined && { token }), ip, headers: kept };
}
