/** What a room does when its server's match finishes. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Room } from "@colyseus/core";
import type { HostingPort } from "../server/tools.js";

const POLL_MS = 100;

/**
 * Locks the room at `finish()`, and disposes of it once its clients have the result. `owesResults` says whether one who
 * was away has yet to come for it, which they may for as long as they could have come back to play.
 */
export function disposeAfterMatch(room: Room, { closing, settings }: HostingPort, owesResults: () => boolean): void {
  async function end(done: Promise<void>): Promise<void> {
    // The server has reported a store that failed. A listing that cannot be locked goes with the room.
    await Promise.allSettled([room.lock(), done]);
    const endMs = performance.now() + settings.limits.graceMs;
    await closing.partings.closed();
    while (owesResults() && performance.now() < endMs) await sleep(POLL_MS, null, { ref: false });
    await room.disconnect();
  }
  closing.whenFinishing((done) => void end(done).catch(() => {}));
}
