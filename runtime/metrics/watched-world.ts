import type { Server } from "../server/server.js";
import type { TickTiming } from "../server/timing/tick-timer.js";
import { metricsPortOf } from "../server/tools.js";
import type { Player, PlayerStats } from "../world/authority.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { HistogramName, WorldFigures } from "./definitions.js";

type Observe = (name: HistogramName, value: number) => void;

interface PlayerReading extends Pick<PlayerStats, "bytesSent" | "bytesReceived"> {
  readonly atMs: number;
}

/** Counts what a server tells only through events. */
export class WatchedWorld implements WorldFigures {
  readonly labels: Readonly<Record<string, string>>;
  readonly stepSeconds: Record<string, number> = {};
  readonly leaves: Record<string, number> = {};
  slowTicks: number = 0;
  joins: number = 0;
  drops: number = 0;
  resumes: number = 0;
  private readonly lastRead: WeakMap<Player<unknown>, PlayerReading> = new WeakMap();

  constructor(
    readonly server: Server,
    labels: Readonly<Record<string, string | number>>,
  ) {
    this.labels = Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, String(value)]));
  }

  get entityCount(): number {
    return metricsPortOf(this.server).registry.byId.size;
  }

  get saveAgeSeconds(): number | null {
    const { lastSave } = metricsPortOf(this.server).closing;
    return lastSave && lastSave.ageMs / 1000;
  }

  get players(): Record<string, number> {
    const counts = { stream: 0, datagram: 0, none: 0 };
    for (const player of this.server.players) counts[player.isConnected ? player.stats.transport : "none"]++;
    return counts;
  }

  /** Not `error`, whose listener would keep errors from the console, and not `slowTick`, which costs more. */
  watch(observe: Observe): Unsubscribe {
    const { server, leaves } = this;
    const stops = [
      server.on("tick", (timing) => this.countTick(timing, observe)),
      server.on("tick", ({ tick }) => this.readPlayers(tick, observe)),
      server.on("join", () => this.joins++),
      server.on("drop", () => this.drops++),
      server.on("resume", () => this.resumes++),
      server.on("leave", (_player, { code }) => (leaves[code] = (leaves[code] ?? 0) + 1)),
    ];
    return () => stops.forEach((stop) => stop());
  }

  private countTick({ durationMs, steps }: TickTiming, observe: Observe): void {
    const { stepSeconds, server } = this;
    observe("netgen_tick_seconds", durationMs / 1000);
    if (durationMs / 1000 > server.deltaTime) this.slowTicks++;
    for (const step in steps) stepSeconds[step] = (stepSeconds[step] ?? 0) + steps[step as keyof typeof steps] / 1000;
  }

  /** Each player has one tick in every second, so that no tick reads them all. */
  private readPlayers(tick: number, observe: Observe): void {
    const { server, lastRead } = this;
    const { tickRate, clock } = metricsPortOf(server).settings;
    for (const player of server.players) {
      if ((tick + player.id) % tickRate !== 0) continue;
      const { roundTripMs, loss, statesPerSecond, bytesSent, bytesReceived } = player.stats;
      const last = lastRead.get(player);
      const atMs = clock.now();
      lastRead.set(player, { atMs, bytesSent, bytesReceived });
      // At the first reading a player may have no measurements yet, and their bytes are mostly the baseline.
      if (!last || !player.isConnected || atMs <= last.atMs) continue;
      const seconds = (atMs - last.atMs) / 1000;
      observe("netgen_player_round_trip_seconds", roundTripMs / 1000);
      observe("netgen_player_loss_ratio", loss);
      observe("netgen_player_states_per_second", statesPerSecond);
      observe("netgen_player_sent_bytes_per_second", (bytesSent - last.bytesSent) / seconds);
      observe("netgen_player_received_bytes_per_second", (bytesReceived - last.bytesReceived) / seconds);
    }
  }
}
