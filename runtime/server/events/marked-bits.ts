/** Values that were encoded once for all players, and the places in them at which a player's copy may differ. */
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter, type Marks, type Payload, splice } from "../../wire/bits/bit-writer.js";
import { writeIndexedPayload } from "../../wire/messages/events.js";
import { withoutUnresolved } from "../../wire/plain/references.js";
import type { PlainType, Snapshot } from "../../wire/plain/tree.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { isObject } from "../../wire/values/fit.js";
import { type Part, PartWriter, partsIn } from "../../wire/values/parts.js";
import { readId, writeId } from "../../wire/values/word-codes.js";
import type { ServerPort } from "../../world/collection-port.js";
import { Entity } from "../../world/entity.js";
import type { SyncableInfo } from "../../world/schema/protocol.js";

/** The payload of an RPC, an edit or a reply. It has `marked` if it names an entity, or edits a collection that can. */
export interface EventPayload extends Payload {
  readonly marked?: MarkedBody;
}

/** A key or an item in an edit. An object may be there as a patch, so its whole bits come along. */
export type MarkedValue = Marks["values"][number] & {
  readonly object?: { readonly bits: Payload; readonly ids: Marks["ids"] };
};

/** What an indexed payload was made of. The ids in a collection's objects all have the place of the object's last bit. */
export interface MarkedBody extends Marks {
  readonly values: MarkedValue[];
  readonly index: number;
  readonly bits: Payload;
}

const out = new BitWriter();

/** A copy of the bits from `start` up to `end`, with null in place of the hidden entities among `ids`. */
export function withoutIds(
  bits: Payload,
  ids: Marks["ids"],
  hidden: ReadonlySet<number>,
  start: number = 0,
  end: number = bits.bitLength,
): Payload {
  const input = BitReader.fromPayload(bits);
  input.position = start;
  out.reset();
  for (const { id, at } of ids) {
    if (!hidden.has(id)) continue;
    splice(out, bits.words, input.position, at);
    writeId(out, 0);
    input.position = at;
    readId(input);
  }
  splice(out, bits.words, input.position, end);
  return out.toPayload();
}

export function indexedPayload(index: number, bits: Payload): Payload {
  writeIndexedPayload(out.reset(), index, bits);
  return out.toPayload();
}

const NO_IDS: readonly number[] = [];
const idsBySnapshot: WeakMap<Snapshot, readonly number[]> = new WeakMap();

export function idsInPart({ kind, snapshot }: Part): readonly number[] {
  const type = kind.type as PlainType | null;
  if (!type?.hasReferences) return NO_IDS;
  const key = snapshot as Snapshot;
  if (!idsBySnapshot.has(key)) {
    const ids = new Set<number>();
    withoutUnresolved(type, type.root, key[0], (id) => !!ids.add(id));
    idsBySnapshot.set(key, [...ids]);
  }
  return idsBySnapshot.get(key)!;
}

/** The entities in a key or an item. `ids` are those outside its parts. */
export function referredBy(bits: Payload, ids: Marks["ids"]): number[] {
  return ids.map(({ id }) => id).concat(...partsIn(bits).map(idsInPart));
}

/** What a collection that can hold entities gets in its port, so that its edits say where each key and item ends. */
export function marking(info: SyncableInfo): Pick<ServerPort, "info" | "markItem"> {
  /** By object, the references outside its parts, from the last time that it was encoded. */
  const idsByItem = new WeakMap<object, Marks["ids"]>();
  const marked = (codec: ValueCodec): ValueCodec => ({
    ...codec,
    write(writer, value, guard) {
      // An object is encoded aside, and comes to `markItem` if it is sent.
      const isAside = writer instanceof PartWriter;
      if (isAside) writer.marks = { ids: [], values: [] };
      codec.write(writer, value, guard);
      if (!isAside) return void writer.marks?.values.push({ end: writer.bitLength, isEntity: value instanceof Entity });
      if (isObject(value)) idsByItem.set(value as object, writer.marks!.ids);
      writer.marks = null;
    },
  });
  return {
    info: { ...info, key: info.key && marked(info.key), item: marked(info.item!) },
    markItem({ marks, bitLength: end }, item, bits) {
      const ids = idsByItem.get(item)!;
      const value: MarkedValue = { end, isEntity: false, object: { bits, ids } };
      for (const id of referredBy(bits, ids)) marks!.ids.push({ id, at: end - 1 });
      marks!.values.push(value);
    },
  };
}
