/** Input messages that a real client would not send, or not at that moment. */
import { Rows } from "../../runtime/store/rows.js";
import { writeIdleHeader } from "../../runtime/wire/messages/idle.js";
import { writeControllerHeader, writeInput, writeInputHeader } from "../../runtime/wire/messages/input.js";
import { IDLE, INPUT } from "../../runtime/wire/messages/message-type.js";
import { writeViews } from "../../runtime/wire/messages/view-time.js";
import { protocol } from "../fixtures/hostile/generated/index.js";
import { Command } from "../fixtures/hostile/schema/index.js";
import { message, typeIndexOf } from "./peers.js";

const VIEWS = [{ from: 0, to: 0, fraction: 0 }];

/** One tick's input for each of these pilots. `stampMs` must grow from message to message. */
export function aimAt(tick: number, pilotIds: number[], aim: number, stampMs: number) {
  const typeIndex = typeIndexOf("Pilot");
  const { codec } = protocol.entities[typeIndex]!.input!;
  const rows = new Rows();
  const [defaults, row] = [rows.allocate(codec.size), rows.allocate(codec.size)];
  for (const each of [defaults, row]) codec.fillDefaults(rows, each);
  codec.capture(Object.assign(new Command(), { aim }), rows, defaults, row, {} as never);
  return message(INPUT, (out) => {
    writeInputHeader(out, { ack: { tick: 0, mask: 0, stampMs }, first: tick, count: 1, isOrdered: false });
    writeViews(out, VIEWS, 0, 1);
    out.writeCount(pilotIds.length);
    for (const id of pilotIds) {
      writeControllerHeader(out, { id, typeIndex });
      writeInput(out, codec, rows, row, -1);
    }
  });
}

export function idleAt(tick: number) {
  const header = { ack: { tick: 0, mask: 255, stampMs: -1 }, first: tick, count: 1, isOrdered: false };
  return message(IDLE, (out) => {
    writeIdleHeader(out, header, header, { tickRate: 30, sendEvery: 1 });
    writeViews(out, VIEWS, 0, 1);
  });
}
