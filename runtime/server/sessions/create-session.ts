import { Entity } from "../../world/entity.js";
import type { Host } from "../../world/replica.js";
import type { Kinds } from "../../world/schema/kinds.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { Counters } from "../counters.js";
import type { Broadcast } from "../encode/broadcast.js";
import { PlayerSender } from "../encode/player-sender.js";
import { type ServerReplica, replicaIn } from "../entities/server-replica.js";
import { Inputs } from "../intake/inputs.js";
import { PlayerResolver } from "../intake/player-resolver.js";
import { Receipts } from "../intake/receipts.js";
import { RequestQueue } from "../intake/request-queue.js";
import type { Requests } from "../intake/requests.js";
import { PlayerSwitches } from "../intake/switches.js";
import { PlayerTaps, type RunningTaps } from "../intake/taps.js";
import type { ServerReporter } from "../server-reporter.js";
import type { Settings } from "../settings.js";
import type { TickClock } from "../tick-clock.js";
import type { Interests } from "../visibility/interests.js";
import type { VisibilityRule } from "../visibility/rule.js";
import { Viewpoint } from "../visibility/viewpoint.js";
import type { Seats } from "./seats.js";
import { type PlayerActions, ServerPlayer } from "./server-player.js";
import { Session, type SessionList } from "./session.js";

/** The parts of a server that each player's own parts are built on. */
export interface SharedParts {
  readonly host: Host;
  readonly settings: Settings;
  readonly clock: TickClock;
  readonly kinds: Kinds;
  readonly registry: Registry<ServerReplica>;
  readonly rule: VisibilityRule;
  readonly interests: Interests;
  readonly broadcast: Broadcast;
  readonly requests: Requests;
  readonly runningTaps: RunningTaps;
  readonly reporter: ServerReporter;
  readonly counters: Counters;
  kick(session: Session, message: string): void;
}

/** Builds all that the server keeps for one new player. */
export function createSession(
  shared: SharedParts,
  list: SessionList & { readonly seats: Seats },
  id: number,
  data: unknown,
): Session {
  const { host, settings, clock, kinds, registry, rule, interests, broadcast, requests, reporter, counters } = shared;
  const actions: PlayerActions = {
    list,
    getTeam: () => viewpoint.team,
    isSpectator: () => viewpoint.watched !== null,
    getViewing: () => viewpoint.viewing,
    viewAs: (target) => list.seats.viewAs(player, target),
    isConnected: () => session.connection !== null,
    getRelease: () => session.release,
    getStats: () => session.stats,
    setTeam: (team) => rule.setTeam(viewpoint, team),
    kick: (message) => shared.kick(session, message),
    setInterest: (interest) => {
      if (interest?.around instanceof Entity) replicaIn(host, interest.around, "setInterest");
      if (list.has(session)) interests.set(viewpoint, interest);
    },
    setBudget: (budget) => {
      broadcast.doze.end();
      feed.setBudget(budget);
    },
  };
  const player: ServerPlayer = new ServerPlayer(id, data, () => actions);
  const viewpoint: Viewpoint = new Viewpoint(id, player, () => session.isJoining);
  const feed = broadcast.createFeed(viewpoint);
  const resolver = new PlayerResolver(registry, rule, feed.visible);
  const taps = kinds.all.some(({ type }) => type.input?.once)
    ? new PlayerTaps(player, settings, kinds, registry.byId, resolver, reporter, shared.runningTaps)
    : null;
  const inputs = new Inputs(player, settings, kinds, registry.byId, resolver, reporter, counters, taps);
  const sender = new PlayerSender(feed, settings, clock, broadcast.doze, counters, inputs);
  const switches = new PlayerSwitches(registry.byId);
  const requestQueue = new RequestQueue(player, resolver, settings);
  const receipts = new Receipts(requestQueue, taps, settings);
  const parts = { player, viewpoint, sender, inputs, switches, requestQueue, receipts };
  const session: Session = new Session(parts, list, settings, clock, requests, reporter);
  return session;
}
