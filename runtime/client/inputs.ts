import { History } from "../store/history.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { INPUT_ACCESS, MAX_INPUTS_A_PACKET, type ViewTime, writeAck, writeViewTime } from "../wire/messages/input.js";
import { INPUT, startMessage } from "../wire/messages/message-type.js";
import { HumanController } from "../world/controllers.js";
import { replicaOf } from "../world/entity.js";
import type { Replica } from "../world/replica.js";
import type { ClientCore } from "./client-core.js";

/** The inputs of the ticks that the server has not confirmed, kept for replays and for repeating. */
export class Inputs {
  /** When the last packet left. */
  sentAt: number = -Infinity;
  private readonly histories: Map<Replica, History> = new Map();
  private readonly views: Map<number, ViewTime> = new Map();
  private newestSent: number = 0;
  private readonly out: BitWriter = new BitWriter();

  constructor(private readonly core: ClientCore) {}

  /** What was on screen for the tick that is being simulated. */
  get view(): ViewTime {
    return this.views.get(this.core.tick) ?? this.core.playback.view;
  }

  /** Takes each controller's `pendingInput`, as the wire rounds it, for the tick that is about to run. */
  capture(): void {
    const { rows, registry, tick, playback, reporter } = this.core;
    this.views.set(tick, { ...playback.view });
    for (const old of this.views.keys()) if (old <= playback.applied) this.views.delete(old);
    for (const [controller, history] of this.histories) {
      if (controller.alive && controller.entity.isMine) continue;
      history.free();
      this.histories.delete(controller);
    }
    for (const entity of registry.entities<HumanController<object>>(HumanController)) {
      const controller = replicaOf(entity);
      const codec = controller.kind.type.input?.codec;
      if (!codec || !entity.isMine) continue;
      const history = this.historyOf(controller);
      reporter.attempt("Reading pendingInput", controller, () => {
        if (!codec.capture(entity.pendingInput, rows, history.latest, history.spare, reporter)) return;
        if (this.isAcceptable(controller, history.spare)) history.commit(tick, playback.applied);
      });
    }
  }

  apply(): void {
    const { rows, registry, tick } = this.core;
    for (const [controller, history] of this.histories) {
      const { currentInput } = controller.entity as HumanController<object>;
      controller.kind.type.input!.codec.apply(currentInput, rows, history.rowAt(tick), registry);
    }
  }

  /** Sends the ack, the new inputs, and on datagrams all the others that can still arrive in time. */
  send(): void {
    const { core } = this;
    const { tick, lead, session } = core;
    const inTime = session.datagramBytes > 0 ? Math.floor(lead.arrivalTime - 2 * lead.jitter) : Infinity;
    let first = Math.max(Math.min(this.newestSent + 1, inTime), tick - MAX_INPUTS_A_PACKET + 1);
    while (first <= tick && !this.views.has(first)) first++;
    const idle = this.histories.size === 0 && !core.rewinds;
    let message = this.write(idle ? tick + 1 : first);
    // Inputs that are too large to repeat in a datagram go once, on the reliable channel.
    if (message.length > session.datagramBytes && first <= this.newestSent && !idle)
      message = this.write(this.newestSent + 1);
    this.newestSent = tick;
    this.sentAt = core.localTime;
    session.send(message, message.length <= session.datagramBytes);
  }

  private write(first: number): Uint8Array {
    const { rows, reader, tick, rewinds, nowMs, playback } = this.core;
    const out = startMessage(this.out, INPUT);
    writeAck(out, { tick: reader.newest, mask: reader.mask, stampMs: Math.floor(nowMs) & 0xffff });
    out.writeCount(Math.max(0, tick - first + 1));
    if (first > tick) return out.toBytes();
    out.writeSigned(first - reader.newest);
    for (let each = first, from = reader.newest; rewinds && each <= tick; each++) {
      const view = this.views.get(each) ?? playback.view;
      writeViewTime(out, view, from);
      from = view.from;
    }
    out.writeCount(this.histories.size);
    for (const [{ id, kind }, history] of this.histories) {
      const { codec } = kind.type.input!;
      out.writeCount(id);
      out.writeCount(kind.index);
      codec.writeWhole(out, rows, history.rowAt(first), INPUT_ACCESS);
      for (let each = first + 1; each <= tick; each++) {
        const previous = history.rowAt(each - 1);
        codec.writeDelta(out, rows, history.rowAt(each), previous, previous, 0, INPUT_ACCESS);
      }
    }
    return out.toBytes();
  }

  private historyOf(controller: Replica): History {
    let history = this.histories.get(controller);
    if (history) return history;
    const { codec } = controller.kind.type.input!;
    this.histories.set(controller, (history = new History(this.core.rows, codec)));
    codec.fillDefaults(this.core.rows, history.spare);
    history.commit(0, 0);
    return history;
  }

  /** The server drops a client that sends NaN or an infinity, so the previous input stays in place of such a one. */
  private isAcceptable({ kind }: Replica, row: number): boolean {
    const { rows, reporter } = this.core;
    const { codec, name } = kind.type.input!;
    codec.writeWhole(this.out.reset(), rows, row, INPUT_ACCESS);
    const input = BitReader.fromPayload(this.out);
    input.untrusted = true;
    try {
      codec.readWhole(input, rows, row, INPUT_ACCESS);
      return true;
    } catch {
      reporter.misfit(name, {}, "free of NaN and infinities");
      return false;
    }
  }
}
