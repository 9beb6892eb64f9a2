/** What a client offers to netgen's own tools, one port for each. A game that imports none of them bundles none of this. */
import type { Rows } from "../store/rows.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { toolsOf } from "../world/identity.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { Kind } from "../world/schema/kinds.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { Client } from "./client.js";
import type { Driver, StateSource } from "./driver.js";
import type { EntityParts } from "./entities/entity-parts.js";
import type { PlayerParts } from "./player-parts.js";
import type { Prediction } from "./prediction/prediction.js";
import type { ClientLimits } from "./settings.js";

interface HasRows {
  readonly entities: { readonly store: { readonly rows: Rows } };
}

/** The parts that a recording drives. They are new after each `restart`. */
export interface ReplayParts extends HasRows {
  readonly reader: Pick<PlayerParts["reader"], "newest">;
  readonly queue: Pick<PlayerParts["queue"], "add" | "keepEvents" | "applied">;
  readonly playback: Pick<PlayerParts["playback"], "playTo">;
  readonly prediction: Pick<Prediction, "advance">;
}

/** What a client offers to a recording. */
export interface ReplayPort {
  readonly protocol: Protocol;
  readonly limits: ClientLimits;
  readonly kinds: readonly Kind[];
  /** Makes `source` the origin of the client's states until it closes. `load` plays the first one. */
  open(source: StateSource, load: () => void): void;
  /** Whether the client still plays `source`. A callback can close it at any point. */
  plays(source: StateSource): boolean;
  /** Empties the world. */
  restart(welcome: Welcome): ReplayParts;
}

export function replayPortOf(client: Client): ReplayPort {
  const driver = toolsOf<Driver>(client);
  const { protocol, limits, kinds, guard, session, clock } = driver.lasting;
  return {
    protocol,
    limits,
    kinds: kinds.all,
    open(source, load) {
      guard.refuse("play");
      session.openWithoutLink(() => driver.playFrom(source, load));
      // The time since the client's last frame, if it ever had one, is no part of the replay.
      clock.startFrame();
    },
    plays: (source) => driver.source === source,
    restart: (welcome) => driver.begin(welcome, 0),
  };
}

/** The parts that a clip is read from. */
export interface ClipParts extends HasRows {
  readonly welcome: Welcome;
  readonly reader: Pick<PlayerParts["reader"], "tracks">;
  readonly queue: Pick<PlayerParts["queue"], "states" | "applied" | "tick">;
}

/** What a client offers to a recorder of its own states. */
export interface ClipPort {
  readonly protocol: Protocol;
  readonly reporter: Pick<EntityParts["reporter"], "warn">;
  /** Another object for each player. */
  readonly parts: ClipParts;
  readonly isReplay: boolean;
  /** Calls `listener` once if the client has states already, and after each that arrives. It is never inside a frame. */
  listen(listener: () => void): Unsubscribe;
  /** Rolls back and replays. */
  predictAgain(): void;
}

export function clipPortOf(client: Client): ClipPort {
  const driver = toolsOf<Driver>(client);
  const { protocol, reporter, guard } = driver.lasting;
  return {
    protocol,
    reporter,
    get parts() {
      return driver.parts;
    },
    get isReplay() {
      return driver.source !== null;
    },
    listen(listener) {
      const tell = (): void => void (driver.parts.reader.newest > 0 && listener());
      const stop = driver.stateListeners.add(tell);
      guard.whenIdle(tell);
      return stop;
    },
    predictAgain: () => driver.run(() => driver.parts.prediction.predictAgain()),
  };
}

/** What a client offers to a test game, which looks at what a game cannot. The parts are the present player's. */
export interface TestPort {
  readonly entities: Pick<EntityParts, "reporter" | "registry" | "store" | "values" | "changes">;
  readonly queue: Pick<PlayerParts["queue"], "states" | "view" | "applied">;
  readonly prediction: Pick<Prediction, "all">;
  /** Stands for the timer that a client has on the system's clock. */
  pollWithoutFrame(): void;
}

export function testPortOf(client: Client): TestPort {
  const { lasting, parts } = toolsOf<Driver>(client);
  const { entities, queue, prediction } = parts;
  return { entities, queue, prediction, pollWithoutFrame: () => lasting.session.pollWithoutFrame(false) };
}

/** The ticks from one state to the next. */
export function sendEveryOf(client: Client): number {
  return toolsOf<Driver>(client).parts.welcome.sendEvery;
}

/** Applies every state that has arrived, without waiting for its time. */
export function playAll(client: Client): void {
  toolsOf<Driver>(client).playAll();
}
