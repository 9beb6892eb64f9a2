/** Copies of collections that belong to no entity. They follow the server's edits, and resolve no references. */
import { BitWriter, type Payload, splice } from "../../wire/bits/bit-writer.js";
import { writeEntries } from "../../wire/messages/keyed-edit.js";
import { CONTENTS, writeListEdit } from "../../wire/messages/list-edit.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Replication } from "../../world/collection-port.js";
import type { Held } from "../../world/collections/held.js";
import { KeyedStore } from "../../world/collections/keyed-store.js";
import { ListStore } from "../../world/collections/list-store.js";
import type { SyncableInfo } from "../../world/schema/protocol.js";

/** An empty collection of the same sort as `original`. */
export function emptyCopyOf(original: Replication, info: SyncableInfo): Replication {
  const copy = original instanceof KeyedStore ? new KeyedStore(info.key === null) : new ListStore([]);
  const resolver = { resolve: () => null, require: () => null };
  copy.attach({ side: "client", info, resolver, edited() {}, lends: () => false, call() {} });
  return copy;
}

/** The edit that gives a collection these contents. Unlike `writeContents`, it keeps the ids of absent entities. */
export function contentsOf(collection: Replication, { key, item }: SyncableInfo): Payload {
  const out = new BitWriter();
  if (collection instanceof KeyedStore) {
    const pairs = Array.from(collection.table.entries(), (entry) => entry.pair);
    writeEntries(out, pairs, collection.nextSerial, (pair) => {
      if (key) writeHeld(out, key, pair.key);
      writeHeld(out, item!, pair.item);
    });
  } else {
    const items = (collection as ListStore<unknown>).cells;
    writeListEdit(out, { operation: CONTENTS, start: 0, count: 0, items }, (cell) => writeHeld(out, item!, cell));
  }
  return out.toPayload();
}

function writeHeld(out: BitWriter, codec: ValueCodec, { value, bits }: Held): void {
  if (bits) splice(out, bits.words, 0, bits.bitLength);
  else codec.write(out, value, SILENT_GUARD);
}
