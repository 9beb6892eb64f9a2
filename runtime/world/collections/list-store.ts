import type { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import { readPatchedItem } from "../../wire/messages/item-patch.js";
import {
  CONTENTS,
  IN_PLACE,
  type ListEdit,
  OVERWRITE,
  PATCH,
  RETURNED,
  SPLICE,
  readListEdit,
  writeListEdit,
} from "../../wire/messages/list-edit.js";
import type { ClientPort, ServerPort } from "../collection-port.js";
import { unwrap } from "../identity.js";
import type { Held } from "./held.js";
import { type Cell, ListChanges } from "./list-changes.js";
import { ListObjects } from "./list-objects.js";
import { Referrers } from "./referrers.js";
import { spliceAll } from "./splice.js";
import { type Notice, Store, isMutable } from "./store.js";

/** How many pairs in a row match from the front of two arrays, and then how many of the rest do from the back. */
function matchEnds<T>(a: readonly T[], b: readonly T[], match: (a: T, b: T) => boolean): [number, number] {
  const most = Math.min(a.length, b.length);
  let front = 0;
  let back = 0;
  while (front < most && match(a[front]!, b[front]!)) front++;
  while (front + back < most && match(a.at(-1 - back)!, b.at(-1 - back)!)) back++;
  return [front, back];
}

/** The inside of a `SyncList`. Callers pass indices that are in range. */
export class ListStore<T> extends Store<T, number> {
  /** On a client, one for each item. */
  readonly cells: Cell<T>[] = [];
  private readonly referrers: Referrers<Cell<T>> = new Referrers();
  /** Set on a client. */
  private changes!: ListChanges<T>;
  private listObjects!: ListObjects<T>;
  /** On a client, the cells whose items predicted code has been given, or null for all. */
  private lent: Set<Cell<T>> | null = new Set();
  /** On a server, the items that the last edit which removed any took out. */
  private taken: readonly T[] = [];
  private slotCount: number = 0;

  /** `items` is only ever changed in place, which keeps iterators live. */
  constructor(readonly items: T[]) {
    super();
  }

  /** Comes before game code is given the item at `index`, or any item. */
  lend(index?: number): void {
    if (!this.client?.lends()) return;
    const cell = index === undefined ? undefined : this.cells.at(index);
    if (index === undefined) this.lent = null;
    else if (cell?.bits) this.lent?.add(cell);
  }

  adoptWrites(): void {
    const { cells, lent } = this;
    this.lent = new Set();
    const written = [...(lent ?? cells)].filter((cell) => this.heldItems.isWritten(cell));
    if (written.length > 0) this.storeAgain(new Set(written.map(({ value }) => value)));
  }

  splice(start: number, count: number, items: readonly T[]): T[] {
    if (count + items.length === 0) return [];
    const removed = this.items.slice(start, start + count);
    this.change(SPLICE, start, count, items.map(unwrap));
    return removed;
  }

  /** Puts `item` in the places from `start` up to `end`. */
  fill(item: T, start: number, end: number): void {
    if (start >= end) return;
    const old = this.items.slice(start, end);
    const items = old.map(() => item);
    // Storing an object again is how game code says that it has changed, and then it has wherever it is held.
    const elsewhere = this.isShared(item) && old.includes(item);
    this.readingOnce(() => {
      this.overwrite(start, items, (was) => this.isRedundant(was, item));
      if (elsewhere) this.resendEverywhere([item]);
    });
  }

  /** Overwrites the places from `start` on, and sends all but those at either end that are `unchanged`. */
  overwrite(start: number, items: readonly T[], unchanged: (old: T, item: T) => boolean = Object.is): void {
    const [front, back] = matchEnds(this.items.slice(start, start + items.length), items, unchanged);
    const changed = items.slice(front, items.length - back);
    if (changed.length > 0) this.change(OVERWRITE, start + front, changed.length, changed);
    // The server keeps differences that are too fine for the wire.
    if (this.server) spliceAll(this.items, start, items.length, items);
  }

  edit(index: number, change: (item: T) => void): T {
    const item = this.items[index]!;
    return this.applyEdit(item, change, () => {
      if (this.isShared(item)) return this.resendEverywhere([item]);
      // `change` may have moved or removed the item.
      const at = Object.is(this.items[index], item) ? index : this.items.indexOf(item);
      if (at >= 0) this.change(OVERWRITE, at, 1, [item]);
    });
  }

  override attach(port: ServerPort | ClientPort): void {
    super.attach(port);
    for (const item of this.items) this.countUse(item, 1);
    if (!this.client) return;
    const keepObject = (index: number, value: T): void => this.keepObject(index, value);
    this.changes = new ListChanges(this, this.heldItems, keepObject);
    this.listObjects = new ListObjects(this.heldItems, keepObject);
    const cells = this.items.splice(0).map((item) => this.cellOf(this.heldItems.hold(item, false)));
    this.replaceCells(0, 0, cells);
  }

  protected writeAll(out: BitWriter): void {
    this.write(out, { operation: CONTENTS, start: 0, count: 0, items: this.items });
  }

  receive(input: BitReader): void {
    const edit = readListEdit(input, this.items.length, (patched) => {
      if (patched === undefined) return this.heldItems.read(input);
      return this.heldItems.read(readPatchedItem(input, this.cells[patched]?.bits), this.cells[patched]);
    });
    if (edit.operation === CONTENTS) this.replaceContents(edit.items);
    else this.placeReceived(edit);
  }

  hide(): void {
    this.listObjects.forget();
    this.replaceCells(0, this.cells.length, []);
  }

  relink(ids: ReadonlySet<number>): boolean {
    let changed = false;
    for (const cell of this.referrers.of(ids)) {
      const held = this.heldItems.relink(cell);
      if (held === cell) continue;
      if (this.cells[cell.index] !== cell) this.cells.forEach((each, index) => (each.index = index));
      this.place(OVERWRITE, cell.index, 1, [held]);
      changed = true;
    }
    return changed;
  }

  protected settle(notices: Notice[] | undefined): boolean {
    this.listObjects.forget();
    return this.changes.settle(this.cells, notices);
  }

  private write(out: BitWriter, edit: ListEdit<T>): void {
    if (edit.origin === IN_PLACE && edit.items.some((item) => this.patchBase(item))) {
      writeListEdit(out, { ...edit, operation: PATCH }, (item) => this.writePatch(out, item));
    } else writeListEdit(out, edit, (item) => this.writeItem(out, item));
  }

  /** Carries out an edit by game code. */
  private change(operation: number, start: number, count: number, items: readonly T[]): void {
    const origin = this.server && this.originOf(operation, start, items);
    // A client knows an item that has moved by its value, so it must have that first.
    if (this.server && origin === undefined) this.sendChanged(items);
    if (this.announce((out) => this.write(out, { operation, start, count, items, origin }))) {
      const old = this.place(
        operation,
        start,
        count,
        items.map((item) => this.heldItems.hold(item, true)),
      );
      const restore = (cell: Cell<T>): Cell<T> => this.cellOf(this.heldItems.restore(cell), cell.slot);
      const added = items.length;
      this.journal(old, () => this.replaceCells(start, added, old.map(restore)));
    } else {
      const removed = spliceAll(this.items, start, count, items);
      for (const item of removed) this.countUse(item, -1);
      for (const item of items) this.countUse(item, 1);
      if (count > 0 && origin !== IN_PLACE) this.taken = removed;
      else if (origin === RETURNED) this.taken = [];
    }
  }

  private originOf(operation: number, start: number, items: readonly T[]): number | undefined {
    if (!items.some(isMutable)) return undefined;
    if (operation === OVERWRITE && items.every((item, i) => item === this.items[start + i])) return IN_PLACE;
    return items.every((item, i) => item === this.taken[i] && !this.objects.has(item)) ? RETURNED : undefined;
  }

  protected storeAgain(changed: ReadonlySet<T>): void {
    const { items } = this;
    for (let start = 0, end = 0; start < items.length; start = ++end) {
      while (end < items.length && changed.has(items[end]!)) end++;
      if (end > start) this.change(OVERWRITE, start, end - start, items.slice(start, end));
    }
  }

  /** Items that a resync leaves as they were stay the same objects. */
  private replaceContents(items: readonly Held<T>[]): void {
    const [front, back] = matchEnds<Held<T>>(this.cells, items, (old, held) =>
      this.heldItems.interchangeable(old, held),
    );
    const count = this.cells.length - front - back;
    this.listObjects.forget();
    this.placeReceived({ operation: SPLICE, start: front, count, items: items.slice(front, items.length - back) });
    this.listObjects.forget();
  }

  private placeReceived(edit: ListEdit<Held<T>>): void {
    const { operation, start, count } = edit;
    this.place(operation, start, count, this.listObjects.follow(edit, this.cells.slice(start, start + count)));
  }

  private place(operation: number, start: number, count: number, items: readonly Held<T>[]): Cell<T>[] {
    const cells = items.map((held, i) =>
      this.cellOf(held, operation === OVERWRITE ? this.cells[start + i]!.slot : undefined),
    );
    return this.replaceCells(start, count, cells);
  }

  private cellOf({ value, bits, references, isPredicted, isEdit }: Held<T>, slot: number = this.slotCount++): Cell<T> {
    return { value, bits, references, isPredicted, isEdit, slot, index: 0 };
  }

  /** Puts an equal object in a place, which is no change. */
  private keepObject(index: number, value: T): void {
    const old = this.cells[index]!;
    const cell = (this.cells[index] = { ...old, value, index });
    this.items[index] = value;
    this.referrers.delete(old, old);
    this.referrers.add(cell, cell);
  }

  /** Every change to a client's list goes through here. */
  private replaceCells(start: number, count: number, cells: readonly Cell<T>[]): Cell<T>[] {
    const old = spliceAll(this.cells, start, count, cells);
    spliceAll(
      this.items,
      start,
      count,
      cells.map((cell) => cell.value),
    );
    for (const cell of old) this.referrers.delete(cell, cell);
    cells.forEach((cell, i) => {
      cell.index = start + i;
      this.referrers.add(cell, cell);
    });
    this.changes.touch(start, count, cells.length);
    return old;
  }
}
