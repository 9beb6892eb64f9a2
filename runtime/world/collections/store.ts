import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { isObject } from "../../wire/values/fit.js";
import { type Guard, SILENT_GUARD } from "../../wire/values/guard.js";
import type { ClientPort, Replication, ServerPort } from "../collection-port.js";
import { Entity } from "../entity.js";
import { Listeners } from "../listeners.js";
import { HeldCodec, printValue } from "./held.js";

/** One call that a report owes to a list of listeners. */
export type Notice = readonly [listeners: Listeners<(...args: never) => void>, ...args: unknown[]];

function isMutable(value: unknown): boolean {
  return isObject(value) && !(value instanceof Entity);
}

/** What the insides of all collections share: the port, the listeners and the journal of predicted edits. */
export abstract class Store<T, Where> implements Replication {
  readonly added: Listeners<(item: T, where: Where) => void> = new Listeners();
  readonly changed: Listeners<(item: T, where: Where, oldItem: T) => void> = new Listeners();
  readonly removed: Listeners<(item: T, where: Where) => void> = new Listeners();
  protected server: ServerPort | undefined;
  protected client: ClientPort | undefined;
  protected guard: Guard = SILENT_GUARD;
  /** Set once attached. */
  protected itemCodec!: ValueCodec;
  /** Set on a client. */
  protected heldItems!: HeldCodec<T>;
  private silentGuard: Guard = SILENT_GUARD;
  private readonly undos: (() => void)[] = [];
  /** On the server, how many places hold each object. An edit through one of them changes them all. */
  readonly uses: Map<T, number> = new Map();
  onStored: ((item: unknown) => void) | undefined;

  attach(port: ServerPort | ClientPort): void {
    this.itemCodec = port.info.item!;
    if (port.side === "server") {
      this.server = port;
      this.guard = port.guard;
      this.silentGuard = port.guard.silent ?? SILENT_GUARD;
    } else {
      this.client = port;
      this.heldItems = new HeldCodec(this.itemCodec, port.resolver);
    }
  }

  abstract writeContents(out: BitWriter): void;
  abstract receive(input: BitReader): void;
  abstract hide(): void;
  abstract relink(ids: ReadonlySet<number>): boolean;

  rollBack(): void {
    while (this.undos.length > 0) this.undos.pop()!();
  }

  report(): boolean {
    const heard = this.added.all.length + this.changed.all.length + this.removed.all.length > 0;
    const notices: Notice[] | undefined = heard ? [] : undefined;
    // Listeners run once the books are closed, so that an edit of theirs belongs to the next report.
    const changed = this.settle(notices);
    for (const [listeners, ...args] of notices ?? []) {
      for (const listener of listeners.all) this.client!.call(() => listener(...(args as never)));
    }
    return changed;
  }

  /** Takes the present contents as reported, and returns whether they differ from the last that were. */
  protected abstract settle(notices: Notice[] | undefined): boolean;

  /** Comes before each edit by game code. Returns whether it is a prediction, which must be journaled. */
  protected announce(write: (out: BitWriter) => void): boolean {
    this.server?.send(write);
    this.client?.edited();
    return this.client !== undefined;
  }

  protected journal(undo: () => void): void {
    this.undos.push(undo);
  }

  /** Whether clients need not hear that `item` replaces `old`. An object may have changed since it was sent. */
  protected isRedundant(old: T, item: T): boolean {
    if (isMutable(item) || isMutable(old)) return false;
    if (Object.is(old, item)) return true;
    return (
      !!this.server &&
      printValue(this.itemCodec, old, this.silentGuard) === printValue(this.itemCodec, item, this.guard)
    );
  }

  protected countUse(item: T, change: 1 | -1): void {
    if (!this.server || !isMutable(item)) return;
    if (change > 0) this.onStored?.(item);
    const count = (this.uses.get(item) ?? 0) + change;
    if (count > 0) this.uses.set(item, count);
    else this.uses.delete(item);
  }

  protected isShared(item: T): boolean {
    return (this.uses.get(item) ?? 0) > 1;
  }

  /** Runs `change` on `item`, and `store` unless the wire would show no difference. */
  protected applyEdit(item: T, change: (item: T) => void, store: () => void): T {
    const before = this.server && printValue(this.itemCodec, item, this.silentGuard);
    try {
      change(item);
    } finally {
      // A change that throws halfway has still changed the item.
      if (!this.server || before !== printValue(this.itemCodec, item, this.guard)) store();
    }
    return item;
  }
}
