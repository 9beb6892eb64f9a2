import { SYSTEM_CLOCK } from "../wire/link.js";
import { checkRelease } from "../wire/messages/release.js";
import { Reporter } from "../world/reporter.js";
import { Kind, Kinds } from "../world/schema/kinds.js";
import type { Protocol } from "../world/schema/protocol.js";
import { withDefaults } from "../world/settings.js";
import { Locals } from "../world/simulation/locals.js";
import { Registry } from "../world/simulation/registry.js";
import { Simulation } from "../world/simulation/simulation.js";
import type { World } from "../world/world.js";
import { LocalClock } from "./clocks/local-clock.js";
import type { ClientReplica } from "./entities/client-replica.js";
import type { WorldParts } from "./entities/entity-parts.js";
import { Subscribers } from "./entities/subscribers.js";
import type { ClientFeatures } from "./features.js";
import { ReentryGuard } from "./session/reentry-guard.js";
import type { Requests } from "./session/requests.js";
import { Session } from "./session/session.js";
import { type Bridge, type ClientLimits, type ClientOptions, DEFAULT_LIMITS } from "./settings.js";
import type { ClientEvents } from "./types.js";

/** The parts of a client that outlast a player, and that the others are built on. */
export interface LastingParts extends WorldParts {
  readonly world: World;
  readonly protocol: Protocol;
  readonly features: ClientFeatures;
  readonly limits: ClientLimits;
  readonly skipsReplays: boolean;
  readonly release: number | null;
  readonly bridge: Bridge | undefined;
  readonly clock: LocalClock;
  readonly guard: ReentryGuard;
  readonly session: Session;
  readonly requests: Requests | undefined;
}

export function buildLastingParts(
  world: World,
  protocol: Protocol,
  options: ClientOptions,
  features: ClientFeatures,
): LastingParts {
  const limits = withDefaults("limits", DEFAULT_LIMITS, options.limits);
  const skipsReplays = options.skipReplays ?? false;
  const release = checkRelease("release", options.release);
  const { bridge } = options;
  if (bridge && release === null) throw new TypeError("bridge needs the option `release`.");

  const kinds = new Kinds(protocol, options.classes ?? [], features.SendingKind ?? Kind);
  const reporter = new Reporter<ClientEvents>(["status", "correction", "resync"], world);
  const registry = new Registry<ClientReplica>(reporter);
  const locals = new Locals(reporter);
  const simulation = new Simulation(world, locals, reporter);
  const subscribers = new Subscribers(reporter);
  const rpcs = features.Rpcs && new features.Rpcs(kinds, reporter);

  const clock = new LocalClock(options.clock ?? SYSTEM_CLOCK);
  const guard = new ReentryGuard();
  const session = new Session(
    { schemaHash: protocol.hash, release, hasBridge: !!bridge },
    limits,
    clock,
    guard,
    reporter,
  );
  const requests =
    features.Requests && new features.Requests(session, clock, limits.requestTimeoutMs, registry, reporter);
  // prettier-ignore
  return {
    world, protocol, features, limits, skipsReplays, release, bridge,
    kinds, reporter, registry, locals, simulation, subscribers, rpcs,
    clock, guard, session, requests,
  };
}
