import { revealsSmoothField } from "../../client/entities/track.js";
import type { DecodedChange, DecodedEvent, DecodedState } from "../../decoding/decoded-state.js";
import { Findings } from "../../saves/findings.js";
import { Rows } from "../../store/rows.js";
import { admits } from "../../wire/access.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { DESTROY, EDIT, HIDE } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import { Entity } from "../../world/entity.js";
import type { CollectionLink } from "./class-match.js";
import { ConvertedEntity } from "./converted-entity.js";
import { type FitContext, Fitter, type Migrate } from "./fitter.js";
import { type Edit, writeEdit } from "./recorded-collection.js";
import type { FieldValues, RecordedEntity } from "./recorded-entity.js";
import { type RecordedEvent, RecordedWorld } from "./recorded-world.js";
import type { SchemaMatch } from "./schema-match.js";

/**
 * Turns the decoded states of another schema into those of the present one, in their order from a baseline on. Replies
 * are left out, and so is all about an entity or a member that has no place.
 */
export class Converter {
  private readonly world: RecordedWorld;
  private readonly rows: Rows = new Rows();
  private readonly entities: Map<RecordedEntity, ConvertedEntity> = new Map();
  private readonly fitContext: FitContext;

  constructor(
    private readonly schema: SchemaMatch,
    migrate: Migrate | undefined,
  ) {
    this.world = new RecordedWorld(schema.recorded);
    // A recording has been checked whole, so these findings are not news.
    this.fitContext = { findings: new Findings(), migrate, entity: schema.standInsFor(this.world.entities) };
  }

  convert(state: DecodedState): DecodedState {
    const { tick } = state;
    const { events: recorded, changed } = this.world.follow(state);
    const events = recorded.flatMap((each) => (this.schema.of(each.entity) && this.convertEvent(each)) ?? []);
    const changes: DecodedChange[] = [];
    for (const [source, change] of changed) {
      const row = this.entities.get(source)?.take(source.values);
      if (row) changes.push({ id: source.id, row, pacing: change?.pacing });
    }
    for (const { entity } of recorded) this.refreshCollections(entity, tick, events);
    for (const entity of changed.keys()) this.refreshCollections(entity, tick, events);
    return { ...state, events, changes };
  }

  private convertEvent({ event, entity: recorded, values, args, edit }: RecordedEvent): DecodedEvent | null {
    if (values) return this.convertRecord(event, values, recorded);
    const entity = this.entities.get(recorded)!;
    if (args) return this.convertCall(event, args, entity);
    if (edit) {
      const link = entity.match.collections.find(({ source }) => source.collection === event.index);
      if (!link?.takesEdits || entity.stale.has(link)) return null;
      return { ...event, index: link.index, payload: payloadOf(entity, link, entity.fitter.edit(link, edit)) };
    }
    if (event.kind === DESTROY || event.kind === HIDE) {
      entity.free();
      this.entities.delete(recorded);
    }
    return event;
  }

  private convertRecord(event: DecodedEvent, values: FieldValues, recorded: RecordedEntity): DecodedEvent {
    const header = event.header as RecordHeader;
    const match = this.schema.of(recorded)!;
    const known = this.entities.get(recorded);
    const entity =
      known ?? new ConvertedEntity(recorded, match, new Fitter(match, recorded.id, this.fitContext), this.rows);
    this.entities.set(recorded, entity);
    const access = { role: header.access.role, groups: this.schema.groupsFrom(header.access.groups) };
    // The recording and the client each empty a collection that their own schema hides, and the two may disagree.
    for (const link of match.collections.filter(({ takesEdits }) => takesEdits)) {
      const isRecorded = admits(match.recorded.syncables[link.source.collection!]!.audience, header.access);
      const isEmptied = known && !admits(match.type.syncables[link.index]!.audience, access);
      if (!isRecorded || isEmptied) entity.stale.add(link);
    }
    const jumps = event.jumps || (known !== undefined && revealsSmoothField(match.type, known.access, access));
    entity.reset(access);
    return { ...event, header: { ...header, typeIndex: match.index, access }, row: entity.take(values), jumps };
  }

  /** A client has no writer for arguments, so they stay values until the call runs. */
  private convertCall(event: DecodedEvent, args: readonly unknown[], { match }: ConvertedEntity): DecodedEvent | null {
    const link = match.rpcs.get(event.index!);
    if (!link) return null;
    const fit = (resolver: Resolver): unknown[] => {
      const resolve: FitContext["entity"] = (id, is) => ({ is, object: resolver.resolve(id as number, [Entity]) });
      return new Fitter(match, event.id, { ...this.fitContext, entity: resolve }).args(link, args);
    };
    return { ...event, index: link.index, args: fit };
  }

  private refreshCollections(recorded: RecordedEntity, tick: number, events: DecodedEvent[]): void {
    const entity = this.entities.get(recorded);
    if (!entity || entity.stale.size === 0) return;
    for (const link of entity.stale) {
      const payload = payloadOf(entity, link, entity.contentsOf(link));
      events.push({ tick, kind: EDIT, id: recorded.id, index: link.index, payload });
    }
    entity.stale.clear();
  }
}

/** A collection keeps the bits of its items, to build them again when a reference comes or goes. */
function payloadOf({ match }: ConvertedEntity, { index }: CollectionLink, edit: Edit): Payload {
  const { key, item } = match.type.syncables[index]!;
  const out = new BitWriter();
  writeEdit(out, edit, (entry) => {
    if ("key" in entry) key!.write(out, entry.key, SILENT_GUARD);
    item!.write(out, entry.item, SILENT_GUARD);
  });
  return out.toPayload();
}
