/** Values that were encoded once for all players, and the places in them at which a player's copy may differ. */
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter, type Marks, type Payload, splice } from "../../wire/bits/bit-writer.js";
import { writeIndexedPayload } from "../../wire/messages/events.js";
import type { ValueCodec } from "../../wire/values/codecs.js";
import { readId, writeId } from "../../wire/values/word-codes.js";
import { Entity } from "../../world/entity.js";

/** The payload of an RPC, an edit or a reply. It has `marked` if it names an entity, or edits a collection that can. */
export interface EventPayload extends Payload {
  readonly marked?: MarkedBody;
}

/** What an indexed payload was made of. */
export interface MarkedBody extends Marks {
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

/** The same codec for a collection's keys or items, which also marks where each ends. */
export function marking(codec: ValueCodec): ValueCodec {
  return {
    ...codec,
    write(writer, value, guard) {
      codec.write(writer, value, guard);
      writer.marks?.values.push({ end: writer.bitLength, isEntity: value instanceof Entity });
    },
  };
}
