import { type Versions, changedAtOf, findVersions, flaggedHead, hasFlag, withoutFlag } from "../../store/history.js";
import { type Rows, withRoom } from "../../store/rows.js";
import type { Access } from "../../wire/access.js";
import type { BitWriter } from "../../wire/bits/bit-writer.js";
import { type DeltaBases, baseTickOf, olderTickOf } from "../../wire/messages/delta.js";
import type { RowCodec } from "../../wire/values/codecs.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { LoneChanges } from "./lone-changes.js";

/** Strangers' bodies against one pair of bases, in order of rank. */
export interface BodyList {
  readonly bases: DeltaBases;
  readonly bits: BitWriter;
  /** The ranks that have a body, and the bits around each body. */
  readonly ranks: Int32Array;
  readonly bounds: Int32Array;
  count: number;
}

/**
 * The living entities that strangers may see, in order of id, as the encoder of their shared bodies wants them. An
 * entity's index here is its rank, which is also the tag of its history.
 */
export class CommonTable {
  readonly replicas: ServerReplica[] = [];
  private readonly codecs: RowCodec[] = [];
  /** For each rank: the head of its history, flagged if its class has hidden fields, and the tick of its birth. */
  private facts: Int32Array = new Int32Array(64);

  private readonly versions: Versions = { now: 0, base: 0, older: 0 };
  private readonly lone: LoneChanges;

  constructor(
    private readonly rows: Rows,
    private readonly sendEvery: number,
  ) {
    this.lone = new LoneChanges(rows);
  }

  add(replica: ServerReplica): void {
    this.facts = withRoom(this.facts, 2 * (this.replicas.length + 1));
    this.put(replica, this.replicas.length);
  }

  /** Only the entities after the first of the dead move up, and short-lived ones are near the end. */
  remove(dead: readonly ServerReplica[]): void {
    const { replicas } = this;
    let count = replicas.length;
    for (const { rank } of dead) if (rank >= 0 && rank < count) count = rank;
    for (let i = count; i < replicas.length; i++) {
      const replica = replicas[i]!;
      if (replica.diedAt === 0) this.put(replica, count++);
      else replica.history.tag = replica.rank = -1;
    }
    replicas.length = this.codecs.length = count;
  }

  headOf(rank: number): number {
    return withoutFlag(this.facts[rank * 2]!);
  }

  /** Whether a delta must mention the entity to a stranger who has had it since its birth or before. */
  hasBody(rank: number, bases: DeltaBases, access: Access): boolean {
    const { facts, rows } = this;
    const head = facts[rank * 2]!;
    const since = baseTickOf(bases, facts[rank * 2 + 1]!);
    const hasChanged = changedAtOf(rows.heads, withoutFlag(head)) > since;
    return hasFlag(head) && hasChanged ? this.replicas[rank]!.changedAfter(since, access, rows) : hasChanged;
  }

  /** Writes what `EntityEncoder.writeBody` would for such a stranger. */
  writeBody(out: BitWriter, rank: number, bases: DeltaBases, access: Access): void {
    this.write(out, this.codecs[rank]!, this.headOf(rank), this.facts[rank * 2 + 1]!, bases, access);
  }

  /**
   * Fills `lists`, which are in order of their bases, from the first `count` of `candidates`. It writes all bodies of
   * one entity in a row, since they read the same memory and mostly take the same branches.
   */
  writeBodies(lists: readonly BodyList[], candidates: Int32Array, count: number, access: Access): void {
    const { facts, rows, codecs } = this;
    const { heads } = rows;
    for (let i = 0; i < count; i++) {
      const rank = candidates[i]!;
      const head = withoutFlag(facts[rank * 2]!);
      const bornAt = facts[rank * 2 + 1]!;
      const changedAt = changedAtOf(heads, head);
      const mayBeHidden = hasFlag(facts[rank * 2]!);
      const codec = codecs[rank]!;
      for (let nth = 0; nth < lists.length; nth++) {
        const list = lists[nth]!;
        const { bases, bits } = list;
        if (changedAt <= baseTickOf(bases, bornAt) || (mayBeHidden && !this.hasBody(rank, bases, access))) break;
        this.write(bits, codec, head, bornAt, bases, access);
        list.ranks[list.count] = rank;
        list.bounds[++list.count] = bits.bitLength;
      }
    }
  }

  private write(
    out: BitWriter,
    codec: RowCodec,
    head: number,
    bornAt: number,
    bases: DeltaBases,
    access: Access,
  ): void {
    const { rows, versions, lone } = this;
    // A base that is the state before, as on a stream, gets each change once.
    const isRepeated = bases.tick - bases.base > this.sendEvery;
    if (isRepeated && lone.write(out, head, bases.older)) return;
    const start = out.bitLength;
    findVersions(rows.heads, rows.words, head, baseTickOf(bases, bornAt), olderTickOf(bases, bornAt), versions);
    codec.writeDelta(out, rows, versions.now, versions.base, versions.older, bases.slope, access);
    if (isRepeated && versions.base === versions.older) lone.keep(head, versions.base, out, start);
  }

  private put(replica: ServerReplica, rank: number): void {
    const { history, head, kind, bornAt } = replica;
    history.tag = replica.rank = rank;
    this.replicas[rank] = replica;
    this.codecs[rank] = kind.type.codec;
    this.facts[rank * 2] = flaggedHead(head, kind.hasHiddenFields);
    this.facts[rank * 2 + 1] = bornAt;
  }
}
