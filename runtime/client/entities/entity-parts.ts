import type { Reporter } from "../../world/reporter.js";
import type { Kinds } from "../../world/schema/kinds.js";
import type { Locals } from "../../world/simulation/locals.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { Simulation } from "../../world/simulation/simulation.js";
import type { ClientEvents } from "../types.js";
import { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";
import { EntityRows } from "./entity-rows.js";
import type { LargeFields } from "./large-fields.js";
import { Lifecycle } from "./lifecycle.js";
import { ReferenceIndex } from "./reference-index.js";
import type { Rpcs } from "./rpcs.js";
import { ServerValues } from "./server-values.js";
import type { Subscribers } from "./subscribers.js";
import type { Syncables } from "./syncables.js";
import type { PlaybackPosition } from "./track.js";

/** The world that game code runs in. It outlasts a player, and so do the game's listeners. */
export interface WorldParts {
  readonly kinds: Kinds;
  readonly reporter: Reporter<ClientEvents>;
  readonly registry: Registry<ClientReplica>;
  readonly locals: Locals;
  readonly simulation: Simulation;
  readonly subscribers: Subscribers;
  readonly rpcs: Rpcs | undefined;
}

/** One player's entities in that world. Playback and prediction both change them through these. */
export interface EntityParts extends WorldParts {
  readonly position: PlaybackPosition;
  readonly store: EntityRows;
  readonly changes: Changes;
  readonly values: ServerValues;
  readonly lifecycle: Lifecycle;
  readonly syncables: Syncables | undefined;
}

export interface EntityFeatures {
  readonly LargeFields?: typeof LargeFields;
  readonly Rpcs?: typeof Rpcs;
  readonly Syncables?: typeof Syncables;
}

export function buildEntityParts(world: WorldParts, position: PlaybackPosition, features: EntityFeatures): EntityParts {
  const { kinds, reporter, registry, locals, simulation, subscribers, rpcs } = world;
  const store = new EntityRows(kinds.all, registry, reporter, features.LargeFields);
  const changes = new Changes(store, subscribers, reporter);
  const references = new ReferenceIndex();
  const values = new ServerValues(store, registry, references, changes, position);
  const lifecycle = new Lifecycle(registry, store, values, references, changes);
  const syncables = features.Syncables && new features.Syncables(registry, references, changes, reporter);
  // Not a spread, after which V8 would give each client's object a hidden class of its own.
  // prettier-ignore
  return {
    kinds, reporter, registry, locals, simulation, subscribers, rpcs,
    position, store, changes, values, lifecycle, syncables,
  };
}
