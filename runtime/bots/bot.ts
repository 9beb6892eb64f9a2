import type { Client } from "../client/client.js";
import type { ClientStats, ClientStatus } from "../client/types.js";
import type { Connector } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import { messageOf } from "../world/errors.js";
import { CLIENT_COUNTERS, type Tally } from "./tally.js";

/** The part of a client that a bot uses, whatever its schema. */
export type BotClient = Pick<Client, "status" | "stats" | "connect" | "update" | "close" | "on">;

/** Tells what becomes of one client to the tallies that are open at the time. */
export class Bot<C extends BotClient> {
  private readonly startMs: number = performance.now();
  private hasJoined: boolean = false;
  private counted: ClientStats;

  constructor(
    readonly client: C,
    private readonly record: (write: (tally: Tally) => void) => void,
  ) {
    this.counted = client.stats;
    client.on("status", (status, reason) => {
      record((tally) => this.tellStatus(tally, status, reason));
      this.hasJoined ||= status === "connected";
    });
    client.on("error", ({ cause }) => record((tally) => tally.problem(`error: ${messageOf(cause)}`)));
  }

  connect(target: string | Connector, data: unknown): void {
    this.client.connect(target, { data }).catch((error: unknown) => {
      // A connection that fails has been counted by its status. Data that is not JSON fails before there is one.
      if (this.client.status === "idle") this.fail(messageOf(error));
    });
  }

  /** Counts what the client's counters have gained since the last call. */
  sample(): void {
    const { counted } = this;
    const { stats, status } = this.client;
    this.counted = stats;
    this.record((tally) => {
      for (const name of CLIENT_COUNTERS) tally.count(name, Math.max(0, stats[name] - counted[name]));
      if (status === "connected") tally.time("roundTripMs", stats.roundTripMs);
    });
  }

  leave(): void {
    if (this.client.status === "connecting") this.fail("The run ended before the world had arrived.");
    this.client.close();
  }

  private fail(message: string): void {
    this.record((tally) => {
      tally.count("failed");
      tally.problem(message);
    });
  }

  private tellStatus(tally: Tally, status: ClientStatus, reason: DisconnectReason | null): void {
    if (status === "connected" && !this.hasJoined) {
      tally.count("joined");
      tally.time("joinMs", performance.now() - this.startMs);
    } else if (status === "reconnecting") tally.count("drops");
    else if (status === "closed" && reason && reason.code !== "closed") {
      tally.count(this.hasJoined ? "disconnected" : "failed");
      tally.problem(`${reason.code}: ${reason.message}`);
    }
  }
}
