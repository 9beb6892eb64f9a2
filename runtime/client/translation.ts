/** All that the client knows of `netgen/releases`. */
import type { LinkWelcome, Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import type { EntityRows } from "./entities/entity-rows.js";
import type { InputHistory } from "./inputs/input-history.js";
import type { ViewWriter } from "./inputs/input-sender.js";
import type { LastingParts } from "./lasting-parts.js";
import type { StateQueue } from "./playback/state-queue.js";
import type { StateReader } from "./playback/state-reader.js";

/** How a client reads from and writes to one server of another schema. */
export interface Translation {
  /** With the client's own sync groups. */
  readonly welcome: Welcome;
  /** In the order of the client's classes. */
  readonly kinds: readonly KindOnServer[];
  /** Whether the server expects views with the inputs. */
  readonly hasViews: boolean;
  readonly dropped: readonly string[];
  /** Its states are of the client's schema. */
  readerFor(store: EntityRows, queue: StateQueue): StateReader;
  viewWriterFor(inputs: InputHistory): ViewWriter | undefined;
}

export type BridgeParts = Pick<LastingParts, "world" | "session" | "protocol" | "kinds" | "limits" | "release">;

/** Throws `WireError` for a description that is of no use. */
export type OpenBridge = (client: BridgeParts, welcome: LinkWelcome) => Translation;

export function translationFor(client: LastingParts, welcome: LinkWelcome): Translation | undefined {
  if (!welcome.description) return undefined;
  if (!client.bridge) throw new WireError("it has another schema");
  return (client.bridge.open as OpenBridge)(client, welcome);
}
