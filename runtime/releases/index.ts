/** "netgen/releases": lets a client play on a server of another release. */
import type { Bridge } from "../client/settings.js";
import { openBridge } from "./translation.js";

export { reloadWhenOutdated } from "./reload.js";

/**
 * Pass this to `createClient`, with a `release`. The client then plays on each server whose `oldestRelease` accepts it,
 * even if their schemas differ. `client.dropped` lists what has no place.
 */
export const bridge: Bridge = { open: openBridge };
