import { type DecodedRow, copyRow } from "../../decoding/decoded-state.js";
import { put } from "../../saves/tags.js";
import type { Rows } from "../../store/rows.js";
import { type Access, OWNER } from "../../wire/access.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { ExactRows } from "../../wire/values/exact-rows.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { ClassMatch, CollectionLink, Link } from "./class-match.js";
import type { Fitter } from "./fitter.js";
import type { Edit } from "./recorded-collection.js";
import type { FieldValues, RecordedEntity } from "./recorded-entity.js";

const NO_ENTITIES: Resolver = { resolve: () => null, require: () => null };

/**
 * A recorded entity's fields as the present class has them. They stand in plain objects, which generated code
 * quantizes as it would an entity. So they take the present ranges and steps, as they would from a server.
 */
export class ConvertedEntity {
  /** The collections that need their whole contents at the end of this state. */
  readonly stale: Set<CollectionLink> = new Set();
  /** That of its newest record, with the present sync groups. */
  access!: Access;
  /** The entity's stand-in, and then that of each syncable. */
  private readonly holders: Record<string, unknown>[] = [{}];
  /** The recorded value that each link was last given. */
  private readonly taken: Map<Link, unknown> = new Map();
  private readonly exactRows: ExactRows;
  private readonly exactRow: number;
  /** The present row, and the one that the next capture fills. */
  private row: number;
  private spare: number;

  constructor(
    readonly recorded: RecordedEntity,
    readonly match: ClassMatch,
    readonly fitter: Fitter,
    private readonly rows: Rows,
  ) {
    const { codec, syncables, exact } = match.type;
    for (const { holder, name } of syncables) {
      this.holders.push({});
      put(this.holderAt(holder), name, this.holders.at(-1));
    }
    this.exactRows = new ExactRows((exact?.count ?? 0) + 1);
    this.exactRow = rows.allocate(this.exactRows.size);
    this.row = rows.allocate(codec.size);
    this.spare = rows.allocate(codec.size);
  }

  /** Before a record, which gives its hidden fields their defaults. */
  reset(access: Access): void {
    this.access = access;
    const { type } = this.match;
    type.codec.fillDefaults(this.rows, this.row);
    const defaults = type.decode(this.rows, this.row, NO_ENTITIES);
    type.fields.forEach(({ holder, name }, index) => put(this.holderAt(holder), name, defaults[index]));
    this.taken.clear();
  }

  take(values: FieldValues): DecodedRow {
    const { match, recorded, rows } = this;
    const { codec, fields } = match.type;
    for (const link of match.fields) {
      const json = link.source.valueIn(values, recorded);
      if (json === undefined || !this.isNews(link, json)) continue;
      const { holder, name } = fields[link.index]!;
      put(this.holderAt(holder), name, this.fitter.field(link, json, this.holderAt(holder)[name]));
    }
    for (const link of match.collections) {
      if (!link.takesEdits && this.isNews(link, link.source.valueIn(values, recorded))) this.stale.add(link);
    }
    if (codec.capture(this.holders[0]!, rows, this.row, this.spare, SILENT_GUARD)) {
      [this.row, this.spare] = [this.spare, this.row];
    }
    if (this.access.role !== OWNER) return copyRow(codec, rows, this.row);
    const { exactRows, exactRow } = this;
    match.type.exact?.capture(this.holders[0]!, exactRows.values);
    exactRows.values[exactRows.values.length - 1] = values.lastExact;
    exactRows.store(rows, exactRow);
    return copyRow(codec, rows, this.row, exactRow, exactRows.size);
  }

  contentsOf(link: CollectionLink): Edit {
    const { recorded, fitter } = this;
    if (link.takesEdits) return fitter.edit(link, recorded.collections[link.source.collection!]!.contents);
    return fitter.contents(link, link.source.valueIn(recorded.values, recorded));
  }

  free(): void {
    for (const row of [this.row, this.spare]) this.rows.free(row, this.match.type.codec.size);
    this.rows.free(this.exactRow, this.exactRows.size);
  }

  private isNews(link: Link, json: unknown): boolean {
    if (this.taken.has(link) && this.taken.get(link) === json) return false;
    this.taken.set(link, json);
    return true;
  }

  private holderAt(holder: number): Record<string, unknown> {
    return this.holders[holder - ON_ENTITY]!;
  }
}
