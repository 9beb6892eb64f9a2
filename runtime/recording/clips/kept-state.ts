/** Decoded states that stand alone: they name no track, and hold copies of rows. Nothing in them is ever written to. */
import type { Track } from "../../client/entities/track.js";
import type { QueuedEvent, QueuedState } from "../../client/playback/state-queue.js";
import type { Blob, RowLayout, Rows } from "../../store/rows.js";
import { REPLY, SHOW, SPAWN, TELEPORT } from "../../wire/messages/events.js";
import type { HeldTimeline } from "../../world/simulation/held-timeline.js";

/** A row's words, and then its blobs. */
export type KeptRow = readonly (number | Blob)[];

export interface KeptEvent extends Omit<QueuedEvent, "track"> {
  /** The entity's. */
  readonly id: number;
  /** Only a record has one. */
  readonly row?: KeptRow;
  /** Whether views must not blend across this event. */
  readonly jumps?: boolean;
}

export interface KeptChange {
  readonly id: number;
  readonly row: KeptRow;
  /** How the change is shown, if a budget has held the entity back. */
  readonly pacing: HeldTimeline["updates"][number] | undefined;
}

export interface KeptState {
  readonly tick: number;
  readonly events: readonly KeptEvent[];
  readonly changes: readonly KeptChange[];
  readonly isBaseline: boolean;
}

/** Copies a state that has not been played. Replies are left out, since they answer another client's requests. */
export function keepState({ tick, events, changed, baseline }: QueuedState, rows: Rows): KeptState {
  return {
    tick,
    events: events.filter(({ kind }) => kind !== REPLY).map((event) => keepEvent(event, rows)),
    changes: changed.map((track) => ({
      id: track.id,
      row: keepRow(track, tick, rows),
      pacing: track.held?.["updates"].findLast((update) => update.tick === tick),
    })),
    isBaseline: baseline !== null,
  };
}

function keepEvent({ track, ...event }: QueuedEvent, rows: Rows): KeptEvent {
  const { tick, kind } = event;
  const { id, jumps } = track!;
  if (kind !== SPAWN && kind !== SHOW) return { ...event, id, jumps: kind === TELEPORT };
  return { ...event, id, row: keepRow(track!, tick, rows), jumps: jumps.includes(tick) };
}

export function keepRow({ history, kind }: Track, tick: number, { words, blobs }: Rows): KeptRow {
  const layout = kind.type.codec;
  const at = history.rowAt(tick);
  const row = new Array<number | Blob>(layout.size + layout.blobs.length);
  for (let i = 0; i < layout.size; i++) row[i] = words[at + i]!;
  for (const [i, word] of layout.blobs.entries()) row[layout.size + i] = blobs.get(at + word)!;
  return row;
}

export function restoreRow(row: KeptRow, layout: RowLayout, { words, blobs }: Rows, at: number): void {
  for (let i = 0; i < layout.size; i++) words[at + i] = row[i] as number;
  for (const [i, word] of layout.blobs.entries()) blobs.set(at + word, row[layout.size + i] as Blob);
}
