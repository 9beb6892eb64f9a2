import type { Welcome } from "../wire/messages/welcome.js";
import { buildClocks } from "./clocks/clocks.js";
import { buildEntityParts } from "./entities/entity-parts.js";
import { ClientHost } from "./host.js";
import { FramelessInput } from "./inputs/frameless-input.js";
import { InputHistory } from "./inputs/input-history.js";
import { InputSender } from "./inputs/input-sender.js";
import { Quiet } from "./inputs/quiet.js";
import { Uplink } from "./inputs/uplink.js";
import type { LastingParts } from "./lasting-parts.js";
import { Playback } from "./playback/playback.js";
import { ServerEntities } from "./playback/server-entities.js";
import { StateIntake } from "./playback/state-intake.js";
import { StateQueue } from "./playback/state-queue.js";
import { StateReader } from "./playback/state-reader.js";
import type { Prediction } from "./prediction/prediction.js";
import { Predictor } from "./prediction/predictor.js";
import type { Translation } from "./translation.js";

export type PlayerParts = ReturnType<typeof buildPlayerParts>;

/** Builds the parts that start afresh with each player. Each knows only those that come before it. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the list at the end is the type
export function buildPlayerParts(
  lasting: LastingParts,
  welcome: Welcome,
  roundTripMs: number,
  predicts: boolean,
  translation?: Translation,
) {
  const { world, features, kinds, limits, skipsReplays, clock, reporter, registry, session, requests } = lasting;
  const { TapQueue, LagCompensation, SwitchSender, Views, RpcPlayback } = features;

  // Time, the server's states, and the entities.
  const clocks = buildClocks(clock, welcome, roundTripMs);
  const { predictedTime } = clocks;
  const queue = new StateQueue(
    (translation?.hasViews ?? !!LagCompensation) && welcome.maxLeadTicks > 0,
    welcome.sendEvery,
  );
  const entities = buildEntityParts(lasting, queue, features);
  const reader =
    translation?.readerFor(entities.store, queue) ?? new StateReader(kinds.all, welcome, limits, entities.store, queue);
  const views = Views && new Views(entities, predictedTime, welcome.tickRate);

  // What goes to the server.
  const taps = TapQueue && new TapQueue(registry, queue, reporter, welcome.sendEvery);
  const inputs = new InputHistory(entities, taps, new Uplink(welcome, clock, session));
  const lagCompensation = LagCompensation && new LagCompensation(welcome, entities, predictedTime, inputs);
  const viewWriter = translation ? translation.viewWriterFor(inputs) : lagCompensation;
  const sender = new InputSender(welcome, session, clocks, inputs, reader, viewWriter);
  const switches = SwitchSender?.isNeededFor(kinds.all) ? new SwitchSender(session) : undefined;

  // What runs ahead of the server.
  const settings = { welcome, features, predicts, skipsReplays };
  const prediction: Prediction = new Predictor(settings, entities, predictedTime, inputs, views);
  const quiet = new Quiet(welcome, session, clocks, inputs, reader, sender, prediction, !!viewWriter);
  const framelessInput = new FramelessInput(clocks, prediction, inputs, sender);
  const host = new ClientHost(world, welcome.playerId, entities, predictedTime, prediction, requests);

  // What follows the server.
  const intake = new StateIntake(welcome, clocks, reader, queue, prediction, sender, quiet);
  const serverEntities = new ServerEntities(host, entities, prediction);
  const rpcPlayback = RpcPlayback && new RpcPlayback(queue, entities, prediction, serverEntities);
  const playback = new Playback(queue, entities, serverEntities, prediction, rpcPlayback, requests);

  // prettier-ignore
  return {
    welcome, translation, clocks, queue, entities, reader, views,
    taps, lagCompensation, sender, switches,
    prediction, quiet, framelessInput, host,
    intake, serverEntities, playback,
  };
}
