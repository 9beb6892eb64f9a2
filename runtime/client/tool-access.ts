/** How netgen's own tools reach into a client. A game that imports none of them bundles none of this. */
import type { Welcome } from "../wire/messages/welcome.js";
import { unwrap } from "../world/identity.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { Client } from "./client.js";
import type { LastingParts, PlayerParts, StateSource } from "./player-parts.js";

/** The parts that a recording drives. They are new after each `restart`. */
export interface ReplayParts {
  readonly reader: Pick<PlayerParts["reader"], "newest">;
  readonly queue: Pick<PlayerParts["queue"], "add" | "keepEvents" | "applied">;
  readonly playback: Pick<PlayerParts["playback"], "playTo">;
  readonly prediction: Pick<PlayerParts["prediction"], "advance">;
  readonly store: Pick<PlayerParts["store"], "rows">;
}

/** What a client offers to a recording. */
export interface ReplayPort {
  readonly protocol: Protocol;
  readonly limits: LastingParts["limits"];
  /** Makes `source` the origin of the client's states until it closes. `load` plays the first one. */
  open(source: StateSource, load: () => void): void;
  /** Whether the client still plays `source`. A callback can close it at any point. */
  plays(source: StateSource): boolean;
  /** Empties the world. */
  restart(welcome: Welcome): ReplayParts;
  readonly kinds: LastingParts["kinds"]["all"];
}

export function replayPortOf(client: Client): ReplayPort {
  return {
    protocol: client["protocol"],
    limits: client["lasting"].limits,
    open(source, load) {
      client["guard"].refuse("play");
      client["lasting"].session.openWithoutLink(() => {
        client["source"] = source;
        client["run"](load);
      });
    },
    plays: (source) => client["source"] === source,
    restart: (welcome) => client["begin"](welcome, 0),
    kinds: client["lasting"].kinds.all,
  };
}

export type TappedParts = Pick<PlayerParts, "welcome" | "reader" | "queue" | "store">;

/** What a client offers to a recorder of its own states. */
export interface TapPort {
  readonly protocol: Protocol;
  readonly reporter: Pick<LastingParts["reporter"], "warn">;
  /** Another object for each player. */
  readonly parts: TappedParts;
  readonly isReplay: boolean;
  /** Calls `listener` once if the client has states already, and after each that arrives. It is never inside a frame. */
  listen(listener: () => void): Unsubscribe;
  /** Rolls back and replays. */
  predictAgain(): void;
}

export function tapPortOf(wrapped: Client): TapPort {
  const client = unwrap(wrapped);
  return {
    protocol: client["protocol"],
    reporter: client["lasting"].reporter,
    get parts() {
      return client["parts"];
    },
    get isReplay() {
      return client["source"] !== null;
    },
    listen(listener) {
      const tell = (): void => void (client["parts"].reader.newest > 0 && listener());
      const stop = client["stateListeners"].add(tell);
      client["guard"].whenIdle(tell);
      return stop;
    },
    predictAgain() {
      const { prediction, queue, changes } = client["parts"];
      client["run"](() => {
        prediction["replay"](queue.applied, Math.max(prediction.tick, queue.applied));
        changes.report();
      });
    },
  };
}

/** For tests and benchmarks, which look at what a game cannot. */
export function clientPartsOf(client: Client): LastingParts & PlayerParts {
  return { ...unwrap(client)["lasting"], ...unwrap(client)["parts"] };
}

/** Applies every state that has arrived, without waiting for its time. */
export function playAll(client: Client): void {
  client["playAll"]();
}
