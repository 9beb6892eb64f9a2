/** How collections and worlds talk. Worlds never import a collection, so a game bundles only those that it uses. */
import type { BitReader } from "../wire/bits/bit-reader.js";
import type { BitWriter, Payload } from "../wire/bits/bit-writer.js";
import type { Resolver } from "../wire/values/codecs.js";
import type { Guard } from "../wire/values/guard.js";
import type { SyncableInfo } from "./schema/protocol.js";
import type { Syncable } from "./syncable.js";

/** Holds a function that gives the inside of a collection. identity.ts says why it is a function. */
export const REPLICATION: unique symbol = Symbol("netgen.replication");

/** What a server gives each of its collections. */
export interface ServerPort {
  readonly side: "server";
  readonly info: SyncableInfo;
  readonly guard: Guard;
  /**
   * Logs one operation, before the collection applies it. `write` is called at once, or never if nobody needs the
   * operation. Throws if collections may not change now.
   */
  send(write: (out: BitWriter) => void): void;
  /** Writes an item against the one that clients hold. It comes from here so that no page has the code. */
  writePatchedItem(out: BitWriter, now: Payload, base: Payload | undefined): void;
  /** Only if the collection can hold entities: follows each object that is written, whole or as a patch. */
  markItem?(out: BitWriter, item: object, bits: Payload): void;
}

/** What a client gives each of its collections. */
export interface ClientPort {
  readonly side: "client";
  readonly info: SyncableInfo;
  readonly resolver: Resolver;
  /** Says that game code has edited the collection. The client will call `rollBack` and `report`. */
  edited(): void;
  /** Says that game code is given items. Returns whether that code is predicted, and `adoptWrites` will follow. */
  lends(): boolean;
  /** Runs a listener of the game's, and reports what it throws. */
  call(listener: () => void): void;
}

/** What a collection gives its world. */
export interface Replication {
  /** Server: its keys are the objects that the collection holds. */
  readonly objects: ReadonlyMap<unknown, unknown>;
  /** Server: sends those of these objects that it still holds and that have been changed in place. */
  sendChanged(items: readonly unknown[]): void;
  attach(port: ServerPort | ClientPort): void;
  /** Server: writes an operation that replaces a client's contents with the present ones. */
  writeContents(out: BitWriter): void;
  /** Client: applies one operation. Local edits have been rolled back. Throws `WireError` if it is malformed. */
  receive(input: BitReader): void;
  /** Client: empties the collection, which the player may not see. Local edits have been rolled back. */
  hide(): void;
  /** Client: makes local edits of what predicted code has written inside the items that it was given. */
  adoptWrites(): void;
  /** Client: whether `rollBack` has anything to undo. */
  readonly hasLocalEdits: boolean;
  /** Client: undoes the local edits, in time proportional to their number. */
  rollBack(): void;
  /** Client: entities with these ids have come or gone. Returns whether an item changed. */
  relink(ids: ReadonlySet<number>): boolean;
  /** Client: tells the listeners what has changed since the last report. Returns whether anything has. */
  report(): boolean;
}

export function replicationOf(syncable: Syncable): Replication | undefined {
  return (syncable as { [REPLICATION]?: () => Replication })[REPLICATION]?.();
}
