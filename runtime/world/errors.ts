import type { Player } from "./authority.js";
import type { Entity } from "./entity.js";
import { define } from "./identity.js";

const REQUEST_ERROR = Symbol.for("netgen.requestError");

/** An exception in game code, which netgen caught so that the tick could finish. `cause` is what was thrown. */
export class GameError extends Error {
  override readonly name: string = "GameError";

  constructor(
    place: string,
    /** The entity whose code threw, if it was an entity's. */
    readonly entity: Entity | null,
    /** The tick that was running. */
    readonly tick: number,
    cause: unknown,
    /** The player for whom the code was running, as in a request or a `join` listener. It is null on a client. */
    readonly player: Player | null = null,
  ) {
    super(`${place} threw at tick ${tick}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Why a request's promise was rejected. `rejected`: the handler threw a `RequestError`. `failed`: it threw anything
 * else. `refused`: it never ran. After `timeout`, `disconnected` and `lost`, it may have run.
 */
export type RequestErrorCode = "rejected" | "failed" | "refused" | "timeout" | "disconnected" | "lost";

/** Thrown by a request's handler, its message goes to the client. A request's promise rejects with one. */
export class RequestError extends Error {
  override readonly name: string = "RequestError";

  constructor(
    message: string,
    /** Why the request gave no reply. */
    readonly code: RequestErrorCode = "rejected",
  ) {
    super(message);
    define(this, REQUEST_ERROR, true);
  }
}

/** Whether this is the `RequestError` of a second netgen, which `instanceof` does not know. */
export function isForeignRequestError(error: unknown): boolean {
  return error instanceof Error && REQUEST_ERROR in error && !(error instanceof RequestError);
}

export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message : error);
  } catch {
    // An object with no prototype has no text.
    return typeof error;
  }
}
