import type { Access } from "../wire/access.js";
import type { Listeners } from "../world/listeners.js";
import { Replica } from "../world/replica.js";
import type { Forecast } from "./forecast.js";
import type { Track } from "./track.js";

export type ChangeListener = readonly [field: string, listener: (value: unknown, old: unknown) => void];

/** What a client knows about an entity that is in its world, or was, or that it has predicted. */
export class ClientReplica extends Replica {
  /** Null for a predicted spawn until it is confirmed, and once the server has taken the entity away. */
  track: Track | null = null;
  /** As of the tick that playback has reached. */
  access: Access | null = null;
  parentId: number = 0;
  /** Set while prediction may write to the entity. */
  forecast: Forecast | null = null;
  /** Whether the game has been told of its spawn and not of its despawn. */
  announced: boolean = false;
  version: number = 0;
  /** The values that `onChange` last saw. Null while nothing listens. */
  seen: unknown[] | null = null;
  listeners: Listeners<ChangeListener> | null = null;
  view: object | null = null;
}
