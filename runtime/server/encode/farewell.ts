import { BitWriter } from "../../wire/bits/bit-writer.js";
import { basesOf, endRuns, writeDeltaHeader } from "../../wire/messages/delta.js";
import { type EncodedEvent, SHOW, writeEvents } from "../../wire/messages/events.js";
import { DELTA, startMessage } from "../../wire/messages/message-type.js";
import type { Capture } from "../capture/capture.js";
import type { Journal, TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { EventLog } from "../events/event-log.js";
import type { TickClock } from "../tick-clock.js";
import type { EntityEncoder } from "./entity-encoder.js";
import type { Feed } from "./feed.js";

/**
 * Writes the last state of a player who is kicked or whose server closes: the world as it is at that call.
 *
 * No tick is closed for it. It reads the open tick and changes only that player's feed, so it can be written at any
 * point of a tick, and the other players' states stay as they would have been.
 */
export class Farewell {
  constructor(
    private readonly sendEvery: number,
    private readonly clock: Pick<TickClock, "lastState" | "openTick">,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly journal: Pick<Journal, "peek">,
    private readonly log: Pick<EventLog, "open">,
    private readonly capture: Pick<Capture, "peek" | "peekExact">,
    private readonly entities: EntityEncoder,
  ) {}

  /** It has the number of the next state, and is null if the client lacks nothing. The feed is of no use afterwards. */
  write(feed: Feed): Uint8Array | null {
    const tick = this.clock.lastState + this.sendEvery;
    const changes = this.journal.peek(this.clock.openTick);
    return feed.masks.inOpenTick(changes, (isHidden) =>
      this.entities.readingFrom(this.capture, isHidden, () => {
        feed.followOpenTick(changes, [...this.log.open]);
        const held = [...this.replicas.values()].filter((replica) => feed.visible.accessOf(replica));
        held.sort((a, b) => a.id - b.id);
        if (feed.status !== "live") return feed.finishBaseline(tick, feed.writeRecords(tick, held)).message;
        const stale = held.filter((replica) => this.isStale(feed, replica, changes, isHidden));
        if (stale.length === 0 && !feed.queue.hasAfter(feed.acks.base)) return null;
        const records = stale.map((each) =>
          this.entities.recordEvent(SHOW, each, feed.visible.accessOf(each)!, feed.visible, tick),
        );
        return this.writeDelta(feed, tick, records);
      }),
    );
  }

  /** Whether the client may lack some of the entity's fields, or its owner or parent. */
  private isStale(
    { visible, acks, budget }: Feed,
    replica: ServerReplica,
    { tick, touched }: TickChanges,
    isHidden: (id: number) => boolean,
  ): boolean {
    const access = visible.accessOf(replica)!;
    const entry = visible.entries.of(replica);
    if (touched.has(replica) || (entry && budget?.hasHeld(entry))) return true;
    if (entry?.isParentHidden && replica.parent && !isHidden(replica.parent.id)) return true;
    return replica.bornAt < tick && this.entities.hasChangedByNow(replica, access, acks.base, entry?.masks ?? null);
  }

  /** Fields go in records, because a body is coded from captured rows. */
  private writeDelta({ acks: { base }, queue }: Feed, tick: number, records: readonly EncodedEvent[]): Uint8Array {
    const out = startMessage(new BitWriter(), DELTA);
    writeDeltaHeader(out, basesOf(tick, base, base), this.sendEvery, false, null);
    writeEvents(out, [...queue.packs, ...records], queue.firstAfter(base), tick);
    endRuns(out);
    return out.peekBytes();
  }
}
