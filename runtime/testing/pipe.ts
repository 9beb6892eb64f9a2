import type { Link, LinkReceiver } from "../wire/link.js";
import { Outages } from "./outages.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The conditions on a simulated link. They hold for each direction by itself. */
export interface LinkConditions {
  /** A `"stream"`, the default, is like TCP. A `"datagram"` link has an unreliable channel beside its reliable one. */
  readonly kind?: "stream" | "datagram";
  /** One way. */
  readonly latencyMs?: number;
  /** Each packet's latency varies evenly by up to this much either way, so datagrams overtake each other. */
  readonly jitterMs?: number;
  /** From 0 to 1. A lost datagram is gone. A lost reliable message comes late, and holds up those behind it. */
  readonly loss?: number;
  /** With this, `loss` is the share of the time that is spent in bursts of this length, which lose every packet. */
  readonly lossBurstMs?: number;
  /** The share of datagrams that arrive twice, from 0 to 1. */
  readonly duplicates?: number;
  /** The largest datagram. The default is 1,200. */
  readonly datagramBytes?: number;
  /** What the reliable channel carries in a second. More than that backs up in the sender. */
  readonly bytesPerSecond?: number;
  /** What both channels together carry in a second. More waits in a queue that the sender cannot see, as in a proxy. */
  readonly bottleneckBytesPerSecond?: number;
  /** A datagram that finds more than this in the bottleneck's queue is lost. The default is no limit. */
  readonly bottleneckQueueBytes?: number;
}

export interface Medium {
  readonly clock: VirtualClock;
  readonly random: () => number;
  readonly conditions: Required<LinkConditions>;
}

const MIN_RETRANSMIT_MS = 100;

interface Packet {
  /** Null stands for the end of the stream. */
  readonly bytes: Uint8Array | null;
  readonly dueMs: number;
}

/** One end of a simulated connection, with what it has sent that is still on its way. */
export class Pipe implements Link {
  peer!: Pipe;
  /** While it is set, no datagram from this end is lost, whatever the conditions. */
  sparesDatagrams: boolean = false;
  private receiver: LinkReceiver | null = null;
  private open: boolean = true;
  private readonly stream: Packet[] = [];
  private readonly datagrams: Set<Packet> = new Set();
  /** When the reliable channel will have put all that it was given on the wire. */
  private freeAtMs: number = 0;
  /** The speed at which what waits was queued. It still leaves at that speed once the limit is lifted. */
  private backlogBytesPerSecond: number = 0;
  /** When the bottleneck will have passed on all that is in its queue. */
  private drainedAtMs: number = 0;
  private outages: Outages | null = null;

  constructor(
    private readonly medium: Medium,
    private readonly onSend: (bytes: Uint8Array) => void,
  ) {}

  get isOpen(): boolean {
    return this.open;
  }

  get datagramBytes(): number {
    const { kind, datagramBytes } = this.medium.conditions;
    return kind === "datagram" ? datagramBytes : 0;
  }

  get bufferedBytes(): number {
    const { conditions, clock } = this.medium;
    if (conditions.loss >= 1) return this.stream.reduce((sum, { bytes }) => sum + (bytes?.length ?? 0), 0);
    return this.freeAtMs > clock.now() ? ((this.freeAtMs - clock.now()) * this.backlogBytesPerSecond) / 1000 : 0;
  }

  /** When the last reliable message that has been sent will arrive. */
  get lastDueMs(): number {
    return this.stream.at(-1)?.dueMs ?? 0;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    if (!this.open) return;
    this.onSend(bytes);
    this.enqueue(bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    if (!this.open) return;
    if (bytes.length > this.datagramBytes) throw new RangeError(`A datagram of ${bytes.length} bytes is too large.`);
    const { conditions, random, clock } = this.medium;
    this.onSend(bytes);
    const queuedBytes = ((this.drainedAtMs - clock.now()) * conditions.bottleneckBytesPerSecond) / 1000;
    if (queuedBytes > conditions.bottleneckQueueBytes && !this.sparesDatagrams) return;
    const leavesAtMs = this.passBottleneck(bytes.length);
    for (let copies = random() < conditions.duplicates ? 2 : 1; copies > 0; copies--) {
      if (this.loses(leavesAtMs) && !this.sparesDatagrams) continue;
      const packet = { bytes, dueMs: leavesAtMs + this.delay() };
      this.datagrams.add(packet);
      clock.at(packet.dueMs, () => this.datagrams.delete(packet) && this.peer.deliver(bytes));
    }
  }

  close(): void {
    if (this.open) this.enqueue(null);
    this.open = false;
  }

  /** Breaks this end. What it had sent is lost. */
  cut(): void {
    this.stream.length = 0;
    this.datagrams.clear();
    this.deliver(null);
  }

  /** Delivers the reliable messages that are due by `untilMs`. */
  pump(untilMs: number): void {
    const { stream } = this;
    if (this.medium.conditions.loss >= 1) return;
    while (stream[0] && stream[0].dueMs <= untilMs) this.peer.deliver(stream.shift()!.bytes);
  }

  /** Delivers at once all that is on its way. */
  rush(): void {
    this.pump(Infinity);
    for (const packet of [...this.datagrams]) if (this.datagrams.delete(packet)) this.peer.deliver(packet.bytes);
  }

  private deliver(bytes: Uint8Array | null): void {
    if (!this.open) return;
    this.open = bytes !== null;
    if (bytes) this.receiver?.receive(bytes);
    else this.receiver?.closed({ code: "lost", message: "The link was cut." });
  }

  private enqueue(bytes: Uint8Array | null): void {
    const { conditions, clock } = this.medium;
    this.freeAtMs = Math.max(this.freeAtMs, clock.now()) + ((bytes?.length ?? 0) * 1000) / conditions.bytesPerSecond;
    if (conditions.bytesPerSecond < Infinity) this.backlogBytesPerSecond = conditions.bytesPerSecond;
    let leavesAtMs = Math.max(this.freeAtMs, this.passBottleneck(bytes?.length ?? 0));
    const delayMs = this.delay();
    const retransmitMs = Math.max(MIN_RETRANSMIT_MS, 2 * conditions.latencyMs);
    while (conditions.loss < 1 && this.loses(leavesAtMs)) leavesAtMs += retransmitMs;
    const dueMs = Math.max(leavesAtMs + delayMs, this.lastDueMs);
    this.stream.push({ bytes, dueMs });
    clock.at(dueMs, () => this.pump(dueMs));
  }

  /** Returns when a packet that joins the queue now will have left it. */
  private passBottleneck(bytes: number): number {
    const { conditions, clock } = this.medium;
    if (conditions.bottleneckBytesPerSecond === Infinity) return (this.drainedAtMs = clock.now());
    this.drainedAtMs = Math.max(this.drainedAtMs, clock.now()) + (bytes * 1000) / conditions.bottleneckBytesPerSecond;
    return this.drainedAtMs;
  }

  private loses(atMs: number): boolean {
    const { conditions, random, clock } = this.medium;
    const { loss, lossBurstMs } = conditions;
    if (lossBurstMs === 0 || loss === 0 || loss >= 1) return random() < loss;
    if (this.outages?.share !== loss || this.outages.lengthMs !== lossBurstMs) {
      this.outages = new Outages(loss, lossBurstMs, random, clock.now());
    }
    return atMs < Infinity && this.outages.cover(atMs, clock.now());
  }

  private delay(): number {
    const { conditions, random } = this.medium;
    return Math.max(0, conditions.latencyMs + (2 * random() - 1) * conditions.jitterMs);
  }
}
