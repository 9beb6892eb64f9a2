import type { Audience } from "../wire/access.js";
import { BitWriter, type Payload } from "../wire/bits/bit-writer.js";
import type { EncodedEvent } from "../wire/messages/events.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

export const NO_PAYLOAD: Payload = { words: new Int32Array(0), bitLength: 0 };

/** Who an event is for, beyond those who see its entity. */
export interface Address {
  readonly holder?: number;
  readonly audience?: Audience;
  readonly recipients?: ((player: ServerPlayer) => boolean) | null;
  /** For an RPC between two states, after a change of visibility: the players who could see it at the call. */
  readonly witnesses?: ReadonlySet<ServerPlayer> | null;
}

export interface LoggedEvent extends EncodedEvent {
  /** For a spawn, the record that strangers get, once one has needed it. */
  payload: Payload;
  /** Null for a reply. */
  readonly replica: ServerReplica | null;
  readonly holder: number;
  readonly audience: Audience | null;
  readonly recipients: ((player: ServerPlayer) => boolean) | null;
  readonly witnesses: ReadonlySet<ServerPlayer> | null;
}

/** What has happened since the last state was sent, in order. */
export class EventLog {
  events: LoggedEvent[] = [];
  /** The tick that new events get: the running one until its bookkeeping is done, and then the next. */
  tick: number = 1;
  /** While `onSyncRequested` runs for one player, takes the RPCs and contents in place of the log. */
  diverted: ((event: LoggedEvent) => void) | null = null;
  /** Set while states are composed. A collection that changed then would reach some players twice. */
  sending: boolean = false;
  private readonly out: BitWriter = new BitWriter();
  /** Null while it is in use. A warning's listener may send an RPC in the middle of another's arguments. */
  private body: BitWriter | null = null;

  create(kind: number, subject: ServerReplica | number, payload: Payload, address: Address = {}): LoggedEvent {
    const replica = typeof subject === "number" ? null : subject;
    const { holder = ON_ENTITY, audience = null, recipients = null, witnesses = null } = address;
    const tick = this.diverted ? this.tick - 1 : this.tick;
    const id = replica?.id ?? (subject as number);
    return { tick, kind, id, payload, replica, holder, audience, recipients, witnesses };
  }

  /** Logs what has happened to an entity for all who see it, even during `onSyncRequested`. */
  announce(kind: number, replica: ServerReplica, payload: Payload = NO_PAYLOAD): void {
    this.events.push({ ...this.create(kind, replica, payload), tick: this.tick });
  }

  add(event: LoggedEvent): void {
    if (this.diverted) this.diverted(event);
    else this.events.push(event);
  }

  /** A number, then bits that the client keeps until the event's turn. */
  encode(index: number, write: (out: BitWriter) => void): Payload {
    const body = this.body ?? new BitWriter();
    this.body = null;
    write(body.reset());
    this.body = body;
    this.out.reset().writeCount(index);
    this.out.writePayload(body);
    return this.out.toPayload();
  }

  encodeCounts(...counts: number[]): Payload {
    this.out.reset();
    for (const count of counts) this.out.writeCount(count);
    return this.out.toPayload();
  }

  take(): LoggedEvent[] {
    const { events } = this;
    this.events = [];
    return events;
  }
}
