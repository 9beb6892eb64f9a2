/** The hooks that take a client. Each also takes null, for a page that has no client yet. */
import type { Client } from "../client/client.js";
import type { ClientStatus } from "../client/types.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { HumanController } from "../world/controllers.js";
import type { Entity, EntityClass, Singleton } from "../world/entity.js";
import type { Snapshot } from "./snapshot-type.js";
import { type Source, useSource } from "./source.js";

/** What `useStatus` gives. */
export interface StatusValue {
  readonly status: ClientStatus;
  /** Why the client is reconnecting or closed. Otherwise null. */
  readonly reason: DisconnectReason | null;
}

/** The options of `useWorld`. */
export interface WorldHookOptions {
  /** Reads in every animation frame too. Views, stats and unmarked members need it, since no change announces them. */
  readonly everyFrame?: boolean;
}

const NO_ENTITIES: readonly never[] = Object.freeze([]);
const IDLE: StatusValue = Object.freeze({ status: "idle", reason: null });

/** The entities of a class. It renders again when one comes or goes, and not when their fields change. */
export function useEntities<E extends Entity>(client: Client | null | undefined, type: EntityClass<E>): readonly E[] {
  const make = (): Source | null => {
    if (!client) return null;
    const read = (): readonly E[] => client.entities(type);
    return { client, read, version: read };
  };
  return useSource(make, [client, type], NO_ENTITIES, true) as readonly E[];
}

/** The one entity of a singleton class, or null while there is none. Read its fields with `useField`. */
export function useSingleton<E extends Singleton>(client: Client | null | undefined, type: EntityClass<E>): E | null {
  return useSource(() => client && { client, read: () => client.singleton(type) }, [client, type], null, true) as E;
}

/** This player's first controller of a class, or null. `useField(controller, "pawn")` follows its pawn. */
export function useController<C extends HumanController<unknown>>(
  client: Client | null | undefined,
  type: EntityClass<C>,
): C | null {
  return useSource(() => client && { client, read: () => client.controller(type) }, [client, type], null, true) as C;
}

/** Where the connection stands. Without a client it is `"idle"`. */
export function useStatus(client: Client | null | undefined): StatusValue {
  const read = (): StatusValue => ({ status: client!.status, reason: client!.disconnectReason });
  return useSource(() => client && { client, read }, [client], IDLE, true) as StatusValue;
}

/**
 * Anything that `read` works out from a client, such as a sorted scoreboard. It runs after each change in the world, and
 * the component renders again only if the result has other contents. Without a client the result is undefined.
 */
export function useWorld<C extends Client | null | undefined, T>(
  client: C,
  read: (client: NonNullable<C>) => T,
  options: WorldHookOptions = {},
): Snapshot<T> | (C extends null | undefined ? undefined : never) {
  const { everyFrame = false } = options;
  const make = (): Source | null => (client ? { client, read: () => read(client), everyFrame } : null);
  return useSource(make, [client, read, everyFrame], undefined) as Snapshot<T>;
}
