import type { Client } from "netgen";
import type { Schema } from "../../fixtures/games/generated/index.js";
import type { Counts } from "../counts.js";
import type { History } from "../rules/history.js";
import type { Visibility } from "../rules/visibility.js";

/** One client, and what its checks compare it with. */
export interface Subject {
  readonly client: Client<Schema>;
  readonly history: History;
  readonly counts: Counts;
  /** Known once the player has joined, which is before any callback. */
  readonly view: Visibility;
  /** The tick of the newest baseline that came without the events before it, or 0. */
  readonly eventsLostAt: number;
  /** The tick that the entities hold. That is `this.subject.shownTick`, unless that has run on past the end of a silence. */
  readonly shownTick: number;
  disagree(text: string): void;
}

/** A check subscribes to callbacks in its constructor, and reports through `subject.disagree`. */
export interface Check {
  frame?(): void;
  /** What the client still waits for. All of it must end once the game is quiet. */
  unfinished?(): string | null;
}
