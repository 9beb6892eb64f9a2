import type { Rows } from "../store/rows.js";
import type { Kinds } from "../world/schema/kinds.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { Registry } from "../world/simulation/registry.js";
import type { Rewinder } from "../world/simulation/rewind.js";
import type { Simulation } from "../world/simulation/simulation.js";
import { toolsOf } from "../world/identity.js";
import type { World } from "../world/world.js";
import type { Capture } from "./capture/capture.js";
import type { Closing } from "./closing.js";
import type { Broadcast, Receiver } from "./encode/broadcast.js";
import type { Lifecycle } from "./entities/lifecycle.js";
import type { Relations } from "./entities/relations.js";
import type { ServerReplica } from "./entities/server-replica.js";
import type { Requests } from "./intake/requests.js";
import type { ServerReporter } from "./server-reporter.js";
import type { Handshakes } from "./sessions/handshake.js";
import type { Sessions } from "./sessions/sessions.js";
import type { Settings } from "./settings.js";
import type { TickClock } from "./tick-clock.js";
import type { VisibilityRule } from "./visibility/rule.js";

/** All that a server offers to netgen's own entry points. Test games take the whole, and each add-on one port below. */
export interface ServerTools {
  readonly protocol: Protocol;
  readonly settings: Settings;
  readonly clock: TickClock;
  readonly kinds: Kinds;
  readonly rows: Rows;
  readonly reporter: ServerReporter;
  readonly registry: Registry<ServerReplica>;
  readonly lifecycle: Lifecycle;
  readonly relations: Relations;
  readonly closing: Closing;
  readonly simulation: Simulation;
  readonly capture: Capture;
  readonly rule: VisibilityRule;
  readonly broadcast: Broadcast;
  readonly sessions: Sessions;
  readonly handshakes: Handshakes;
  readonly requests: Requests;
  readonly rewinder: Rewinder;
  sendLast(receivers: readonly Receiver[]): void;
}

export function serverToolsOf(server: World): ServerTools {
  return toolsOf<ServerTools>(server);
}

/** A recording is one more receiver of the broadcast. */
export type RecordingPort = Pick<
  ServerTools,
  "protocol" | "settings" | "kinds" | "rows" | "reporter" | "clock" | "sessions" | "broadcast" | "rewinder" | "sendLast"
>;
export const recordingPortOf: (server: World) => RecordingPort = serverToolsOf;

/** Saves read and build entities and players. They touch no row, and join a close through `closing`. */
export type SavePort = Omit<ServerTools, "rows" | "capture" | "sendLast">;
export const savePortOf: (server: World) => SavePort = serverToolsOf;

/** What runs a server's ticks, and closes it. */
export type HostingPort = Pick<ServerTools, "settings" | "clock" | "closing" | "requests" | "reporter" | "sessions">;
export const hostingPortOf: (server: World) => HostingPort = serverToolsOf;

/** A move joins the handshake, and ends a player's stay as a kick does. */
export type MovePort = Pick<
  ServerTools,
  "settings" | "clock" | "reporter" | "simulation" | "sessions" | "handshakes" | "broadcast" | "closing" | "sendLast"
>;
export const movePortOf: (server: World) => MovePort = serverToolsOf;

export type MetricsPort = Pick<ServerTools, "settings" | "registry" | "closing">;
export const metricsPortOf: (server: World) => MetricsPort = serverToolsOf;
