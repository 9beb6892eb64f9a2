import type { History } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { writeTests } from "../../wire/values/past-values.js";
import { Entity } from "../entity.js";
import type { Replica } from "../replica.js";
import type { GameRunner } from "../reporter.js";
import type { Watch } from "../schema/protocol.js";

/** Two versions of an entity, and how far from the first to the second. One is reused for many entities. */
export interface Blend {
  from: number;
  to: number;
  fraction: number;
}

/** Finds what a view shows of an entity that has been there since tick `since`. */
export function blendAt(history: History, since: number, view: ViewTime, out: Blend): Blend {
  out.from = history.rowAt(Math.max(view.from, since));
  out.to = history.rowAt(Math.max(view.to, since));
  out.fraction = view.fraction;
  if (since > view.from) out.fraction = view.to > since ? Math.max(0, (timeOf(view) - since) / (view.to - since)) : 0;
  return out;
}

export function timeOf(view: ViewTime): number {
  return view.from + (view.to - view.from) * view.fraction;
}

/** A client names its own view, so it is held to the states that exist and to the maximum age. */
export function allowedView(
  view: ViewTime,
  tick: number,
  newestState: number,
  { sendEvery, maxRewindTicks }: { readonly sendEvery: number; readonly maxRewindTicks: number },
): ViewTime {
  const oldest = tick - maxRewindTicks;
  if (view.from >= oldest && view.to <= newestState) return view;
  const time = Math.min(Math.max(timeOf(view), oldest), newestState);
  const from = Math.floor(time / sendEvery) * sendEvery;
  return { from, to: Math.min(from + sendEvery, newestState), fraction: (time - from) / sendEvery };
}

/**
 * Adds a value and all that it holds to `parts`. An entity counts as itself alone, and so does an object met again. A
 * large value adds only whether it has been written to, which it cannot have been until `isOver`.
 */
function flatten(value: unknown, isOver: boolean, parts: unknown[] = [], met: Set<object> = new Set()): unknown[] {
  parts.push(value);
  if (typeof value !== "object" || !value || value instanceof Entity || met.has(value)) return parts;
  met.add(value);
  const isWritten = writeTests.get(value);
  if (isWritten) {
    parts.push(isOver && isWritten());
    return parts;
  }
  if (ArrayBuffer.isView(value)) {
    const items = value as Uint8Array;
    for (let i = 0; i < items.length; i++) parts.push(items[i]);
    return parts;
  }
  const isKeyed = value instanceof Map || value instanceof Set;
  for (const entry of isKeyed ? value.entries() : Object.entries(value))
    for (const part of entry) flatten(part, isOver, parts, met);
  return parts;
}

export const watch: Watch = (value) => {
  const before = flatten(value, false);
  return (now) => {
    const after = flatten(now, true);
    return after.length !== before.length || after.some((part, index) => !Object.is(part, before[index]));
  };
};

/** Moves entities into the past for the length of a callback. What the callback writes to them stays. */
export class Rewinder {
  /** During a rewind, what waits for its end. */
  private postponed: (() => void)[] | null = null;

  constructor(
    private readonly rows: Rows,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {}

  /** `pastOf` returns null for an entity that stays where it is. Inside another rewind, this only calls `action`. */
  run<R extends Replica, T>(targets: Iterable<R>, pastOf: (replica: R) => Blend | null, action: () => T): T {
    if (this.postponed) return action();
    const moved: R[] = [];
    const held: object[] = [];
    let isMoved = false;
    const postponed: (() => void)[] = (this.postponed = []);
    try {
      for (const replica of targets) {
        const past = replica.alive ? pastOf(replica) : null;
        if (!past) continue;
        const codec = replica.kind.type.rewind!;
        const fields = codec.hold(replica.entity);
        held.push(fields);
        moved.push(replica);
        try {
          codec.rewind(replica.entity, this.rows, past.from, past.to, past.fraction, this.resolver);
        } finally {
          codec.mark(replica.entity, fields, watch);
        }
      }
      isMoved = true;
      this.tell(moved, "onRewind");
      return action();
    } finally {
      for (let i = 0; i < held.length; i++) {
        const replica = moved[i]!;
        try {
          replica.kind.type.rewind!.restore(replica.entity, held[i]!);
        } catch (error) {
          this.runner.report("Undoing a rewind", replica, error);
        }
      }
      this.postponed = null;
      if (isMoved) this.tell(moved, "onRewindEnd");
      for (const each of postponed) each();
    }
  }

  /** For what must see the present. During a rewind, this runs `action` at its end, and otherwise returns false. */
  postpones(action: () => void): boolean {
    return Boolean(this.postponed?.push(action));
  }

  private tell(replicas: readonly Replica[], hook: "onRewind" | "onRewindEnd"): void {
    for (const replica of replicas) {
      const { alive, entity } = replica;
      if (!alive) continue;
      try {
        // By name, since a key that varies is looked up anew for each entity.
        const result: unknown = hook === "onRewind" ? entity.onRewind() : entity.onRewindEnd();
        if (result && result instanceof Promise) this.runner.attempt(`${hook}()`, replica, () => result);
      } catch (error) {
        this.runner.report(`${hook}()`, replica, error);
      }
    }
  }
}
