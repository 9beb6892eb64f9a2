/** Peers whose every byte a test writes. */
import { deflateSync } from "fflate";
import type { ClientOptions, DisconnectReason, Link, LinkReceiver } from "netgen";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { BASELINE_HEADER_BYTES } from "../../runtime/wire/messages/baseline.js";
import { readClose } from "../../runtime/wire/messages/close.js";
import { basesOf, endRuns, writeBases, writeFeedback } from "../../runtime/wire/messages/delta.js";
import { type EncodedEvent, writeEvents } from "../../runtime/wire/messages/events.js";
import { type Hello, writeHello } from "../../runtime/wire/messages/hello.js";
import { writeAck } from "../../runtime/wire/messages/input.js";
import { writeViews } from "../../runtime/wire/messages/view-time.js";
import {
  BASELINE,
  CLOSE,
  DELTA,
  INPUT,
  REQUEST,
  TYPE_BITS,
  WELCOME,
  messageType,
  startMessage,
} from "../../runtime/wire/messages/message-type.js";
import { recordContext, writeRecordHeader } from "../../runtime/wire/messages/record.js";
import { type LinkWelcome, readWelcome, writeWelcome } from "../../runtime/wire/messages/welcome.js";
import { createClient, protocol } from "../fixtures/hostile/generated/index.js";
import type { Game } from "../scenes/hostile.js";

type Write = (out: BitWriter) => void;

export function message(type: number, write: Write = () => {}) {
  const out = startMessage(new BitWriter(), type);
  write(out);
  return out.toBytes();
}

export function bodyOf(bytes: Uint8Array) {
  const input = BitReader.fromBytes(bytes);
  input.skip(TYPE_BITS);
  return input;
}

export function typeIndexOf(name: string) {
  return protocol.entities.findIndex((type) => type.name === name);
}

export function hello(changes: Partial<Hello> = {}) {
  return writeHello({ schemaHash: protocol.hash, token: new Uint8Array(0), newestState: 0, data: "", ...changes });
}

export function ack(tick: number, writeInputs: Write = (out) => out.writeCount(0)) {
  return message(INPUT, (out) => {
    writeAck(out, { tick, mask: 0, stampMs: 0 });
    writeInputs(out);
  });
}

/** An input for one tick, with a writer for each controller's part. */
export function input(tick: number, controllers: [id: number, write: Write][] = []) {
  return ack(0, (out) => {
    out.writeCount(1);
    out.writeSigned(tick);
    out.writeBoolean(true);
    writeViews(out, [{ from: 0, to: 0, fraction: 0 }], 0, 1);
    out.writeCount(controllers.length);
    for (const [id, write] of controllers) {
      out.writeCount(id);
      out.writeCount(typeIndexOf("Pilot"));
      write(out);
    }
  });
}

export function request(id: number, className: string, name: string, writeArguments: Write) {
  const index = protocol.entities[typeIndexOf(className)]!.requests.findIndex((each) => each.name === name);
  return message(REQUEST, (out) => {
    for (const count of [0, id, index]) out.writeCount(count);
    writeArguments(out);
  });
}

/** One end of a link that has no delay. */
export class ScriptedLink implements Link {
  datagramBytes = 0;
  bufferedBytes = 0;
  isOpen = true;
  readonly received: Uint8Array[] = [];
  receiver!: LinkReceiver;

  get reason(): DisconnectReason | undefined {
    const [close] = this.ofType(CLOSE);
    return close && readClose(bodyOf(close));
  }

  get token() {
    return readWelcome(bodyOf(this.ofType(WELCOME)[0]!), protocol.groups.length).token;
  }

  ofType(type: number) {
    return this.received.filter((bytes) => messageType(bytes) === type);
  }

  say(...messages: Uint8Array[]) {
    for (const bytes of messages) this.receiver.receive(bytes);
    return this;
  }

  listen(receiver: LinkReceiver) {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array) {
    this.received.push(bytes);
  }

  close() {
    this.isOpen = false;
  }
}

/** A connection to the game's server that has said nothing yet. */
export function rawClient(game: Game) {
  const link = new ScriptedLink();
  game.server.accept(link);
  return link;
}

export function welcome(changes: Partial<LinkWelcome> = {}) {
  const timing = { tickRate: 30, sendEvery: 1, maxLeadTicks: 150, maxRewindTicks: 30, graceMs: 15_000, heldMs: 0 };
  const rest = { playerId: 1, seed: 0, token: new Uint8Array(16), groups: [true], maxMessageBytes: 1000 };
  return writeWelcome({ ...timing, ...rest, isRestored: false, ...changes });
}

/** A real client that has said hello to a server which the test plays. */
export function rawServer(options: ClientOptions = {}) {
  const clock = new VirtualClock();
  const client = createClient({ ...options, clock });
  const errors: Error[] = [];
  const link = new ScriptedLink();
  const dialledAt: number[] = [];
  client.on("error", (error) => errors.push(error));
  const connected = client.connect(() => {
    if (dialledAt.push(clock.now()) > 1) throw new Error("Nobody answers.");
    return link;
  });
  connected.catch(() => {});
  function play(ms: number, frameMs = 10) {
    for (let left = ms; left > 0; left -= frameMs) {
      clock.advanceTo(clock.now() + Math.min(left, frameMs));
      client.update();
    }
  }
  return { client, link, clock, errors, dialledAt, connected, play };
}

export function packBaseline(size: number, packed: Uint8Array) {
  const bytes = new Uint8Array(BASELINE_HEADER_BYTES + packed.length);
  bytes[0] = BASELINE;
  new DataView(bytes.buffer).setUint32(1, size, true);
  bytes.set(packed, BASELINE_HEADER_BYTES);
  return bytes;
}

/** A baseline of boards, whose ids count from 1, each with the parent that is given for it. */
export function baseline(tick: number, parentIds: number[] = [0], size = 0) {
  const out = new BitWriter();
  const context = recordContext(protocol.entities.length, [true]);
  const header = { typeIndex: typeIndexOf("Board"), access: context.plainAccess, ownerId: 0, spawnKey: 0 };
  for (const count of [tick, 0, parentIds.length]) out.writeCount(count);
  for (const parentId of parentIds) {
    out.writeCount(0);
    writeRecordHeader(out, { ...header, parentId }, context);
  }
  out.writeCount(0);
  while (out.byteLength < size) out.writeBits(0, 8);
  return packBaseline(out.byteLength, deflateSync(out.toBytes()));
}

export function event(tick: number, kind: number, id: number, write: Write = () => {}): EncodedEvent {
  const out = new BitWriter();
  write(out);
  return { tick, kind, id, payload: out.toPayload() };
}

export function delta(tick: number, events: EncodedEvent[] = []) {
  return message(DELTA, (out) => {
    writeBases(out, basesOf(tick, tick - 1, tick - 1), 1);
    out.writeBoolean(false);
    writeFeedback(out, null);
    writeEvents(out, events, 0, tick);
    endRuns(out);
  });
}
