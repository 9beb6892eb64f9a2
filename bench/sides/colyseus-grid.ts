import type { Schema, StateView } from "@colyseus/schema";
import type { Body, Unit } from "../workloads/scenario.js";

/** One player's view, and the indices of the bodies that are in it. */
export interface Watcher {
  readonly view: StateView;
  readonly around: Body;
  inside: Int32Array;
  count: number;
}

/**
 * The spatial query that Colyseus leaves to the game. Bodies are sorted by cell into flat arrays, so a row of cells is
 * one stretch of memory. It allocates nothing in a tick, and tells a view only what has crossed its edge.
 */
export class InterestGrid {
  private readonly cellSize: number;
  private readonly columns: number;
  private readonly starts: Int32Array;
  private readonly cells: Int32Array;
  private readonly order: Int32Array;
  private readonly positions: Float64Array;
  private readonly marks: Int32Array;
  private readonly found: Int32Array;
  private mark: number = 0;

  constructor(
    private readonly bodies: readonly Body[],
    size: number,
    private readonly radius: number,
  ) {
    this.cellSize = radius / 4;
    this.columns = Math.floor(size / this.cellSize) + 1;
    this.starts = new Int32Array(this.columns ** 2 + 1);
    this.cells = new Int32Array(bodies.length);
    this.order = new Int32Array(bodies.length);
    this.marks = new Int32Array(bodies.length);
    this.found = new Int32Array(bodies.length);
    this.positions = new Float64Array(2 * bodies.length);
  }

  sort(): void {
    const { bodies, starts, cells, order, positions, columns } = this;
    starts.fill(0);
    for (let i = 0; i < bodies.length; i++) {
      starts[(cells[i] = this.columnOf(bodies[i]!.y) * columns + this.columnOf(bodies[i]!.x))]!++;
    }
    for (let cell = 1; cell < starts.length; cell++) starts[cell]! += starts[cell - 1]!;
    for (let i = 0; i < bodies.length; i++) {
      const at = --starts[cells[i]!]!;
      order[at] = i;
      positions[2 * at] = bodies[i]!.x;
      positions[2 * at + 1] = bodies[i]!.y;
    }
  }

  refresh(watcher: Watcher): void {
    const { marks, found } = this;
    const { view, inside } = watcher;
    const before = ++this.mark;
    const now = ++this.mark;
    const count = this.query(watcher.around);
    for (let i = 0; i < watcher.count; i++) marks[inside[i]!] = before;
    for (let i = 0; i < count; i++) {
      if (marks[found[i]!] !== before) view.add(this.unitAt(found[i]!));
      marks[found[i]!] = now;
    }
    for (let i = 0; i < watcher.count; i++) if (marks[inside[i]!] === before) view.remove(this.unitAt(inside[i]!));
    if (count > inside.length) watcher.inside = new Int32Array(2 * count);
    for (let i = 0; i < count; i++) watcher.inside[i] = found[i]!;
    watcher.count = count;
  }

  private query({ x, y }: Body): number {
    const { starts, order, positions, found, columns, radius } = this;
    const left = this.columnOf(x - radius);
    const right = this.columnOf(x + radius);
    let count = 0;
    for (let row = this.columnOf(y - radius), last = this.columnOf(y + radius); row <= last; row++) {
      for (let at = starts[row * columns + left]!, end = starts[row * columns + right + 1]!; at < end; at++) {
        const dx = positions[2 * at]! - x;
        const dy = positions[2 * at + 1]! - y;
        if (dx * dx + dy * dy <= radius * radius) found[count++] = order[at]!;
      }
    }
    return count;
  }

  private columnOf(position: number): number {
    return Math.min(Math.max((position / this.cellSize) | 0, 0), this.columns - 1);
  }

  private unitAt(index: number): Schema {
    return this.bodies[index]!.unit as Unit & Schema;
  }
}
