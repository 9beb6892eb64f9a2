import type { TrackedKind } from "../client/entities/track.js";

import type { Rows } from "../store/rows.js";
import { OWNER, admits } from "../wire/access.js";
import { exactRowsOf } from "../wire/decoder/plain-values.js";
import { RowDecoder, rowLayoutOf } from "../wire/decoder/row-decoder.js";
import type { ClassLayout, ScalarMeaning, ValueLayout } from "../wire/layout/layout.js";
import { exactWidth, isPair, valuesIn } from "../wire/layout/leaves.js";
import { scalarValue, setRotation } from "../wire/plain/scalars.js";
import { clamp } from "../wire/values/fit.js";
import type { ExactRows } from "../wire/values/exact-rows.js";
import { EVERYONE } from "../world/schema/client-half.js";
import type { Kind } from "../world/schema/kinds.js";
import { hasSameWords } from "./build-types.js";
import type { Link } from "./links.js";
import { putTree, treeAt } from "./trees.js";

/** The index of each scalar's first exact value. */
function exactIndexes({ fields }: ClassLayout): Map<ValueLayout, number> {
  const indexes = new Map<ValueLayout, number>();
  for (const { exact, value } of fields) {
    let [index] = exact;
    for (const part of index < exact[1] ? valuesIn(value) : []) {
      if (exactWidth(part) > 0) indexes.set(part, index);
      index += exactWidth(part);
    }
  }
  return indexes;
}

/**
 * Reads the rows of a server's class. Such a row starts with that of the client's class, and each value that means the
 * same on both sides is decoded straight into its place there. Only the others follow it, and have to be fitted.
 */
export class BridgedKind implements TrackedKind {
  readonly type: TrackedKind["type"];
  readonly exactRows: TrackedKind["exactRows"];
  readonly own: Kind | undefined;
  private readonly sentExact: ExactRows;
  /** For each of the client's exact values: its scalar and its index, and the same for the server's if there is one. */
  readonly exactLinks: [ValueLayout, number, twin?: ValueLayout | undefined, sentIndex?: number | undefined][];

  /** It moves the words of `sent` to their places in the joint row. */
  constructor(
    /** Of the server's class. */
    readonly index: number,
    { wire: sent, isRewound }: { readonly wire: ClassLayout; readonly isRewound?: boolean },
    client: { readonly wire: ClassLayout; readonly kind: Kind } | undefined,
    links: readonly Link[],
    /** Those of the links that need no fitting. */
    shared: readonly Link[],
    /** Gives the values that the server lacks their defaults. */
    fillMissing: (rows: Rows, row: number) => void,
  ) {
    const own = (this.own = client?.kind);
    const ownLayout = client?.wire;
    const isForOwner = ({ audience }: Link): boolean => (audience.roles & OWNER) !== 0;
    const twins = new Map(links.filter(isForOwner).map(({ from, to }) => [to.layout, from.layout]));
    const places = new Map<ValueLayout, ValueLayout>();
    for (const link of links.filter(({ from, to }) => hasSameWords(from, to))) {
      const parts = valuesIn(link.to.layout!);
      for (const [index, part] of valuesIn(link.from.layout!).entries()) {
        if (shared.includes(link)) places.set(part, parts[index]!);
        if (isForOwner(link) && link.isLeaf) twins.set(parts[index], part);
      }
    }
    const moved: number[] = [];
    let size = ownLayout?.size ?? 0;
    for (const part of sent.fields.flatMap(({ value }) => valuesIn(value))) {
      if (!("codes" in part)) continue;
      const place = places.get(part) as typeof part | undefined;
      const word = place?.word ?? size;
      part.codes.forEach((_, index) => (moved[part.word + index] = word + index));
      if (!place) size += isPair(part.codes[0]!) ? 2 : part.codes.length;
      (part as { word: number }).word = word;
    }
    const sections = sent.sections.map(({ audience, blocks }) => ({
      audience,
      blocks: blocks.map((words) => words.map((word) => moved[word]!)),
    }));
    // The server's fields come last, so that their codes are the ones that count for a word.
    const joint = { ...sent, size, sections, fields: [...(ownLayout?.fields ?? []), ...sent.fields] };
    const decoder = new RowDecoder(joint);
    const mayHide = shared.filter(({ audience }) => audience.roles !== EVERYONE.roles || audience.groups.length > 0);
    const audienceAt = (index: number): Link["audience"] =>
      links.find(({ to }) => valuesIn(ownLayout!.fields[index]!.value).includes(to.layout!))?.audience ?? EVERYONE;
    this.type = {
      view: own?.type.view ?? null,
      rewind: own?.type.rewind ?? (isRewound ? {} : null),
      fields: own?.type.view ? own.type.fields.map((_, index) => ({ audience: audienceAt(index) })) : [],
      codec: {
        ...rowLayoutOf(joint),
        readWhole(input, rows, at, access) {
          own?.type.codec.fillDefaults(rows, at);
          fillMissing(rows, at);
          decoder.readWhole(input, rows, at, access);
          for (const { to, audience } of mayHide)
            if (!admits(audience, access)) putTree(to.layout!, rows, at, to.blank!());
        },
        readDelta: (input, rows, to, base, older, slope, access) =>
          decoder.readDelta(input, { rows, to, base, older, slope }, access),
      },
    };

    const sentExact = (this.sentExact = exactRowsOf(sent));
    const start = own?.exactRows.size ?? 0;
    const sentIndexes = exactIndexes(sent);
    this.exactRows = {
      size: start + sentExact.size,
      blobs: [],
      read: (input, rows, to, base) => sentExact.read(input, rows, to + start, base < 0 ? base : base + start),
    };
    this.exactLinks = [...(ownLayout ? exactIndexes(ownLayout) : [])].map(([part, index]) => {
      const twin = twins.get(part);
      return [part, index, twin, twin && exactWidth(twin) === exactWidth(part) ? sentIndexes.get(twin) : undefined];
    });
  }

  /** Fills the client's part of an owner's exact values. Where the server has none, they are those of the row. */
  fitExact(rows: Rows, row: number, exactRow: number): void {
    const { exactRows } = this.own!;
    const { values } = exactRows;
    const sent = this.sentExact.load(rows, exactRow + exactRows.size);
    for (const [part, index, twin, sentIndex] of this.exactLinks) {
      if (part.kind === "quaternion") {
        const rounded = (): number[] => Object.values(setRotation({} as never, treeAt(part, rows, row), part.bits));
        values.set(sentIndex === undefined ? rounded() : sent.subarray(sentIndex, sentIndex + 4), index);
        continue;
      }
      const source = (twin?.kind === "float" ? twin : part) as ValueLayout & ScalarMeaning;
      const value = sent[sentIndex!] ?? (scalarValue(source, treeAt(source, rows, row), undefined) as number);
      const range = "grid" in part ? part.grid : "range" in part && part.range;
      values[index] = range ? clamp(value, Number(range.min), Number(range.max), 0) : value;
    }
    values[values.length - 1] = sent.at(-1)!;
    exactRows.store(rows, exactRow);
  }
}
