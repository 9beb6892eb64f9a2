import type { Entity, EntityHandle } from "./entity.js";

export const BINDING: unique symbol = Symbol("netgen.binding");

/** Where a syncable sits. */
export interface SyncableBinding {
  readonly replica: EntityHandle;
  /** Among the syncables of the entity's type. */
  readonly index: number;
}

/** The base of a field that replicates itself, through `@sync` fields and `@rpc` methods of its own. */
export abstract class Syncable {
  /** Private to netgen. */
  declare [BINDING]?: unknown;

  /** The entity that holds this syncable, or null until that is spawned. */
  protected get entity(): Entity | null {
    return bindingOf(this)?.replica.entity ?? null;
  }

  /**
   * Runs on the server when players need all of this syncable: at the spawn, in a baseline, and when it is revealed.
   * RPCs sent here reach only those players, and should replace whatever they had.
   */
  onSyncRequested(): void {}

  /** Runs on a client that may not see this syncable. Reset here what its RPCs have built. */
  onHidden(): void {}
}

export function bindingOf(syncable: Syncable): SyncableBinding | undefined {
  return (syncable[BINDING] as (() => SyncableBinding) | undefined)?.();
}
