import type { QueuedEvent, QueuedState } from "../../client/playback/state-queue.js";
import type { ReplayParts } from "../../client/tool-access.js";
import { Findings } from "../../saves/findings.js";
import { Rows } from "../../store/rows.js";
import { OWNER, admits } from "../../wire/access.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { packBaseline, writeBaselineBody, writeEntities } from "../../wire/messages/baseline.js";
import { endRuns, writeDeltaHeader, writeRun } from "../../wire/messages/delta.js";
import { DESTROY, EDIT, type EncodedEvent, HIDE, RPC } from "../../wire/messages/events.js";
import { writeEvents, writeIndexedPayload, writeRelations } from "../../wire/messages/events.js";
import { type RecordContext, recordContext, writeRecordHeader } from "../../wire/messages/record.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import { Entity } from "../../world/entity.js";
import type { Header } from "../header.js";
import type { DecodedState, StateDecoder } from "../reel.js";
import type { CollectionLink } from "./class-match.js";
import { ConvertedEntity, type LooseRow } from "./converted-entity.js";
import { type FitContext, Fitter, type Migrate } from "./fitter.js";
import { type Edit, writeEdit } from "./recorded-collection.js";
import type { FieldValues, RecordedEntity } from "./recorded-entity.js";
import type { RecordedEvent, RecordedStates } from "./recorded-states.js";
import type { SchemaMatch } from "./schema-match.js";

function payloadOf(write: (out: BitWriter) => void): Payload {
  const out = new BitWriter();
  write(out);
  return out.toPayload();
}

const EMPTY = /* @__PURE__ */ payloadOf(() => {});

/**
 * Turns each recorded state into one of the present schema, and has the client's reader read that. A client has no
 * writer for rows and arguments, so they take no bits: they wait here, in the order in which the reader asks for them.
 */
export class Converter implements StateDecoder {
  private readonly rows: Rows = new Rows();
  private readonly entities: Map<RecordedEntity, ConvertedEntity> = new Map();
  private readonly fitContext: FitContext;
  private readonly recordContext: RecordContext;
  /** Of the state that is being converted. */
  private waitingRows: LooseRow[] = [];
  private waitingArgs: NonNullable<QueuedEvent["args"]>[] = [];
  private readonly withStale: Set<ConvertedEntity> = new Set();

  constructor(
    private readonly schema: SchemaMatch,
    private readonly states: RecordedStates,
    private readonly header: Pick<Header, "groups" | "sendEvery">,
    private readonly reader: ReplayParts["reader"],
    migrate: Migrate | undefined,
  ) {
    const { entities } = schema.protocol;
    // The whole file has been checked, so these findings are not news.
    this.fitContext = { findings: new Findings(), migrate, entity: schema.standInsFor(states.entities) };
    this.recordContext = recordContext(entities.length, schema.groupsFrom(header.groups));
    reader.codecs = entities.map(({ codec }) => {
      const read = (_input: BitReader, rows: Rows, at: number): void => {
        const { words, blobs } = this.waitingRows.pop()!;
        rows.words.set(words, at);
        codec.blobs.forEach((word, index) => rows.blobs.set(at + word, blobs[index]!));
      };
      return { readWhole: read, readDelta: read };
    });
  }

  readBaseline(message: Uint8Array, tail: number): DecodedState {
    const { tick, earlier, records, later } = this.states.readBaseline(message);
    const before = this.convertEvents(earlier);
    const kept = this.convertEvents(records);
    const list = payloadOf((out) =>
      writeEntities(out, kept, ({ payload }) => out.splice(payload.words, 0, payload.bitLength)),
    );
    const [head, last] = this.convertAroundTail(later, tail);
    this.refreshCollections(tick, last);
    const converted = packBaseline(writeBaselineBody(tick, before, list, head.concat(last)), false);
    return { state: this.deliver(() => this.reader.readBaseline(converted)), tail: last.length };
  }

  readDelta(message: Uint8Array, tail: number): DecodedState {
    const { bases, events, changed } = this.states.readDelta(message);
    const [head, last] = this.convertAroundTail(events, tail);
    const runs = payloadOf((out) => this.writeRuns(out, changed));
    this.refreshCollections(bases.tick, last);
    const converted = payloadOf((out) => {
      writeDeltaHeader(out, bases, this.header.sendEvery, false, null);
      writeEvents(out, head.concat(last), 0, bases.tick);
      out.splice(runs.words, 0, runs.bitLength);
    });
    return { state: this.deliver(() => this.reader.readDelta(BitReader.fromPayload(converted))), tail: last.length };
  }

  private deliver(read: () => QueuedState | null): QueuedState | null {
    this.waitingRows.reverse();
    const args = this.waitingArgs.reverse();
    const state = read();
    state?.events.forEach((event, index, events) => {
      if (event.kind === RPC) events[index] = { ...event, args: args.pop()! };
    });
    this.waitingRows = [];
    this.waitingArgs = [];
    return state;
  }

  private convertAroundTail(events: readonly RecordedEvent[], tail: number): [EncodedEvent[], EncodedEvent[]] {
    const split = Math.max(0, events.length - tail);
    return [this.convertEvents(events.slice(0, split)), this.convertEvents(events.slice(split))];
  }

  /** Replies are left out, and so is all about an entity or a member that has no place. */
  private convertEvents(events: readonly RecordedEvent[]): EncodedEvent[] {
    return events.flatMap((event) => {
      const payload = event.entity && this.schema.of(event.entity) && this.convertEvent(event, event.entity);
      return payload ? { tick: event.tick, kind: event.kind, id: event.id, payload } : [];
    });
  }

  private convertEvent(
    { kind, record, call, edit, relations }: RecordedEvent,
    recorded: RecordedEntity,
  ): Payload | null {
    if (record) return this.convertRecord(record, recorded);
    const entity = this.entities.get(recorded)!;
    if (call) return this.convertCall(call, entity);
    if (relations) return payloadOf((out) => writeRelations(out, relations));
    if (edit) {
      const link = entity.match.collections.find(({ source }) => source.collection === edit.index);
      return link?.takesEdits && !entity.stale.has(link)
        ? editPayload(entity, link, entity.fitter.edit(link, edit))
        : null;
    }
    if (kind === DESTROY || kind === HIDE) {
      entity.free();
      this.entities.delete(recorded);
      this.withStale.delete(entity);
    }
    return EMPTY;
  }

  private convertRecord({ header, values }: NonNullable<RecordedEvent["record"]>, recorded: RecordedEntity): Payload {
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
    entity.reset();
    return payloadOf((out) => {
      writeRecordHeader(out, { ...header, typeIndex: match.index, access }, this.recordContext);
      this.writeValues(out, entity, values, access.role);
    });
  }

  private convertCall({ index, args }: NonNullable<RecordedEvent["call"]>, entity: ConvertedEntity): Payload | null {
    const { match, recorded } = entity;
    const link = match.rpcs.get(index);
    if (!link) return null;
    this.waitingArgs.push((resolver: Resolver) => {
      const resolve: FitContext["entity"] = (id, is) => ({ is, object: resolver.resolve(id as number, [Entity]) });
      return new Fitter(match, recorded.id, { ...this.fitContext, entity: resolve }).args(link, args);
    });
    return payloadOf((out) => writeIndexedPayload(out, link.index, EMPTY));
  }

  private writeRuns(out: BitWriter, changed: ReadonlySet<RecordedEntity>): void {
    let skip = 0;
    for (const recorded of changed.size > 0 ? this.states.inOrder : []) {
      const entity = this.entities.get(recorded);
      if (entity && changed.has(recorded)) {
        writeRun(out, skip, 1);
        this.writeValues(out, entity, recorded.values, recorded.access.role);
        skip = 0;
      } else if (entity) skip++;
    }
    endRuns(out);
  }

  private writeValues(out: BitWriter, entity: ConvertedEntity, values: FieldValues, role: number): void {
    this.waitingRows.push(entity.take(values));
    if (role === OWNER) entity.writeExact(out, values);
    if (entity.stale.size > 0) this.withStale.add(entity);
  }

  private refreshCollections(tick: number, events: EncodedEvent[]): void {
    for (const entity of this.withStale) {
      for (const link of entity.stale) {
        events.push({
          tick,
          kind: EDIT,
          id: entity.recorded.id,
          payload: editPayload(entity, link, entity.contentsOf(link)),
        });
      }
      entity.stale.clear();
    }
    this.withStale.clear();
  }
}

function editPayload({ match }: ConvertedEntity, { index }: CollectionLink, edit: Edit): Payload {
  const { key, item } = match.type.syncables[index]!;
  const bits = payloadOf((out) =>
    writeEdit(out, edit, (entry) => {
      if ("key" in entry) key!.write(out, entry.key, SILENT_GUARD);
      item!.write(out, entry.item, SILENT_GUARD);
    }),
  );
  return payloadOf((out) => writeIndexedPayload(out, index, bits));
}
