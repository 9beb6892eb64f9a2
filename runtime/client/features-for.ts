import { Rows } from "../store/rows.js";
import { Controller } from "../world/controllers.js";
import { Singleton } from "../world/entity.js";
import type { EntityType, Protocol } from "../world/schema/protocol.js";
import * as features from "./features.js";

/** Any code can call `spawn`, such as a local singleton's. So what counts is whether a client could predict one. */
function isSpawnable({ class: { prototype } }: EntityType): boolean {
  return !(prototype instanceof Controller || prototype instanceof Singleton);
}

/** Whether a field has plain data or a byte array. The other blobs are strings. */
function mayBeLarge({ codec }: EntityType): boolean {
  const rows = new Rows(codec.size);
  codec.fillDefaults(rows, 0);
  return codec.blobs.some((word) => typeof rows.blobs.get(word) !== "string");
}

/** What the generated `createClient` names, for a client that is made from a protocol. It brings in every feature. */
export function featuresFor({ entities }: Protocol): features.ClientFeatures[] {
  const rules: [features.ClientFeatures, (type: EntityType) => unknown][] = [
    [features.interpolationFeature, (type) => type.view],
    [features.lagCompensationFeature, (type) => type.rewind],
    [features.largeValueFeature, mayBeLarge],
    [features.predictedSpawnFeature, (type) => isSpawnable(type) || type.shared],
    [features.requestFeature, (type) => type.requests.length],
    [features.rpcFeature, (type) => type.rpcs.length],
    [features.sharedPredictionFeature, (type) => type.shared],
    [features.syncableFeature, (type) => type.syncables.length],
    [features.tapFeature, (type) => type.input?.once],
  ];
  return rules.filter(([, needs]) => entities.some(needs)).map(([feature]) => feature);
}
