import type { Server } from "netgen";
import type { TestConnection } from "netgen/testing";
import { INPUT, messageType } from "../../../runtime/wire/messages/message-type.js";
import type { Schema } from "../../fixtures/games/generated/index.js";
import { Driver } from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";
import type { ClientScript } from "../script/client-script.js";
import type { planLink } from "../script/plan.js";
import { overhear } from "./overhear.js";

/** In a silence, an input may last this much longer than the limit. */
const SPARE_SHARE = 1 / 5;
/** So long after a trouble, a client may still be catching up. */
const SETTLING_SECONDS = 3;

interface Seat {
  readonly connection: TestConnection<Schema>;
  readonly script: ClientScript;
  /** The most that frames and jitter add to an outage. It is Infinity if the link loses packets at any time. */
  readonly unevenMs: number;
  /** The last tick for which the server may have been told of the input. */
  heardUntil: number;
  /** The ticks in which the link has lost everything. */
  readonly darkTicks: number[];
  /** The last tick with any other trouble, or with no input to hold. */
  troubledAt: number;
  wasHeld: boolean;
}

/**
 * A held input stays in force while its page has frames and its link is alive, and through an outage that is shorter
 * than `inputHoldMs`. After that it returns to its defaults. The aim stands for it, since no script clears that.
 */
export class InputHoldCheck {
  /** By player id. */
  private readonly seats = new Map<number, Seat>();
  /** The messages that may renew an input, with the tick that their client had predicted. */
  private readonly sent = new WeakMap<Uint8Array, [seat: Seat, tick: number]>();

  constructor(
    private readonly server: Server<Schema>,
    private readonly holdMs: number,
    private readonly counts: Counts,
    private readonly report: (text: string) => void,
  ) {
    overhear(server, () => (bytes) => this.hear(bytes));
  }

  watch(connection: TestConnection<Schema>, script: ClientScript, link: ReturnType<typeof planLink>): void {
    const { tick } = this.server;
    const unevenMs = link.loss > 0 ? Infinity : 1000 / (link.frameRate ?? 30) + 2 * link.jitterMs;
    const seat = { connection, script, unevenMs, heardUntil: tick, darkTicks: [], troubledAt: tick, wasHeld: false };
    this.seats.set(connection.player.id, seat);
    connection.link.on("toServer", (bytes) => {
      // A hidden tab may send its input once more, but renews nothing.
      if (!connection.hidden || messageType(bytes) === INPUT) this.sent.set(bytes, [seat, connection.client.tick]);
    });
  }

  /** Runs at the end of each tick's updates on the server. */
  inspect({ id, ownerId, currentInput: { aim, tap } }: Driver): void {
    const seat = this.seats.get(ownerId);
    if (!seat) return;
    this.noteTrouble(seat);
    // A tap puts its own input there.
    if (tap !== 0) return;
    const { tick, deltaTime } = this.server;
    const tickMs = 1000 * deltaTime;
    const holdTicks = Math.ceil(this.holdMs / tickMs);
    const calmSince = tick - holdTicks - SETTLING_SECONDS / deltaTime;
    const darkMs = seat.darkTicks.filter((each) => each > calmSince).length * tickMs;
    if (tick > seat.heardUntil + holdTicks * (1 + SPARE_SHARE)) {
      if (seat.wasHeld) this.counts.add("checked: an input that must be freed");
      if (aim !== 0) this.report(`Driver ${id}, tick ${tick}: its input is still held after tick ${seat.heardUntil}`);
    } else if (seat.troubledAt <= calmSince && darkMs + seat.unevenMs + tickMs <= this.holdMs) {
      const where = darkMs > 0 ? " through an outage" : seat.connection.player.stats.isQuiet ? " in a silence" : "";
      this.counts.add(`checked: an input that must be held${where}`);
      if (aim === 0) this.report(`Driver ${id}, tick ${tick}: its input was freed${where}`);
    }
    seat.wasHeld ||= aim !== 0;
  }

  private noteTrouble(seat: Seat): void {
    const { client } = seat.connection;
    const { trouble } = seat.script;
    const { tick } = this.server;
    const holds = client.status === "connected" && !!client.controller(Driver)?.pendingInput.aim;
    if (!holds || (trouble !== null && trouble !== "blackout")) seat.troubledAt = tick;
    else if (trouble) seat.darkTicks.push(tick);
  }

  private hear(bytes: Uint8Array): void {
    const [seat, tick = 0] = this.sent.get(bytes) ?? [];
    if (seat) seat.heardUntil = Math.max(seat.heardUntil, tick, this.server.tick + 1);
  }
}
