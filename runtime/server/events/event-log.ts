import type { Audience } from "../../wire/access.js";
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { type EncodedEvent, RELATE, SPAWN, writeIndexedPayload, writeRelations } from "../../wire/messages/events.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";
import type { Announcer } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { TickClock } from "../tick-clock.js";
import type { EventPayload } from "./marked-bits.js";

const NO_EVENTS: readonly LoggedEvent[] = [];
export const NO_PAYLOAD: Payload = { words: new Int32Array(0), bitLength: 0 };

/** Who an event is for, beyond those who see its entity. */
export interface Address {
  /** For an RPC or an edit: the syncable that it belongs to, and who may see it. */
  readonly holder?: number;
  readonly audience?: Audience;
  /** Says which players, by id, were chosen when the event was made. */
  readonly recipients?: ((id: number) => boolean) | null;
}

/** An event as the server holds it until the end of its tick. */
export interface LoggedEvent extends EncodedEvent {
  /** Counts all events of this server. */
  readonly serial: number;
  readonly payload: EventPayload;
  /** Null for a reply. */
  readonly replica: ServerReplica | null;
  readonly holder: number;
  readonly audience: Audience | null;
  readonly recipients: ((id: number) => boolean) | null;
}

/** What has happened in the open tick, in order. */
export class EventLog implements Announcer {
  /** That of the next event. */
  serial: number = 0;
  private events: LoggedEvent[] = [];
  private readonly out: BitWriter = new BitWriter();
  /** Null while it is in use. A warning's listener may send an RPC in the middle of another's arguments. */
  private body: BitWriter | null = null;

  constructor(private readonly clock: TickClock) {}

  /** What `take` will give. */
  get open(): readonly LoggedEvent[] {
    return this.events;
  }

  create(kind: number, subject: ServerReplica | number, payload: Payload, address: Address = {}): LoggedEvent {
    const replica = typeof subject === "number" ? null : subject;
    const { holder = ON_ENTITY, audience = null, recipients = null } = address;
    const id = replica?.id ?? (subject as number);
    return {
      tick: this.clock.openTick,
      kind,
      id,
      payload,
      serial: this.serial++,
      replica,
      holder,
      audience,
      recipients,
    };
  }

  /** Nothing follows an entity's DESTROY, whatever game code still does with it. */
  add(event: LoggedEvent): void {
    if (!event.replica?.diedAt) this.events.push(event);
  }

  announce(kind: number, replica: ServerReplica): void {
    if (kind === RELATE)
      writeRelations(this.out.reset(), { ownerId: replica.ownerId, parentId: replica.parent?.id ?? 0 });
    this.add(this.create(kind, replica, kind === RELATE ? this.out.toPayload() : NO_PAYLOAD));
  }

  retract(replica: ServerReplica): void {
    const spawn = this.events.findLastIndex((event) => event.replica === replica && event.kind === SPAWN);
    for (const event of this.events.splice(spawn)) if (event.replica !== replica) this.events.push(event);
  }

  retractAll(replicas: ReadonlySet<ServerReplica>): void {
    this.events = this.events.filter(({ replica }) => !replica || !replicas.has(replica));
  }

  /** The payload of an RPC, an edit or a reply. It keeps its marks if it names an entity, or if told to. */
  encode(index: number, write: (out: BitWriter) => void, keepsMarks: boolean = false): EventPayload {
    const body = this.body ?? new BitWriter();
    this.body = null;
    const marks = (body.marks ??= { ids: [], values: [] });
    write(body.reset());
    this.body = body;
    writeIndexedPayload(this.out.reset(), index, body);
    const payload = this.out.toPayload();
    if (!keepsMarks && marks.ids.length === 0) return payload;
    body.marks = null;
    return { ...payload, marked: { ...marks, index, bits: body.toPayload() } };
  }

  take(): readonly LoggedEvent[] {
    const { events } = this;
    if (events.length === 0) return NO_EVENTS;
    this.events = [];
    return events;
  }
}
