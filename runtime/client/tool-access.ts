/** How netgen's own tools reach into a client. A game that imports none of them bundles none of this. */
import type { Welcome } from "../wire/messages/welcome.js";
import { unwrap } from "../world/identity.js";
import type { Protocol } from "../world/schema/protocol.js";
import type { Client } from "./client.js";
import type { LastingParts, PlayerParts, StateSource } from "./player-parts.js";

/** The parts that a recording drives. They are new after each `restart`. */
export interface ReplayParts {
  readonly reader: Pick<PlayerParts["reader"], "newest" | "readBaseline" | "readDelta">;
  readonly queue: Pick<PlayerParts["queue"], "add" | "keepEvents">;
  readonly playback: Pick<PlayerParts["playback"], "playTo">;
  readonly prediction: Pick<PlayerParts["prediction"], "advance">;
}

/** What a client offers to a recording. */
export interface ReplayPort {
  readonly protocol: Protocol;
  /** Makes `source` the origin of the client's states until it closes. `load` plays the first one. */
  open(source: StateSource, load: () => void): void;
  /** Whether the client still plays `source`. A callback can close it at any point. */
  plays(source: StateSource): boolean;
  /** Empties the world. */
  restart(welcome: Welcome): ReplayParts;
}

export function replayPortOf(client: Client): ReplayPort {
  return {
    protocol: client["protocol"],
    open(source, load) {
      client["guard"].refuse("play");
      client["lasting"].session.openWithoutLink(() => {
        client["source"] = source;
        client["run"](load);
      });
    },
    plays: (source) => client["source"] === source,
    restart: (welcome) => client["begin"](welcome, 0),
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
