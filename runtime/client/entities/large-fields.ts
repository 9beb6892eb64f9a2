import { isLargeSnapshot } from "../../store/paged.js";
import { type Blob, type Rows, sameBlob } from "../../store/rows.js";
import type { Referent, Resolver } from "../../wire/values/codecs.js";
import { Entity } from "../../world/entity.js";
import type { EntityType, FieldInfo } from "../../world/schema/protocol.js";
import { LargeField } from "./large-field.js";

/** Gives copies of the fields in a row. */
type Decode = (row: number, resolver: Resolver) => unknown[];

/** All that a large field's copy follows from. */
interface Source {
  /** The field's words, with each blob in the place of its word. References that read null are left out. */
  readonly parts: readonly (number | Blob)[];
  readonly exact: Float64Array | undefined;
  readonly referents: ReadonlyMap<number, Referent | null>;
}

function sameSource(a: Source, b: Source): boolean | undefined {
  const referents = [...a.referents].filter(([, referent]) => referent);
  // A predicted spawn has got its real id since.
  if (referents.some(([id, referent]) => (referent!.id | 0) !== id)) return undefined;
  // An entity that has left the view and come back is another object with the same id.
  const isReplaced = referents.some(([id, referent]) => b.referents.get(id) !== referent);
  return !isReplaced && sameBlob(a.parts, b.parts, false) && sameBlob(a.exact, b.exact);
}

/** Keeps a large field as its snapshot, so that neither a callback nor a judgement copies it to see if it has changed. */
export class LargeFields {
  private readonly sources: WeakMap<LargeField, Source> = new WeakMap();

  constructor(
    private readonly rows: Rows,
    /** A row for what is decoded, when that is not all of another. */
    private readonly part: number,
    private readonly resolver: Resolver,
  ) {}

  /** What `decode` gives for the row, with a `LargeField` in place of each large copy. */
  decode(type: EntityType, row: number, exact: Float64Array | undefined, decode: Decode): unknown[] {
    const { rows, part, resolver } = this;
    const { codec, fields } = type;
    const words = codec.blobs.filter((word) => isLargeSnapshot(rows.blobs.get(row + word)));
    if (words.length === 0) return decode(row, resolver);
    const isLarge = fields.map(({ words: [start, end] }) => words.some((word) => word >= start && word < end));
    codec.fillDefaults(rows, part);
    for (const [index, field] of fields.entries()) if (!isLarge[index]) rows.copy(codec, row, part, ...field.words);
    return decode(part, resolver).map((copy, index) =>
      isLarge[index] ? this.standIn(type, index, this.sourceOf(type, fields[index]!, row, exact), decode) : copy,
    );
  }

  private sourceOf(type: EntityType, field: FieldInfo, row: number, exact: Float64Array | undefined): Source {
    const { rows, resolver } = this;
    const [start, end] = field.words;
    const referents = new Map<number, Referent | null>();
    const isAbsent = (id: number): boolean => !referents.set(id, resolver.resolve(id, [Entity])).get(id);
    const parts = Array.from(rows.words.subarray(row + start, row + end), (word, n) => {
      const at = start + n;
      if (!type.codec.blobs.includes(at)) return type.references.includes(at) && isAbsent(word) ? 0 : word;
      const blob = rows.blobs.get(row + at)!;
      return type.plainReferences?.find((plain) => plain.word === at)?.without(blob as unknown[], isAbsent) ?? blob;
    });
    return { parts, exact: exact?.subarray(...field.exact), referents };
  }

  private standIn({ codec, fields }: EntityType, index: number, source: Source, decode: Decode): LargeField {
    const { rows, part, sources } = this;
    const start = part + fields[index]!.words[0];
    const resolve = (id: number): Referent | null => source.referents.get(id | 0) ?? null;
    const copy = (): unknown => {
      codec.fillDefaults(rows, part);
      for (const [n, each] of source.parts.entries()) {
        if (typeof each === "number") rows.words[start + n] = each;
        else rows.blobs.set(start + n, each);
      }
      return decode(part, { resolve, require: resolve })[index];
    };
    const field = new LargeField(copy, (other) => sameSource(source, sources.get(other)!));
    sources.set(field, source);
    return field;
  }
}
