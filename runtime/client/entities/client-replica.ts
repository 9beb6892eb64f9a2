import type { Access } from "../../wire/access.js";
import type { Listeners } from "../../world/listeners.js";
import { Replica } from "../../world/replica.js";
import type { Track } from "./track.js";

export type ChangeListener = readonly [field: string, listener: (value: unknown, old: unknown) => void];

/** What a client knows about an entity that is in its world, or was, or that it has predicted. */
export class ClientReplica extends Replica {
  // `ServerEntities` writes these, as of the tick that playback has reached.
  /** Null for a predicted spawn until it is confirmed, and once the server has taken the entity away. */
  track: Track | null = null;
  access: Access | null = null;
  parentId: number = 0;
  /** The tick of the last record that was played. No older row may be applied. */
  recordTick: number = 0;

  // `Lifecycle` writes these, and `alive`.
  /** Whether the game has been told of its spawn and not of its despawn. */
  announced: boolean = false;
  /** Whether it has left for good, which a predicted destruction has not. */
  removed: boolean = false;
  /** During the tick in which the server brings it, whether `onConstructed` has run. */
  arrival: "new" | "constructed" | null = null;

  // `PredictedEntities` writes these.
  /** Whether prediction runs its update, or only restores some of its fields. */
  predicted: "updates" | "fields" | null = null;
  /** Whether the game has called `setPredicted` with false. */
  switchedOff: boolean = false;

  // `Changes` writes these.
  version: number = 0;
  /** For the fields that `client.version` has been asked about. */
  fieldVersions: Map<string, number> | null = null;
  /** The values that `onChange` last saw. Null while nothing listens. */
  seen: unknown[] | null = null;
  listeners: Listeners<ChangeListener> | null = null;

  /** Whether one of its setters has thrown. `EntityRows` writes this. */
  isUnwritable: boolean = false;

  /** `Views` writes this. */
  view: object | null = null;
}
