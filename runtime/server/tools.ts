import type { Rows } from "../store/rows.js";
import type { Kinds } from "../world/schema/kinds.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { Registry } from "../world/simulation/registry.js";
import type { Rewinder } from "../world/simulation/rewind.js";
import type { Simulation } from "../world/simulation/simulation.js";
import { unwrap } from "../world/identity.js";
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

/** The parts of a server that netgen's own entry points, such as recording and testing, may reach. */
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
  readonly core: { readonly simulation: Simulation };
  readonly capture: Capture;
  readonly rule: VisibilityRule;
  readonly broadcast: Broadcast;
  readonly sessions: Sessions;
  readonly handshakes: Handshakes;
  readonly requests: Requests;
  readonly rewinder: Rewinder;
  sendLast(receivers: readonly Receiver[]): void;
}

/** They are private fields of `Server`. */
export function serverToolsOf(server: World): ServerTools {
  return unwrap(server) as unknown as ServerTools;
}
