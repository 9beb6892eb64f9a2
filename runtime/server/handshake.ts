import type { BitReader } from "../wire/bits/bit-reader.js";
import { type Hello, readHello } from "../wire/messages/hello.js";
import { WIRE_VERSION } from "../wire/messages/message-type.js";
import { writeWelcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { RequestError, messageOf } from "../world/errors.js";
import type { Connection } from "./connection.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";

/** Answers a hello: with a new player, with the player that its token names, or with a refusal. */
export function shakeHands(core: ServerCore, connection: Connection, input: BitReader): void {
  const hello = readHello(input);
  const { hash, entities } = core.protocol;
  if (typeof hello === "number") {
    const message = `The client has wire version ${hello} and the server ${WIRE_VERSION}. Give both the same netgen.`;
    connection.drop({ code: "mismatch", message });
  } else if (hello.schemaHash !== hash) {
    const message =
      `The client has schema ${hello.schemaHash} and the server ${hash}. ` +
      "Run `npx netgen codegen`, and rebuild both from the same schema.";
    const classHashes = entities.map((type) => type.hash);
    connection.drop({ code: "mismatch", message }, classHashes);
  } else if (hello.token.length > 0) resume(core, connection, hello);
  else admit(core, connection, parseData(hello.data));
}

function parseData(text: string): unknown {
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch {
    throw new WireError("the data is not JSON");
  }
}

function resume(core: ServerCore, connection: Connection, { token, newestState }: Hello): void {
  const player = core.players.withToken(token);
  if (!player) return connection.drop({ code: "refused", message: "The player has left, so there is none to resume." });
  player.viewer.resume(newestState);
  // Not final, since this hello may be a straggler from an attempt that the client has given up.
  player.connection?.end({ code: "lost", message: "The player has resumed on another connection." });
  player.lost = null;
  welcome(core, connection, player, 0);
}

function admit(core: ServerCore, connection: Connection, data: unknown): void {
  const { settings, players, reporter } = core;
  const startMs = settings.clock.now();
  const isFull = (): boolean => players.all.length >= settings.limits.maxPlayers;
  const refuse = (message: string): void => connection.drop({ code: "refused", message });
  const fail = (error: unknown): void => {
    if (isMeantForClient(error)) return refuse(messageOf(error));
    reporter.report("admit()", null, error);
    refuse("The server could not admit the player.");
  };
  const accept = (verdict: unknown): void => {
    if (!connection.isOpen) return;
    if (verdict === false || verdict === null) return refuse("The server refused the connection.");
    if (isFull()) return connection.exceed("maxPlayers");
    if (!players.joins.allows(core.tick, 1)) return connection.exceed("maxJoinsPerSecond");
    const player = players.add(verdict);
    welcome(core, connection, player, Math.round(settings.clock.now() - startMs));
    if (!player.hasLeft) reporter.events.emit("join", player);
  };
  if (isFull()) return connection.exceed("maxPlayers");
  let verdict: unknown;
  try {
    verdict = settings.admit?.(data, connection.context);
  } catch (error) {
    return fail(error);
  }
  const pending = typeof (verdict as PromiseLike<unknown> | undefined)?.then === "function";
  if (pending) Promise.resolve(verdict).then(accept, fail);
  else accept(verdict);
}

/** What a game throws by hand. A bug, a system call or a database throws a class of its own, or adds a code. */
function isMeantForClient(error: unknown): boolean {
  if (typeof error === "string" || error instanceof RequestError) return true;
  return error instanceof Error && error.constructor === Error && Object.keys(error).length === 0;
}

function welcome(core: ServerCore, connection: Connection, player: ServerPlayer, heldMs: number): void {
  const { tickRate, sendEvery, seed, groups, maxLeadTicks, maxRewindTicks, limits } = core.settings;
  const timing = { tickRate, sendEvery, maxLeadTicks, maxRewindTicks, heldMs };
  const graceMs = Math.min(Math.round(limits.graceMs), 2 ** 31);
  const maxMessageBytes = Math.floor(Math.min(limits.maxMessageBytes, limits.maxBytesPerSecond, 2 ** 31));
  const { id: playerId, token } = player;
  connection.attach(player);
  connection.send(writeWelcome({ ...timing, playerId, token, seed, groups, graceMs, maxMessageBytes }));
  connection.flush();
}
