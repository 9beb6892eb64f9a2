import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter, Payload } from "../../wire/bits/bit-writer.js";
import { mayBePatched } from "../../wire/messages/item-patch.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { isObject } from "../../wire/values/fit.js";
import { type Guard, SILENT_GUARD } from "../../wire/values/guard.js";
import { PartedBits, sameItemBits, writeItemBits } from "../../wire/values/parts.js";
import type { ClientPort, Replication, ServerPort } from "../collection-port.js";
import { Entity } from "../entity.js";
import { Listeners } from "../listeners.js";
import { type Held, HeldCodec, encode, printValue } from "./held.js";

/** One call that a report owes to a list of listeners. */
export type Notice = readonly [listeners: Listeners<(...args: never) => void>, ...args: unknown[]];

/** What a server knows of an object in a collection. */
interface Use {
  /** How many places hold it. An edit through one of them changes them all. */
  count: number;
  /** Its bits as clients have them, or null if they do not all have the same in every place. */
  sent: Payload | null;
}

/** Stands for the bits of an item whose getter throws, which is reported when the item is sent. */
const UNREADABLE: Payload = { words: /* @__PURE__ */ new Int32Array(0), bitLength: -1 };

export function isMutable(value: unknown): boolean {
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
  readonly objects: Map<T, Use> = new Map();
  /** On a server, the bits that were last written of each large object. */
  private written: WeakMap<object, Payload> | undefined;
  private isReadingOnce: boolean = false;
  /** While `readingOnce` runs: the items with parts that have been read, and that owe no warning. */
  private readings: Map<T, PartedBits> | null = null;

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

  writeContents(out: BitWriter): void {
    // One client may now get a write that the others have not, and that is undone before the sweep comes.
    for (const [item, use] of this.objects) if (!this.isSent(item, use)) use.sent = null;
    this.writeAll(out);
  }

  sendChanged(items: readonly T[]): void {
    this.readingOnce(() => {
      const changed = items.filter((item) => this.objects.has(item) && !this.isSent(item, this.objects.get(item)!));
      if (changed.length > 0) this.resendEverywhere(changed);
    });
  }

  abstract receive(input: BitReader): void;
  abstract hide(): void;
  abstract adoptWrites(): void;
  abstract relink(ids: ReadonlySet<number>): boolean;

  get hasLocalEdits(): boolean {
    return this.undos.length > 0;
  }

  rollBack(): void {
    if (this.hasLocalEdits) this.heldItems.displaced.clear();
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

  protected abstract writeAll(out: BitWriter): void;

  /** Stores each of these objects again, in every place that holds it. */
  protected abstract storeAgain(items: ReadonlySet<T>): void;

  /** Takes the present contents as reported, and returns whether they differ from the last that were. */
  protected abstract settle(notices: Notice[] | undefined): boolean;

  /** Comes before each edit by game code. Returns whether it is a prediction, which must be journaled. */
  protected announce(write: (out: BitWriter) => void): boolean {
    this.server?.send(write);
    this.client?.edited();
    return this.client !== undefined;
  }

  protected journal(displaced: readonly Held<T>[], undo: () => void): void {
    for (const { value } of displaced) this.heldItems.displaced.add(value);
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
    const use = this.objects.get(item);
    if (!use) this.objects.set(item, { count: 1, sent: this.bitsOf(item) });
    else if ((use.count += change) === 0) this.objects.delete(item);
    else if (change > 0 && !this.isSent(item, use)) use.sent = null;
  }

  protected isShared(item: T): boolean {
    return (this.objects.get(item)?.count ?? 0) > 1;
  }

  /** On the server, for objects that have changed. One that cannot be read does not hold up the others. */
  protected resendEverywhere(items: readonly T[]): void {
    const bits = items.map((item) => this.bitsOf(item));
    const isReadable = (_: T, index: number): boolean => bits[index] !== UNREADABLE;
    this.storeAgain(new Set(items.filter(isReadable)));
    for (const [index, item] of items.entries()) {
      const use = this.objects.get(item);
      if (use) use.sent = bits[index]!;
    }
    if (bits.includes(UNREADABLE)) this.storeAgain(new Set(items.filter((item, index) => !isReadable(item, index))));
  }

  /** Runs `change` on `item`, and `store` unless the wire would show no difference. */
  protected applyEdit(item: T, change: (item: T) => void, store: () => void): T {
    const before = this.server && (this.objects.has(item) ? this.objects.get(item)!.sent : this.bitsOf(item));
    try {
      change(item);
    } finally {
      // A change that throws halfway has still changed the item.
      this.readingOnce(() => {
        if (!before || !sameItemBits(before, this.encodeItem(item, this.guard))) store();
      });
    }
    return item;
  }

  /** No item changes during `action`, so a large one is compared with its snapshot once, whatever asks for its bits. */
  protected readingOnce(action: () => void): void {
    if (this.isReadingOnce || !this.server) return action();
    this.isReadingOnce = true;
    try {
      action();
    } finally {
      this.isReadingOnce = false;
      this.readings = null;
    }
  }

  /** The bits that every client holds of an object in every place, if it is large and that is certain. */
  protected patchBase(item: T): Payload | undefined {
    const [written, sent] = [this.written?.get(item as object), this.objects.get(item)?.sent];
    return written && sent && sameItemBits(written, sent) ? written : undefined;
  }

  protected writeItem(out: BitWriter, item: T): void {
    if (isMutable(item)) this.writeObject(out, item, (bits) => writeItemBits(out, bits));
    else this.itemCodec.write(out, item, this.guard);
  }

  /** For an object in a place that it had already. */
  protected writePatch(out: BitWriter, item: T): void {
    const base = this.patchBase(item);
    if (isMutable(item)) return this.writeObject(out, item, (bits) => this.server!.writePatchedItem(out, bits, base));
    out.writeBoolean(false);
    this.writeItem(out, item);
  }

  /** The result is valid until the next value is encoded. */
  private encodeItem(item: T, guard: Guard): BitWriter | PartedBits {
    if (!this.isReadingOnce) return encode(this.itemCodec, item, guard);
    if (this.readings?.has(item)) return this.readings.get(item)!;
    let owesWarning = false;
    const bits = encode(this.itemCodec, item, guard === this.guard ? guard : { misfit: () => (owesWarning = true) });
    if (bits instanceof PartedBits && !owesWarning) (this.readings ??= new Map()).set(item, bits);
    return bits;
  }

  private writeObject(out: BitWriter, item: T, write: (bits: Payload) => void): void {
    const bits = this.encodeItem(item, this.guard);
    if (mayBePatched(bits)) (this.written ??= new WeakMap()).set(item as object, bits.toPayload());
    else this.written?.delete(item as object);
    write(bits);
    this.server!.markItem?.(out, item as object, bits.toPayload());
  }

  private isSent(item: T, { sent }: Use): boolean {
    return sent !== null && sameItemBits(sent, this.tryToEncode(item) ?? UNREADABLE);
  }

  private bitsOf(item: T): Payload {
    return this.tryToEncode(item)?.toPayload() ?? UNREADABLE;
  }

  private tryToEncode(item: T): BitWriter | PartedBits | null {
    try {
      return this.encodeItem(item, this.silentGuard);
    } catch {
      return null;
    }
  }
}
