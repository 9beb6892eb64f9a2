import { Contents } from "../../runtime/recording/contents.js";
import type { Account } from "../../runtime/recording/header.js";
import { printable } from "../../runtime/recording/recording-error.js";

export interface Item {
  readonly kind: Account[1];
  readonly name: string;
  /** How many times it was sent. Null where that means nothing, as for a field. */
  readonly count: number | null;
  readonly bits: number;
}

export interface ClassReport {
  readonly name: string;
  readonly bits: number;
  readonly items: readonly Item[];
}

/** What `netgen inspect --json` prints. Lists are in order of cost, and leave out what cost nothing. */
export interface Report {
  readonly formatVersion: number;
  readonly wireVersion: number;
  readonly schemaHash: string;
  /** Null for a spectator. */
  readonly playerId: number | null;
  readonly tickRate: number;
  readonly sendEvery: number;
  readonly seconds: number;
  readonly isComplete: boolean;
  /** In bytes. The rest add up to `total`. A player would have received the baseline and the deltas. */
  readonly file: Record<"total" | "baseline" | "deltas" | "keyframes" | "container" | "cutOff", number>;
  /** The classes, the framing and the unmeasured bits add up to `bits`. */
  readonly deltas: {
    readonly count: number;
    readonly bits: number;
    readonly classes: readonly ClassReport[];
    readonly framing: readonly Item[];
    readonly unmeasuredBits: number;
  };
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function bitsOf(items: readonly { readonly bits: number }[]): number {
  return sum(items.map(({ bits }) => bits));
}

function bytesOf(states: readonly { readonly message: Uint8Array }[]): number {
  return sum(states.map(({ message }) => message.length));
}

function dearestFirst<T extends { readonly bits: number }>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => b.bits - a.bits);
}

function itemsByOwner({ header, costs }: Contents): Map<string | null, Item[]> {
  const byOwner = new Map<string | null, Item[]>();
  for (const [index, [owner, kind, name]] of header.accounts.entries()) {
    const { count, bits } = costs[index]!;
    if (bits === 0) continue;
    if (!byOwner.has(owner)) byOwner.set(owner, []);
    byOwner.get(owner)!.push({ kind, name: printable(name), count: count || null, bits });
  }
  return byOwner;
}

/** Says where a recording's bytes went. Throws `RecordingError` for a file that cannot be read. */
export function inspect(file: Uint8Array): Report {
  const contents = new Contents(file);
  const { wireVersion, schemaHash, playerId, tickRate, sendEvery } = contents.header;
  const byOwner = itemsByOwner(contents);
  const classes = [...byOwner].flatMap(([name, items]) =>
    name === null ? [] : [{ name: printable(name), bits: bitsOf(items), items: dearestFirst(items) }],
  );
  const baseline = contents.opening?.message.length ?? 0;
  const deltas = bytesOf(contents.deltas);
  const keyframes = bytesOf(contents.keyframes);
  const container = contents.end - baseline - deltas - keyframes;
  return {
    formatVersion: contents.formatVersion,
    wireVersion,
    schemaHash: printable(schemaHash),
    playerId,
    tickRate,
    sendEvery,
    seconds: contents.duration,
    isComplete: contents.isComplete,
    file: { total: file.length, baseline, deltas, keyframes, container, cutOff: file.length - contents.end },
    deltas: {
      count: contents.deltas.length,
      bits: deltas * 8,
      classes: dearestFirst(classes),
      framing: dearestFirst(byOwner.get(null) ?? []),
      unmeasuredBits: bytesOf(contents.deltas.slice(contents.measured)) * 8,
    },
  };
}
