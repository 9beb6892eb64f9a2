import * as chunks from "./chunks.js";
import { type Header, readHeader } from "./header.js";
import { damaged } from "./recording-error.js";

/** The baseline that a recording starts with. */
export interface Opening {
  readonly tick: number;
  /** How many of its last events are ordinary RPCs and replies. The others make up the state. */
  readonly calls: number;
  readonly message: Uint8Array;
}

export interface RecordedDelta {
  readonly tick: number;
  /** How many of its last events are answers to `onSyncRequested`, which a seek must not skip. */
  readonly answers: number;
  readonly message: Uint8Array;
}

export interface Keyframe {
  /** The number of deltas before it. It holds the state that they lead to. */
  readonly after: number;
  readonly message: Uint8Array;
}

/** It is unpacked only for a client of another schema. */
export interface PackedSchema {
  readonly size: number;
  readonly packed: Uint8Array;
}

export interface Cost {
  count: number;
  bits: number;
}

/** Earlier formats leave out no state. */
const FIRST_FORMAT_WITH_GAPS = 4;
const MAX_GAP = 0xffff;

/** A recording, checked and indexed. Its messages share memory with the file. It needs no schema. */
export class Contents {
  readonly formatVersion: number;
  readonly header: Header;
  /** Null in format 1. */
  schema: PackedSchema | null = null;
  opening: Opening | null = null;
  /** One for each state after the opening, except those in which nothing has changed. */
  readonly deltas: RecordedDelta[] = [];
  readonly keyframes: Keyframe[] = [];
  /** For each account of the header. */
  readonly costs: Cost[];
  /** How many of the deltas `costs` covers. */
  measured: number = 0;
  /** Whether the recording was stopped, as opposed to cut short. */
  isComplete: boolean = false;
  /** Where the last whole chunk ends. */
  end: number;

  constructor(file: Uint8Array) {
    this.formatVersion = chunks.readPreamble(file);
    const all = chunks.readChunks(file);
    const first = all.next().value;
    if (!first) throw chunks.endsTooSoon();
    if (first.type !== chunks.HEADER) throw damaged("it has no header");
    this.header = readHeader(first.readRest());
    this.costs = this.header.accounts.map(() => ({ count: 0, bits: 0 }));
    this.end = first.end;
    for (const chunk of all) {
      this.add(chunk);
      this.end = chunk.end;
      if (this.isComplete && this.end < file.length) throw damaged(`it goes on after its end, at byte ${this.end}`);
    }
  }

  /** In seconds, from the first state to the last. */
  get duration(): number {
    return this.opening ? (this.tickAfter(this.deltas.length) - this.opening.tick) / this.header.tickRate : 0;
  }

  /** The tick of the state that this many deltas lead to. There must be an opening. */
  tickAfter(deltas: number): number {
    return this.deltas[deltas - 1]?.tick ?? this.opening!.tick;
  }

  private add(chunk: chunks.Chunk): void {
    const { type } = chunk;
    const { opening, deltas, keyframes } = this;
    if (this.formatVersion > 1 && !this.schema) {
      if (type !== chunks.SCHEMA) throw damaged("it has no schema");
      this.schema = { size: chunk.readNumber(), packed: chunk.readRest() };
    } else if (type === chunks.END) this.isComplete = true;
    else if (type === chunks.OPENING && !opening) {
      this.opening = { tick: chunk.readNumber(), calls: chunk.readNumber(), message: chunk.readRest() };
    } else if (type === chunks.STATE && opening) this.addDelta(chunk);
    else if (type === chunks.KEYFRAME && opening) keyframes.push({ after: deltas.length, message: chunk.readRest() });
    else if (type === chunks.COSTS) this.addCosts(chunk);
    else throw damaged(`a chunk of type ${type} is out of place at byte ${this.end}`);
  }

  private addDelta(chunk: chunks.Chunk): void {
    const answers = chunk.readNumber();
    const gap = this.formatVersion >= FIRST_FORMAT_WITH_GAPS ? chunk.readNumber() : 0;
    if (gap > MAX_GAP) throw damaged(`the state at byte ${this.end} follows too long a gap`);
    const tick = this.tickAfter(this.deltas.length) + (gap + 1) * this.header.sendEvery;
    this.deltas.push({ tick, answers, message: chunk.readRest() });
  }

  private addCosts(chunk: chunks.Chunk): void {
    let bitsLeft = 0;
    while (this.measured < this.deltas.length) bitsLeft += this.deltas[this.measured++]!.message.length * 8;
    while (chunk.hasMore) {
      const cost = this.costs[chunk.readNumber()];
      if (!cost) throw damaged(`the costs at byte ${this.end} name an account that the header does not have`);
      cost.count += chunk.readNumber();
      const bits = chunk.readNumber();
      cost.bits += bits;
      bitsLeft -= bits;
    }
    if (bitsLeft !== 0) throw damaged(`the costs at byte ${this.end} do not add up to their deltas`);
  }
}
