import type { Rows } from "../../store/rows.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import {
  MAX_INPUTS_A_PACKET,
  writeAck,
  writeControllerHeader,
  writeInput,
  writeInputTicks,
} from "../../wire/messages/input.js";
import { INPUT, startMessage } from "../../wire/messages/message-type.js";
import type { LocalClock } from "../clocks/local-clock.js";
import type { PredictionClock } from "../clocks/prediction-clock.js";
import type { InputHistory } from "../prediction/input-history.js";
import type { Session } from "./session.js";

/** While no tick sends one, an ack still leaves this often. */
export const ACK_MS = 100;

/** Writes and sends input messages: the ack, the new inputs, and on datagrams all others that can arrive in time. */
export class InputSender {
  private sentMs: number = -Infinity;
  private readonly out: BitWriter = new BitWriter();

  constructor(
    private readonly session: Session,
    private readonly clock: LocalClock,
    private readonly predictionClock: PredictionClock,
    private readonly prediction: { readonly tick: number },
    private readonly inputs: InputHistory,
    private readonly rows: Rows,
    private readonly received: { readonly newest: number; readonly mask: number },
    /** Whether the schema has lag compensated fields. */
    private readonly hasViews: boolean,
  ) {}

  sendIfDue(): void {
    if (this.inputs.firstUnsent <= this.prediction.tick || this.clock.nowMs - this.sentMs >= ACK_MS) this.send();
  }

  send(): void {
    const { session, inputs, predictionClock } = this;
    if (session.status !== "connected") return;
    const { tick } = this.prediction;
    const { datagramBytes } = session;
    const { firstUnsent } = inputs;
    const inTime = datagramBytes > 0 ? Math.floor(predictionClock.arrivalTime - 2 * predictionClock.jitter) : Infinity;
    let first = Math.max(Math.min(firstUnsent, inTime), tick - MAX_INPUTS_A_PACKET + 1);
    while (first <= tick && !inputs.has(first)) first++;
    if (inputs.byController.size === 0 && !this.hasViews) first = Infinity;
    let message = this.write(first, tick);
    // Inputs that are too large to repeat in a datagram go once, on the reliable channel.
    if (message.length > datagramBytes && first < firstUnsent) message = this.write(firstUnsent, tick);
    inputs.markSent();
    this.sentMs = this.clock.nowMs;
    const fits = message.length <= datagramBytes;
    if (fits || !session.isBackedUp) session.send(message, fits);
  }

  private write(first: number, last: number): Uint8Array {
    const { inputs, received } = this;
    const out = startMessage(this.out, INPUT);
    const count = Math.max(0, last - first + 1);
    const views = Array.from({ length: this.hasViews ? count : 0 }, (_, i) => inputs.viewAt(first + i));
    writeAck(out, { tick: received.newest, mask: received.mask, stampMs: Math.floor(this.clock.nowMs) & 0xffff });
    writeInputTicks(out, { first, count, views }, received.newest);
    if (count === 0) return out.toBytes();
    out.writeCount(inputs.byController.size);
    for (const [{ id, kind }, history] of inputs.byController) {
      writeControllerHeader(out, { id, typeIndex: kind.index });
      for (let tick = first; tick <= last; tick++) {
        const previous = tick > first ? history.rowAt(tick - 1) : -1;
        writeInput(out, kind.type.input!.codec, this.rows, history.rowAt(tick), previous);
      }
    }
    return out.toBytes();
  }
}
