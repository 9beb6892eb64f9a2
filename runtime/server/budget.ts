import { OWNER } from "../wire/access.js";
import type { BitWriter } from "../wire/bits/bit-writer.js";
import { type DeltaBases, basesOf, writeHeldUpdate } from "../wire/messages/delta.js";
import type { BudgetOptions } from "../world/authority.js";
import { HELD_WINDOW_SECONDS, HeldTimeline } from "../world/simulation/held-timeline.js";
import type { Scope } from "./scope.js";
import type { ServerCore } from "./server-core.js";
import type { SharedBodies } from "./shared-bodies.js";
import type { Sighting } from "./sightings.js";

/** With these bounds, the least important entity overtakes any other within a limited number of states. */
const MIN_PRIORITY = 0.01;
const MAX_PRIORITY = 100;

/** The standing of an entity that a budget has held back at least once. */
export interface Hold {
  /** The updates that the client is known to have. */
  readonly pace: HeldTimeline;
  /** The newest state in which the entity was seen to have changed. */
  changedAt: number;
  checkedAt: number;
  /** The first state that left it out since it was last sent, or 0. */
  heldSince: number;
  priority: number;
}

interface Candidate {
  readonly sighting: Sighting;
  readonly index: number;
  readonly priority: number;
}

/** Keeps one player's states within a number of bytes, by letting whole entities wait their turn. */
export class Budget {
  /** By tick, the paced updates of the states that the client may or may not have got. */
  private readonly inFlight: Map<number, [hold: Hold, heldFor: number][]> = new Map();
  /** By tick, the holds that began in a state after the newest that the client is known to have. */
  private readonly begun: Map<number, Hold[]> = new Map();

  constructor(
    private readonly core: ServerCore,
    private readonly scope: Scope,
    public options: BudgetOptions,
  ) {}

  /** The client has kept the state of `tick`, and before it that of `previous`. */
  confirm(tick: number, previous: number): void {
    const { sendEvery, tickRate, historyTicks } = this.core.settings;
    const horizon = tick - historyTicks - 2 * HELD_WINDOW_SECONDS * tickRate;
    for (const [hold, heldFor] of this.inFlight.get(tick) ?? [])
      hold.pace.add(tick, previous, heldFor, sendEvery, horizon);
    for (const sent of this.inFlight.keys()) if (sent <= tick) this.inFlight.delete(sent);
    // A state from before a hold began had the entity in step, and the client's view goes on from there.
    for (const [sent, holds] of this.begun) {
      if (sent <= tick) this.begun.delete(sent);
      else for (const { pace } of holds) pace.inStepAt = Math.max(pace.inStepAt, tick);
    }
  }

  /** Writes the runs, after the header and the events that `out` has already. */
  write(out: BitWriter, bodies: SharedBodies): void {
    const sightings = this.scope.sightings.all;
    const { frame } = bodies;
    const candidates: Candidate[] = [];
    const sent: [Hold, number][] = [];
    const begun: Hold[] = [];
    let bitsLeft = this.options.bytes * 8 - out.bitLength;
    bodies.reserve(sightings.length);
    for (const [index, sighting] of sightings.entries()) {
      bodies.spans.fill(0, index * 2, index * 2 + 2);
      if (!this.isDue(sighting, frame)) continue;
      if (sighting.access!.role === OWNER) {
        bitsLeft -= this.encode(sighting, index, bodies);
      } else candidates.push({ sighting, index, priority: (sighting.hold?.priority ?? 0) + this.priorityOf(sighting) });
    }
    candidates.sort((a, b) => b.priority - a.priority);
    // Counting the run headers takes a pass over all sightings, so it is done only when the worst case would not fit.
    const worstRunBits = 4 * Math.log2(sightings.length + 2) + 2;
    let runBits = Infinity;
    let full = false;
    for (const [turn, { sighting, index, priority }] of candidates.entries()) {
      if (!full) {
        bitsLeft -= this.encode(sighting, index, bodies);
        runBits += worstRunBits;
        if (runBits > bitsLeft) runBits = bodies.countRunBits(sightings.length);
        // The first always goes, or an entity that is larger than the budget would never be sent.
        full = turn > 0 && runBits > bitsLeft;
      }
      if (full) {
        bodies.spans.fill(0, index * 2, index * 2 + 2);
        if (!sighting.hold) begun.push((sighting.hold = newHold(sighting, frame)));
        sighting.hold.heldSince ||= frame.tick;
        sighting.hold.priority = priority;
      } else if (sighting.hold) {
        sent.push([sighting.hold, heldFor(sighting.hold, frame)]);
        sighting.hold.heldSince = sighting.hold.priority = 0;
      }
    }
    this.inFlight.set(frame.tick, sent);
    if (begun.length > 0) this.begun.set(frame.tick, begun);
    bodies.writeSpans(out, sightings.length);
  }

  private isDue({ replica, access, since, hold }: Sighting, frame: DeltaBases): boolean {
    if (!hold) return this.core.records.hasBody(replica, access!, since, frame);
    if (replica.changedAfter(hold.checkedAt, access!, this.core.rows)) hold.changedAt = frame.tick;
    hold.checkedAt = frame.tick;
    if (hold.changedAt > hold.pace.tickBack(0)) return true;
    hold.heldSince = hold.priority = 0;
    return false;
  }

  /** Returns the number of bits. */
  private encode({ replica, access, since, hold }: Sighting, index: number, bodies: SharedBodies): number {
    const { records, settings, rows } = this.core;
    const { bits, frame, spans } = bodies;
    const start = (spans[index * 2] = bits.bitLength);
    if (hold) {
      const oldest = frame.tick - HELD_WINDOW_SECONDS * settings.tickRate;
      const base = hold.pace.tickBack(0);
      const older = hold.pace.tickBack(1) < oldest ? base : hold.pace.tickBack(1);
      const own = base < oldest ? null : basesOf(frame.tick, base, older);
      writeHeldUpdate(bits, { heldFor: heldFor(hold, frame), bases: own });
      if (own) records.writeBody(bits, replica, access!, since, own);
      else replica.kind.type.codec.writeWhole(bits, rows, replica.history.latest, access!);
    } else {
      if (access!.role !== OWNER) writeHeldUpdate(bits, null);
      records.writeBody(bits, replica, access!, since, frame);
    }
    return (spans[index * 2 + 1] = bits.bitLength) - start;
  }

  private priorityOf({ replica }: Sighting): number {
    const { area } = this.scope;
    const distance = area?.distanceTo(replica) ?? 0;
    let priority = replica.kind.priority / (1 + (area ? (3 * distance) / area.interest.radius : 0));
    try {
      priority = this.options.priority?.(replica.entity, distance) ?? priority;
    } catch (error) {
      this.core.reporter.report("The budget's priority()", replica, error);
    }
    return priority > MIN_PRIORITY ? Math.min(priority, MAX_PRIORITY) : MIN_PRIORITY;
  }
}

function newHold({ since }: Sighting, { tick, base }: DeltaBases): Hold {
  return { pace: new HeldTimeline(Math.max(base, since)), changedAt: tick, checkedAt: tick, heldSince: 0, priority: 0 };
}

function heldFor({ heldSince }: Hold, { tick }: DeltaBases): number {
  return heldSince === 0 ? 0 : tick - heldSince;
}
