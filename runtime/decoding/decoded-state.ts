/** States that stand alone: they name no track, and hold copies of rows. Nothing in them is ever written to. */
import type { Track, TrackedKind } from "../client/entities/track.js";
import type { QueuedEvent, QueuedState } from "../client/playback/state-queue.js";
import type { Blob, RowLayout, Rows } from "../store/rows.js";
import { SHOW, SPAWN, TELEPORT } from "../wire/messages/events.js";
import type { HeldTimeline } from "../world/simulation/held-timeline.js";

/** A row's words, then its blobs, and then the words of any exact values. */
export type DecodedRow = readonly (number | Blob)[];

/** A state in which nothing has changed. */
export function stillState(tick: number): DecodedState {
  return { tick, events: [], changes: [], isBaseline: false };
}

export interface DecodedEvent extends Omit<QueuedEvent, "track"> {
  /** The entity's, or for a reply the request's. */
  readonly id: number;
  /** Only a record has one. */
  readonly row?: DecodedRow;
  /** Whether views must not blend across this event. */
  readonly jumps?: boolean;
  /** For an RPC of a state that has been rewritten: how many events came after it as it was sent. */
  readonly following?: number;
}

export interface DecodedChange {
  readonly id: number;
  readonly row: DecodedRow;
  /** How the change is shown, if a budget has held the entity back. */
  readonly pacing: HeldTimeline["updates"][number] | undefined;
}

export interface DecodedState {
  readonly tick: number;
  readonly events: readonly DecodedEvent[];
  readonly changes: readonly DecodedChange[];
  readonly isBaseline: boolean;
}

/** Copies a state that has not been played. */
export function detachState({ tick, events, changed, baseline }: QueuedState<TrackedKind>, rows: Rows): DecodedState {
  return {
    tick,
    events: events.map((event) => detachEvent(event, rows)),
    changes: changed.map((track) => ({
      id: track.id,
      row: detachRow(track, tick, rows),
      pacing: track.held.at(-1)?.updates.findLast((update) => update.tick === tick),
    })),
    isBaseline: baseline !== null,
  };
}

function detachEvent({ track, ...event }: QueuedEvent<TrackedKind>, rows: Rows): DecodedEvent {
  if (!track) return event as DecodedEvent;
  const { tick, kind } = event;
  const { id, jumps } = track;
  if (kind !== SPAWN && kind !== SHOW) return { ...event, id, jumps: kind === TELEPORT };
  return { ...event, id, row: detachRow(track, tick, rows), jumps: jumps.includes(tick) };
}

export function detachRow({ history, exact, kind }: Track<TrackedKind>, tick: number, rows: Rows): DecodedRow {
  return copyRow(kind.type.codec, rows, history.rowAt(tick), exact?.rowAt(tick), exact ? kind.exactRows.size : 0);
}

/** Copies the row at `at`, and `exactSize` words from `exactAt` on. */
export function copyRow(
  layout: RowLayout,
  rows: Rows,
  at: number,
  exactAt: number = 0,
  exactSize: number = 0,
): DecodedRow {
  const { words, blobs } = rows;
  const exactStart = layout.size + layout.blobs.length;
  const row = new Array<number | Blob>(exactStart + exactSize);
  for (let i = 0; i < layout.size; i++) row[i] = words[at + i]!;
  for (let i = layout.size; i < exactStart; i++) row[i] = blobs.get(at + layout.blobs[i - layout.size]!)!;
  for (let i = 0; i < exactSize; i++) row[exactStart + i] = words[exactAt + i]!;
  return row;
}

export function restoreRow(row: DecodedRow, layout: RowLayout, { words, blobs }: Rows, at: number): void {
  for (let i = 0; i < layout.size; i++) words[at + i] = row[i] as number;
  for (let i = 0; i < layout.blobs.length; i++) blobs.set(at + layout.blobs[i]!, row[layout.size + i] as Blob);
}

export function hasExact(row: DecodedRow, layout: RowLayout): boolean {
  return row.length > layout.size + layout.blobs.length;
}

export function restoreExact(row: DecodedRow, layout: RowLayout, { words }: Rows, at: number): void {
  const exactStart = layout.size + layout.blobs.length;
  for (let i = exactStart; i < row.length; i++) words[at + i - exactStart] = row[i] as number;
}
