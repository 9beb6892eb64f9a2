import type { Server } from "netgen";
import { Rows } from "../../../runtime/store/rows.js";
import { readControllerHeader, readInput, readInputHeader } from "../../../runtime/wire/messages/input.js";
import { IDLE, INPUT, messageType, openMessage } from "../../../runtime/wire/messages/message-type.js";
import { readViews } from "../../../runtime/wire/messages/view-time.js";
import { type Schema, protocol } from "../../fixtures/games/generated/index.js";
import { Command, type Driver } from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";
import { overhear } from "./overhear.js";

const { codec } = protocol.entities.find(({ name }) => name === "Driver")!.input!;

/** What has reached the server for one driver. Each input is known by its trigger. */
interface Arrivals {
  /** The last tick that any input was for, and that input. */
  newestTick: number;
  newest: number;
  /** Whether that input has come since the last tick, and after its own. */
  isNewestLate: boolean;
  /** The input that was sent last, and when. It is not `newest` if the client has set its clock back. */
  lastSent: { readonly trigger: number; readonly ackTick: number; readonly stampMs: number } | null;
  /** All inputs that have come late since the last tick. */
  readonly allLate: Set<number>;
  /** The last tick for which each input has come in time. It is Infinity once an idle message may have repeated it. */
  readonly dueUntil: Map<number, number>;
  /** What the last tick ran with, or null if a tap has put its own input there. */
  previous: number | null;
}

/**
 * The newest input runs in the next tick if it is late, and an older one that is late never runs. This reads the
 * messages as they reach the server.
 */
export class LateInputCheck {
  /** By the driver's id. */
  private readonly arrivals = new Map<number, Arrivals>();
  private readonly rows = new Rows(16);
  private readonly pair = [0, 1].map(() => this.rows.allocate(codec.size));

  constructor(
    private readonly server: Server<Schema>,
    private readonly sendEvery: number,
    private readonly counts: Counts,
    private readonly report: (text: string) => void,
  ) {
    overhear(server, () => {
      const drivers = new Set<Arrivals>();
      return (bytes) => this.hear(bytes, drivers);
    });
  }

  /** Runs at the end of each tick's updates on the server. */
  inspect({ id, currentInput: { trigger, tap } }: Driver): void {
    const arrivals = this.arrivals.get(id);
    if (!arrivals) return;
    const { newest, isNewestLate, lastSent, allLate, dueUntil, previous } = arrivals;
    const { tick } = this.server;
    if (tap === 0 && isNewestLate) {
      if (newest !== previous) this.counts.add("checked: a late input that must run");
      if (trigger !== newest) this.report(`Driver ${id}, tick ${tick}: the late input ${newest} has not run`);
    } else if (tap === 0 && previous !== null) {
      for (const late of allLate) {
        if (late === previous || late === lastSent?.trigger || (dueUntil.get(late) ?? 0) >= tick) continue;
        this.counts.add("checked: a late input that must not run");
        if (trigger === late)
          this.report(`Driver ${id}, tick ${tick}: the late input ${late} ran, though a newer one had come`);
      }
    }
    arrivals.isNewestLate = false;
    arrivals.previous = tap === 0 ? trigger : null;
    allLate.clear();
  }

  private hear(bytes: Uint8Array, drivers: Set<Arrivals>): void {
    if (messageType(bytes) === INPUT) this.hearInputs(bytes, drivers);
    if (messageType(bytes) === IDLE) for (const { dueUntil, newest } of drivers) dueUntil.set(newest, Infinity);
  }

  private hearInputs(bytes: Uint8Array, drivers: Set<Arrivals>): void {
    const { rows, pair } = this;
    const input = openMessage(bytes);
    const { ack, first, count } = readInputHeader(input, this.server.tick);
    if (count === 0) return;
    const views = Array.from({ length: count }, () => ({ from: 0, to: 0, fraction: 0 }));
    readViews(input, views, count, ack.tick, this.sendEvery);
    for (let left = input.readCount(); left > 0; left--) {
      const arrivals = this.arrivalsOf(readControllerHeader(input).id);
      drivers.add(arrivals);
      const { ackTick = -1, stampMs = 0 } = arrivals.lastSent ?? {};
      const isLastSent = ack.tick === ackTick ? ack.stampMs > stampMs : ack.tick > ackTick;
      for (let i = 0; i < count; i++) {
        const command = new Command();
        readInput(input, codec, rows, pair[i % 2]!, i === 0 ? -1 : pair[(i - 1) % 2]!);
        codec.apply(command, rows, pair[i % 2]!, null!);
        this.note(arrivals, first + i, command.trigger);
        if (isLastSent) arrivals.lastSent = { trigger: command.trigger, ackTick: ack.tick, stampMs: ack.stampMs };
      }
    }
  }

  private note(arrivals: Arrivals, tick: number, trigger: number): void {
    const { allLate, dueUntil } = arrivals;
    const isLate = tick <= this.server.tick;
    if (isLate) allLate.add(trigger);
    else dueUntil.set(trigger, Math.max(tick, dueUntil.get(trigger) ?? 0));
    if (tick > arrivals.newestTick)
      Object.assign(arrivals, { newestTick: tick, newest: trigger, isNewestLate: isLate });
  }

  private arrivalsOf(id: number): Arrivals {
    const none = { newestTick: 0, newest: 0, isNewestLate: false, lastSent: null, previous: null };
    if (!this.arrivals.has(id)) this.arrivals.set(id, { ...none, allLate: new Set(), dueUntil: new Map() });
    return this.arrivals.get(id)!;
  }
}
