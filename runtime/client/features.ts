/**
 * The parts of a client that only some schemas need. The generated `createClient` names its schema's features, and the
 * rest of the client imports only their types, so a bundler leaves out all others. `features-for.ts` has the rules.
 */
import { SendingKind } from "../world/schema/sending-kind.js";
import type { EntityFeatures } from "./entities/entity-parts.js";
import { LargeFields } from "./entities/large-fields.js";
import { Rpcs } from "./entities/rpcs.js";
import { Syncables } from "./entities/syncables.js";
import { TapQueue } from "./inputs/tap-queue.js";
import { RpcPlayback } from "./playback/rpc-playback.js";
import { PredictedCalls } from "./prediction/predicted-calls.js";
import { PredictedSpawns } from "./prediction/predicted-spawns.js";
import type { PredictionFeatures } from "./prediction/predictor.js";
import { SharedPrediction } from "./prediction/shared-prediction.js";
import { Requests } from "./session/requests.js";
import { SwitchSender } from "./session/switch-sender.js";
import { LagCompensation } from "./views/lag-compensation.js";
import { Views } from "./views/views.js";

/** Private to netgen. The classes that one feature brings, or those of several. */
export interface ClientFeatures extends EntityFeatures, PredictionFeatures {
  readonly LagCompensation?: typeof LagCompensation;
  readonly Requests?: typeof Requests;
  readonly RpcPlayback?: typeof RpcPlayback;
  readonly SendingKind?: typeof SendingKind;
  readonly SwitchSender?: typeof SwitchSender;
  readonly TapQueue?: typeof TapQueue;
  readonly Views?: typeof Views;
}

export const interpolationFeature: ClientFeatures = { Views };
export const lagCompensationFeature: ClientFeatures = { LagCompensation };
export const largeValueFeature: ClientFeatures = { LargeFields };
export const predictedSpawnFeature: ClientFeatures = { PredictedSpawns };
export const requestFeature: ClientFeatures = { SendingKind, Requests };
export const rpcFeature: ClientFeatures = { SendingKind, Rpcs, RpcPlayback, PredictedCalls };
export const sharedPredictionFeature: ClientFeatures = { SharedPrediction, SwitchSender };
export const syncableFeature: ClientFeatures = { Syncables };
export const tapFeature: ClientFeatures = { TapQueue };
