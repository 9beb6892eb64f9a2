/** A collection as its sender has it, and its edits with their keys and items as trees. */
import type { BitReader } from "../wire/bits/bit-reader.js";
import type { BitWriter, Payload } from "../wire/bits/bit-writer.js";
import type { SyncableLayout } from "../wire/layout/layout.js";
import { mayBePatched, readPatchedItem } from "../wire/messages/item-patch.js";
import * as keyed from "../wire/messages/keyed-edit.js";
import * as list from "../wire/messages/list-edit.js";
import { PartLog } from "../wire/values/parts.js";
import { WireError } from "../wire/wire-error.js";
import { readTree } from "./trees.js";

/** A list has no use for the serial. Only a map has keys, and an edit that replaces an item has none. */
export interface Entry {
  readonly serial: number;
  readonly key?: unknown;
  readonly item: unknown;
  /** The item as it was sent, if it is large enough to be patched. */
  readonly bits?: Payload | undefined;
}

export type Edit =
  list.ListEdit<Entry> | (keyed.KeyedEdit & { readonly nextSerial: number; readonly items: readonly Entry[] });

/** The edit that replaces all entries. */
export function contentsEdit(isList: boolean, items: readonly Entry[], nextSerial: number): Edit {
  if (isList) return { operation: list.CONTENTS, start: 0, count: 0, items };
  return { operation: keyed.CONTENTS, serial: nextSerial, nextSerial, items };
}

export function writeEdit(out: BitWriter, edit: Edit, writeEntry: (entry: Entry) => void): void {
  if ("start" in edit) return list.writeListEdit(out, edit, writeEntry);
  if (edit.operation === keyed.CONTENTS) return keyed.writeEntries(out, edit.items, edit.nextSerial, writeEntry);
  keyed.writeKeyedEdit(out, edit, edit.nextSerial);
  edit.items.forEach(writeEntry);
}

export class SentCollection {
  private list: Entry[] = [];
  private readonly bySerial: Map<number, Entry> = new Map();
  private nextSerial: number = 0;
  private cachedTree: unknown[] | null = null;

  constructor(private readonly layout: SyncableLayout) {}

  get contents(): Edit {
    const isList = this.layout.kind === "list";
    return contentsEdit(isList, isList ? this.list : [...this.bySerial.values()], this.nextSerial);
  }

  /** It is the same array until the next edit. */
  get tree(): unknown[] {
    return (this.cachedTree ??= this.contents.items.map(({ key, item }) => (this.layout.key ? [key, item] : item)));
  }

  clear(): void {
    this.list = [];
    this.bySerial.clear();
    this.cachedTree = null;
  }

  /** Reads one edit, and applies it. */
  receive(input: BitReader): Edit {
    this.cachedTree = null;
    return this.layout.kind === "list" ? this.receiveListEdit(input) : this.receiveKeyedEdit(input);
  }

  private receiveListEdit(input: BitReader): Edit {
    const edit = list.readListEdit(input, this.list.length, (patched) =>
      this.readEntry(patched === undefined ? input : readPatchedItem(input, this.list[patched]?.bits), 0),
    );
    const { start, count, items } = edit;
    // Spreading a long list into a call would overflow the stack.
    if (items.length <= 1) this.list.splice(start, count, ...items);
    else this.list = this.list.slice(0, start).concat(items, this.list.slice(start + count));
    return edit;
  }

  private receiveKeyedEdit(input: BitReader): Edit {
    const { bySerial, nextSerial } = this;
    const { operation, serial, isPatch } = keyed.readKeyedEdit(input, nextSerial);
    if (operation === keyed.CONTENTS) {
      bySerial.clear();
      this.nextSerial = keyed.readEntries(input, (each) => bySerial.set(each, this.readEntry(input, each)));
      return this.contents;
    }
    const edit = { operation, serial, nextSerial };
    if (operation === keyed.ADD) {
      bySerial.set(serial, this.readEntry(input, this.nextSerial++));
      return { ...edit, items: [bySerial.get(serial)!] };
    }
    const entry = bySerial.get(serial);
    if (!entry) throw new WireError("an operation names an entry that a collection does not have");
    if (operation === keyed.DELETE) {
      bySerial.delete(serial);
      return { ...edit, items: [] };
    }
    const { item, bits } = this.readItem(isPatch ? readPatchedItem(input, entry.bits) : input);
    bySerial.set(serial, { ...entry, item, bits });
    return { ...edit, items: [{ serial, item }] };
  }

  private readEntry(input: BitReader, serial: number): Entry {
    const { layout } = this;
    const key = layout.key ? readTree(input, layout.key) : undefined;
    return { serial, key, ...this.readItem(input) };
  }

  private readItem(input: BitReader): Pick<Entry, "item" | "bits"> {
    const log = new PartLog(input);
    const item = log.run(() => readTree(input, this.layout.item!));
    const bits = log.finish();
    return { item, bits: mayBePatched(bits) ? bits : undefined };
  }
}
