import type { Link, LinkReceiver } from "netgen";
import { DATAGRAM_BYTES } from "../../runtime/transports/signals.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { TAKES_VIEWS } from "../../runtime/wire/link.js";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { ACK_MASK_BITS, writeAck } from "../../runtime/wire/messages/input.js";
import { INPUT, startMessage } from "../../runtime/wire/messages/message-type.js";
import type { LinkKind } from "../workloads/definitions.js";
import type { Sink } from "./side.js";

const out = new BitWriter();

export function helloPacket(schemaHash: string): Uint8Array {
  return writeHello({ schemaHash, token: new Uint8Array(0), newestState: 0, data: "" });
}

/** What a client that has lost nothing and has no controller sends every tick. */
export function ackPacket(tick: number, nowMs: number): Uint8Array {
  writeAck(startMessage(out, INPUT), { tick, mask: 2 ** ACK_MASK_BITS - 1, stampMs: Math.floor(nowMs) & 0xffff });
  out.writeCount(0);
  return out.toBytes();
}

/** A link without a socket. It hands what is sent to a sink, and `receiver` is the way in. */
export class FakeLink implements Link {
  readonly [TAKES_VIEWS]: boolean = true;
  readonly bufferedBytes: number = 0;
  readonly datagramBytes: number;
  receiver!: LinkReceiver;
  reliableCount: number = 0;

  constructor(
    kind: LinkKind,
    private readonly sink: Pick<Sink, "take">,
  ) {
    this.datagramBytes = kind === "datagram" ? DATAGRAM_BYTES : 0;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    this.reliableCount++;
    this.sink.take(bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    this.sink.take(bytes);
  }

  close(): void {}
}
