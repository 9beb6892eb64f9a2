import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import { readPatchedItem } from "../../wire/messages/item-patch.js";
import {
  ADD,
  CONTENTS,
  DELETE,
  REPLACE,
  readEntries,
  readKeyedEdit,
  writeEntries,
  writeKeyedEdit,
} from "../../wire/messages/keyed-edit.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { WireError } from "../../wire/wire-error.js";
import type { ClientPort, ServerPort } from "../collection-port.js";
import { unwrap } from "../identity.js";
import { type Entry, EntryTable, type Pair } from "./entry-table.js";
import { type Held, HeldCodec } from "./held.js";
import { settleEntries } from "./keyed-changes.js";
import { type Notice, Store } from "./store.js";

/** The inside of a `SyncMap`, and of a `SyncSet`, whose members are their own keys. */
export class KeyedStore<K, V> extends Store<V, K> {
  readonly table: EntryTable<K, V> = new EntryTable();
  nextSerial: number = 0;
  /** Set once a map is attached. */
  private keyCodec: ValueCodec | null = null;
  /** Set on a client. */
  private heldKeys!: HeldCodec<K>;

  /** On a client, the entries whose items predicted code has been given. */
  private readonly lent: Set<Entry<K, V>> = new Set();

  constructor(private readonly isSet: boolean) {
    super();
  }

  get size(): number {
    return this.table.byKey.size;
  }

  find(key: K): Entry<K, V> | undefined {
    return this.table.byKey.get(this.normalize(key))?.[0];
  }

  get(key: K): V | undefined {
    const entry = this.find(key);
    return entry && this.lend(entry);
  }

  adoptWrites(): void {
    for (const entry of this.lent) {
      if (!entry.removed && this.heldItems.isWritten(entry.pair.item)) this.replace(entry, entry.pair.item.value);
    }
    this.lent.clear();
  }

  *walk<R>(pick: (key: K, item: V) => R): Generator<R, undefined> {
    for (const entry of this.table.entries()) {
      if (this.table.isShown(entry)) yield pick(entry.pair.key.value, this.lend(entry));
    }
  }

  set(key: K, given: V): void {
    const item = unwrap(given);
    const entry = this.find(key);
    if (!entry) return this.add(this.normalize(key), item);
    if (this.isSet) return;
    const old = entry.pair.item.value;
    if (!this.isRedundant(old, item)) return old === item ? this.resend(entry, item) : this.replace(entry, item);
    // The server keeps differences that are too fine for the wire.
    if (!this.client) entry.pair = { ...entry.pair, item: { value: item } };
  }

  edit(key: K, change: (item: V) => void): V | undefined {
    const entry = this.find(key);
    if (!entry) return undefined;
    const item = entry.pair.item.value;
    return this.applyEdit(item, change, () => {
      // `change` may have removed or replaced the item.
      if (!entry.removed && entry.pair.item.value === item) this.resend(entry, item);
    });
  }

  delete(key: K): boolean {
    const equals = this.table.byKey.get(this.normalize(key));
    for (const entry of equals?.slice() ?? []) {
      this.announce((out) => writeKeyedEdit(out, { operation: DELETE, serial: entry.pair.serial }, this.nextSerial));
      this.drop(entry);
    }
    return equals !== undefined;
  }

  clear(): void {
    if (this.table.bySerial.size === 0) return;
    this.announce((out) => this.writeEntries(out, [], 0));
    for (const entry of this.table.entries()) this.drop(entry);
    // A client goes on counting, because a rollback brings the old serials back.
    if (!this.client) this.nextSerial = 0;
  }

  override attach(port: ServerPort | ClientPort): void {
    super.attach(port);
    this.keyCodec = this.isSet ? null : port.info.key;
    if (port.side === "client") {
      this.heldKeys = this.keyCodec
        ? new HeldCodec(this.keyCodec, port.resolver)
        : (this.heldItems as HeldCodec<never>);
      this.table.touched = new Set();
    }
    for (const entry of this.table.entries()) {
      const { key, item, serial } = entry.pair;
      this.countUse(item.value, 1);
      this.table.replace(entry, this.hold(this.normalize(key.value), item.value, serial, false));
    }
  }

  protected writeAll(out: BitWriter): void {
    this.writeEntries(out, this.table.entries(), this.nextSerial);
  }

  receive(input: BitReader): void {
    const { operation, serial, isPatch } = readKeyedEdit(input, this.nextSerial);
    if (operation === CONTENTS) return this.readEntries(input);
    if (operation === ADD) {
      this.table.append(this.readPair(input, serial));
      this.nextSerial++;
      return;
    }
    const entry = this.table.bySerial.get(serial);
    if (!entry) throw new WireError("an operation names an entry that a collection does not have");
    if (operation === DELETE) return this.table.remove(entry);
    const { pair } = entry;
    const item = this.heldItems.read(isPatch ? readPatchedItem(input, pair.item.bits) : input, pair.item);
    this.table.replace(entry, this.withItem(pair, this.heldItems.carry(pair.item, item)));
  }

  hide(): void {
    for (const entry of this.table.entries()) this.table.remove(entry);
  }

  relink(ids: ReadonlySet<number>): boolean {
    let changed = false;
    for (const entry of this.table.referrers.of(ids)) {
      const pair = this.rebuild(entry.pair, "relink");
      if (pair.key === entry.pair.key && pair.item === entry.pair.item) continue;
      this.table.replace(entry, pair);
      changed = true;
    }
    return changed;
  }

  protected settle(notices: Notice[] | undefined): boolean {
    return this.table.touched!.size > 0 && settleEntries(this, this.table, this.heldKeys, this.heldItems, notices);
  }

  private lend(entry: Entry<K, V>): V {
    if (entry.pair.item.bits && this.client!.lends()) this.lent.add(entry);
    return entry.pair.item.value;
  }

  /** A client rounds a number as the wire does, so that shared code finds its keys on both sides. -0 becomes 0. */
  private normalize(key: K): K {
    if (typeof key !== "number") return unwrap(key);
    return (((this.client && !this.table.byKey.has(key) ? this.heldKeys.round(key) : key) as number) + 0) as K;
  }

  private add(key: K, item: V): void {
    const pair = this.hold(key, item, this.nextSerial, true);
    const predicted = this.announce((out) => {
      writeKeyedEdit(out, { operation: ADD, serial: pair.serial }, this.nextSerial);
      this.writePair(out, pair);
    });
    const entry = this.table.append(pair);
    this.nextSerial++;
    this.countUse(pair.item.value, 1);
    if (!predicted) return;
    this.journal([], () => {
      this.table.remove(entry);
      this.nextSerial--;
    });
  }

  private replace(entry: Entry<K, V>, item: V): void {
    const old = entry.pair;
    const predicted = this.announce((out) => {
      const isPatch = item === old.item.value && !!this.patchBase(item);
      writeKeyedEdit(out, { operation: REPLACE, serial: old.serial, isPatch }, this.nextSerial);
      if (isPatch) this.writePatch(out, item);
      else this.writeItem(out, item);
    });
    this.table.replace(entry, this.withItem(old, predicted ? this.heldItems.hold(item, true) : { value: item }));
    this.countUse(old.item.value, -1);
    this.countUse(item, 1);
    if (predicted) this.journal([old.item], () => this.table.replace(entry, this.rebuild(old, "restore")));
  }

  /** For an object that has changed, which it has under every key that holds it. */
  private resend(entry: Entry<K, V>, item: V): void {
    this.readingOnce(() => (this.isShared(item) ? this.resendEverywhere([item]) : this.replace(entry, item)));
  }

  protected storeAgain(items: ReadonlySet<V>): void {
    for (const entry of this.table.entries()) {
      if (items.has(entry.pair.item.value)) this.replace(entry, entry.pair.item.value);
    }
  }

  private drop(entry: Entry<K, V>): void {
    this.table.remove(entry);
    this.countUse(entry.pair.item.value, -1);
    if (!this.client) return;
    this.journal([entry.pair.item], () => {
      entry.pair = this.rebuild(entry.pair, "restore");
      this.table.insert(entry);
    });
  }

  private hold(key: K, item: V, serial: number, isEdit: boolean): Pair<K, V> {
    const heldKey = this.client ? this.heldKeys.hold(key, isEdit) : { value: key };
    if (this.isSet) return { key: heldKey, item: heldKey as Held<never>, serial };
    return { key: heldKey, item: this.client ? this.heldItems.hold(item, isEdit) : { value: item }, serial };
  }

  private withItem({ key, serial }: Pair<K, V>, item: Held<V>): Pair<K, V> {
    return { key: this.isSet ? (item as Held<never>) : key, item, serial };
  }

  private rebuild(pair: Pair<K, V>, how: "relink" | "restore"): Pair<K, V> {
    const key = this.isSet ? pair.key : this.heldKeys[how](pair.key);
    return this.withItem({ ...pair, key }, this.heldItems[how](pair.item));
  }

  private writePair(out: BitWriter, { key, item }: Pair<K, V>): void {
    this.keyCodec?.write(out, key.value, this.guard);
    this.writeItem(out, item.value);
  }

  private readPair(input: BitReader, serial: number): Pair<K, V> {
    const key = this.heldKeys.read(input);
    return { key, item: this.isSet ? (key as Held<never>) : this.heldItems.read(input), serial };
  }

  private writeEntries(out: BitWriter, entries: Iterable<Entry<K, V>>, nextSerial: number): void {
    const pairs = Array.from(entries, (entry) => entry.pair);
    writeEntries(out, pairs, nextSerial, (pair) => this.writePair(out, pair));
  }

  private readEntries(input: BitReader): void {
    const pairs: Pair<K, V>[] = [];
    this.nextSerial = readEntries(input, (serial) => pairs.push(this.reuse(this.readPair(input, serial))));
    this.hide();
    for (const pair of pairs) this.table.append(pair);
  }

  /** What a resync leaves under the same key stays in the same objects. */
  private reuse(pair: Pair<K, V>): Pair<K, V> {
    const old = this.table.bySerial.get(pair.serial)?.pair;
    if (!old || !this.heldKeys.interchangeable(old.key, pair.key)) return pair;
    return this.heldItems.interchangeable(old.item, pair.item)
      ? old
      : this.withItem(old, this.heldItems.carry(old.item, pair.item));
  }
}
