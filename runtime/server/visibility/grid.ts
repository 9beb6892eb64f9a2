import type { ServerReplica } from "../entities/server-replica.js";
import { Movement } from "./movement.js";

/** Cell coordinates wrap at this many bits, so the world has no edge. Cells that share a key only cost a comparison. */
const BITS_2D = 15;
const BITS_3D = 10;

/** The positions of placed entities, in a sparse grid that is updated only for those that change. */
export class Grid {
  /** By slot. */
  readonly replicas: (ServerReplica | null)[] = [];
  /** By slot, for the use of whoever queries. A slot keeps its mark when it is given to another entity. */
  marks: Float64Array = new Float64Array(64);
  /** What the last query found, and the squares of their distances. */
  found: Int32Array = new Int32Array(64);
  distances: Float64Array = new Float64Array(64);
  /** Three numbers for each slot. */
  positions: Float64Array = new Float64Array(64 * 3);
  readonly movement: Movement = new Movement();
  private readonly keys: number[] = [];
  private readonly indexInCell: number[] = [];
  /** Emptied since the last state, and emptied before it. An area would take a new tenant for the old one. */
  private vacatedSlots: number[] = [];
  private coolingSlots: number[] = [];
  private readonly freeSlots: number[] = [];
  private readonly cells: Map<number, number[]> = new Map();
  /** Whether any entity has left the plane z = 0. */
  private deep: boolean = false;
  private scale: number = 0;
  private lastMark: number = 0;

  /** A value that no slot is marked with. */
  newMark(): number {
    return ++this.lastMark;
  }

  /** Keeps cells near half of the typical radius, where a query looks at few cells and few misses. */
  fit(radius: number): void {
    const scale = 2 / Math.max(radius, 1e-9);
    if (scale > this.scale / 2 && scale < this.scale * 2) return;
    this.scale = scale;
    this.movement.fit(radius);
    this.rebuild();
  }

  /** Follows an entity's position, or takes it out if it has a parent. */
  place(replica: ServerReplica): void {
    if (!replica.isPlaced) return this.remove(replica);
    const isNew = replica.slot < 0;
    const slot = isNew ? this.takeSlot(replica) : replica.slot;
    const { positions } = this;
    const x = positions[slot * 3]!;
    const y = positions[slot * 3 + 1]!;
    const z = positions[slot * 3 + 2]!;
    readPosition(replica, positions, slot * 3);
    if (isNew) this.movement.noteJump(positions, slot * 3);
    else this.movement.noteMove(x, y, z, positions, slot * 3);
    if (!this.deep && this.positions[slot * 3 + 2] !== 0) {
      this.deep = true;
      return this.rebuild();
    }
    const key = this.keyOf(slot);
    if (!isNew && key === this.keys[slot]) return;
    if (!isNew) this.leaveCell(slot);
    this.enterCell(slot, key);
  }

  remove(replica: ServerReplica): void {
    if (replica.slot < 0) return;
    this.leaveCell(replica.slot);
    this.movement.noteJump(this.positions, replica.slot * 3);
    this.replicas[replica.slot] = null;
    this.vacatedSlots.push(replica.slot);
    replica.slot = -1;
  }

  /** Runs once for each state, before the areas refresh. A slot is free once no area can still name it. */
  finishState(): void {
    this.movement.finishState();
    for (const slot of this.coolingSlots) this.freeSlots.push(slot);
    this.coolingSlots = this.vacatedSlots;
    this.vacatedSlots = [];
  }

  /** Fills `found` with the slots within `radius`, and returns their number. */
  query(centre: Float64Array, radius: number): number {
    const { scale, deep, cells } = this;
    const x0 = Math.floor((centre[0]! - radius) * scale);
    const y0 = Math.floor((centre[1]! - radius) * scale);
    const z0 = deep ? Math.floor((centre[2]! - radius) * scale) : 0;
    const width = Math.floor((centre[0]! + radius) * scale) - x0 + 1;
    const height = Math.floor((centre[1]! + radius) * scale) - y0 + 1;
    const depth = deep ? Math.floor((centre[2]! + radius) * scale) - z0 + 1 : 1;
    let count = 0;
    if (!(width * height * depth < cells.size && width < 1 << (BITS_3D - 1))) {
      for (const cell of cells.values()) count = this.gather(cell, centre, radius, count);
      return count;
    }
    for (let z = 0; z < depth; z++) {
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          const cell = cells.get(this.keyAt(x0 + x, y0 + y, z0 + z));
          if (cell) count = this.gather(cell, centre, radius, count);
        }
      }
    }
    return count;
  }

  private gather(cell: readonly number[], centre: Float64Array, radius: number, count: number): number {
    const { positions, found, distances } = this;
    const x = centre[0]!;
    const y = centre[1]!;
    const z = centre[2]!;
    const limit = radius * radius;
    for (let i = 0; i < cell.length; i++) {
      const slot = cell[i]!;
      const dx = positions[slot * 3]! - x;
      const dy = positions[slot * 3 + 1]! - y;
      const dz = positions[slot * 3 + 2]! - z;
      const distance = dx * dx + dy * dy + dz * dz;
      // Written either way and kept by the count, because this branch would be mispredicted half of the time.
      found[count] = slot;
      distances[count] = distance;
      count += +(distance <= limit);
    }
    return count;
  }

  private keyOf(slot: number): number {
    const { positions: at, scale } = this;
    const x = Math.floor(at[slot * 3]! * scale);
    return this.keyAt(x, Math.floor(at[slot * 3 + 1]! * scale), Math.floor(at[slot * 3 + 2]! * scale));
  }

  private keyAt(x: number, y: number, z: number): number {
    const bits = this.deep ? BITS_3D : BITS_2D;
    const mask = (1 << bits) - 1;
    return (x & mask) | ((y & mask) << bits) | (this.deep ? (z & mask) << (2 * bits) : 0);
  }

  private enterCell(slot: number, key: number): void {
    let cell = this.cells.get(key);
    if (!cell) this.cells.set(key, (cell = []));
    this.keys[slot] = key;
    this.indexInCell[slot] = cell.push(slot) - 1;
  }

  private leaveCell(slot: number): void {
    const cell = this.cells.get(this.keys[slot]!)!;
    const last = cell.pop()!;
    if (last !== slot) cell[(this.indexInCell[last] = this.indexInCell[slot]!)] = last;
    if (cell.length === 0) this.cells.delete(this.keys[slot]!);
  }

  private rebuild(): void {
    this.cells.clear();
    for (const [slot, replica] of this.replicas.entries()) if (replica) this.enterCell(slot, this.keyOf(slot));
  }

  private takeSlot(replica: ServerReplica): number {
    const slot = (replica.slot = this.freeSlots.pop() ?? this.replicas.length);
    this.replicas[slot] = replica;
    if (slot + 1 >= this.marks.length) {
      const capacity = this.marks.length * 2;
      this.marks = grown(this.marks, capacity);
      this.positions = grown(this.positions, capacity * 3);
      this.found = new Int32Array(capacity);
      this.distances = new Float64Array(capacity);
    }
    return slot;
  }
}

export function readPosition(replica: ServerReplica, out: Float64Array, at: number): void {
  try {
    replica.kind.type.position!.read(replica.entity, out, at);
  } catch {
    // The capture reads the same fields, and reports the failure.
  }
}

function grown(array: Float64Array, length: number): Float64Array {
  const bigger = new Float64Array(length);
  bigger.set(array);
  return bigger;
}
