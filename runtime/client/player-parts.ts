import type { Welcome } from "../wire/messages/welcome.js";
import type { Reporter } from "../world/reporter.js";
import type { Kinds } from "../world/schema/kinds.js";
import type { Locals } from "../world/simulation/locals.js";
import type { Registry } from "../world/simulation/registry.js";
import { Rewinder } from "../world/simulation/rewind.js";
import type { Simulation } from "../world/simulation/simulation.js";
import type { World } from "../world/world.js";
import type { LocalClock } from "./clocks/local-clock.js";
import { PlaybackClock } from "./clocks/playback-clock.js";
import { PredictionClock } from "./clocks/prediction-clock.js";
import { Changes } from "./entities/changes.js";
import { ClientReplica, type CreateReplica } from "./entities/client-replica.js";
import { EntityRows } from "./entities/entity-rows.js";
import { Lifecycle } from "./entities/lifecycle.js";
import type { Rpcs } from "./entities/rpcs.js";
import { ServerValues } from "./entities/server-values.js";
import type { Subscribers } from "./entities/subscribers.js";
import { ClientHost } from "./host.js";
import { Playback } from "./playback/playback.js";
import { ServerEntities } from "./playback/server-entities.js";
import { StateIntake } from "./playback/state-intake.js";
import { StateQueue } from "./playback/state-queue.js";
import { StateReader } from "./playback/state-reader.js";
import { InputHistory } from "./prediction/input-history.js";
import { PredictedCalls } from "./prediction/predicted-calls.js";
import { PredictedEntities } from "./prediction/predicted-entities.js";
import { PredictedSpawns } from "./prediction/predicted-spawns.js";
import { Prediction } from "./prediction/prediction.js";
import type { TapQueue } from "./prediction/tap-queue.js";
import { FramelessInput } from "./session/frameless-input.js";
import { InputSender } from "./session/input-sender.js";
import type { Requests } from "./session/requests.js";
import type { Session } from "./session/session.js";
import { SwitchSender } from "./session/switch-sender.js";
import { Uplink } from "./session/uplink.js";
import type { ClientLimits } from "./settings.js";
import type { ClientEvents } from "./types.js";
import { LagCompensation } from "./views/lag-compensation.js";
import { Views } from "./views/views.js";
import { ReferenceIndex } from "./entities/reference-index.js";

/** What stands for a welcome until the first one. */
// prettier-ignore
export const NO_WELCOME: Welcome = {
  playerId: 0, tickRate: 30, sendEvery: 1, seed: 0, maxLeadTicks: 0, maxRewindTicks: 0, graceMs: 0, heldMs: 0,
  token: new Uint8Array(0), groups: [],
};

/** A recording, which takes the place of the server and of the clocks. */
export interface StateSource {
  /** In the server's ticks. */
  readonly time: number;
  readonly bytesRead: number;
  /** Moves time on, and predicts and plays up to it. */
  runFrame(seconds: number): void;
}

/** The parts of a client that outlast a player, and that the others are built on. */
export interface LastingParts {
  readonly world: World;
  readonly kinds: Kinds;
  readonly limits: ClientLimits;
  readonly skipsReplays: boolean;
  readonly clock: LocalClock;
  readonly reporter: Reporter<ClientEvents>;
  readonly registry: Registry<ClientReplica>;
  readonly locals: Locals;
  readonly simulation: Simulation;
  readonly subscribers: Subscribers;
  readonly rpcs: Rpcs;
  readonly session: Session;
  readonly requests: Requests;
}

export type PlayerParts = ReturnType<typeof buildPlayerParts>;

/** Builds, from the bottom up, the parts that start afresh with each player. Only `Client` holds the result. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the list at the end is the type
export function buildPlayerParts(lasting: LastingParts, welcome: Welcome, roundTripMs: number, predicts: boolean) {
  const { world, limits, clock, reporter, registry, locals, simulation, subscribers, rpcs, session, requests } =
    lasting;
  const { playerId, tickRate } = welcome;
  const kinds = lasting.kinds.all;
  // Entities call back through their host, which is built last.
  const create: CreateReplica = (kind, id) => new ClientReplica(host, kind, id);

  const hasViews = kinds.some((kind) => kind.type.rewind);
  const queue = new StateQueue(hasViews && welcome.maxLeadTicks > 0);
  const playbackClock = new PlaybackClock(clock, welcome);
  const predictionClock = new PredictionClock(
    clock,
    tickRate,
    playbackClock,
    (Math.max(0, roundTripMs) * tickRate) / 1000,
  );

  const store = new EntityRows(kinds, registry, reporter);
  const { rows } = store;
  const changes = new Changes(store, subscribers, reporter);
  const references = new ReferenceIndex();
  const values = new ServerValues(store, registry, references, changes, queue);
  const lifecycle = new Lifecycle(registry, store, values, references, changes);

  const beforeSwitch = (replica: ClientReplica): void => views.startHandover(replica);
  const predicted = new PredictedEntities(playerId, predicts, store, registry, lifecycle, values, beforeSwitch);
  const spawns = new PredictedSpawns(create, simulation, registry, store, lifecycle, predicted, changes);
  const calls = new PredictedCalls(tickRate);
  const Taps = kinds.find(({ type }) => type.input?.once)?.type.input!.once!.Queue as typeof TapQueue | undefined;
  const taps = Taps ? new Taps(registry, queue, reporter, welcome.sendEvery) : null;
  const uplink = new Uplink(welcome, clock, session);
  const inputs = new InputHistory(rows, registry, queue, reporter, taps, uplink);
  // prettier-ignore
  const prediction = new Prediction(
    welcome, queue, predicted, spawns, calls, inputs, simulation, locals, values, lifecycle, changes, reporter,
    lasting.skipsReplays,
  );

  const reader = new StateReader(kinds, welcome, limits, store, queue);
  // prettier-ignore
  const sender = new InputSender(
    welcome, session, clock, predictionClock, prediction, inputs, uplink, rows, reader, hasViews,
  );
  const framelessInput = new FramelessInput(clock, predictionClock, prediction, inputs, sender);
  const switches = kinds.some(({ type }) => type.shared && type.rewind) ? new SwitchSender(session) : null;
  const intake = new StateIntake(welcome, clock, reader, queue, playbackClock, predictionClock, prediction, sender);
  const entities = new ServerEntities(create, registry, lifecycle, values, predicted, spawns, changes, reporter);
  // prettier-ignore
  const playback = new Playback(
    queue, entities, values, lifecycle, predicted, prediction, calls, rpcs, changes, requests, reporter.events,
  );

  const views: Views = new Views(kinds, rows, queue, predicted, prediction, tickRate);
  const rewinder = new Rewinder(rows, registry, reporter);
  const lagCompensation = new LagCompensation(welcome, rewinder, registry, queue, inputs, prediction);
  // prettier-ignore
  const host: ClientHost = new ClientHost(
    world, playerId, registry, simulation, queue, prediction, predicted, calls, rpcs, requests, references, changes, reporter,
  );
  // prettier-ignore
  return {
    welcome, queue, playbackClock, predictionClock, store, changes, values, predicted, spawns, prediction, reader,
    sender, framelessInput, intake, entities, playback, views, lagCompensation, switches, taps, host,
  };
}
