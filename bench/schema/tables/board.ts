import { Entity, entity, request, sync } from "netgen";
import type { u8, u32 } from "netgen";

export const CELLS = 64;

/** One move. Both libraries' servers call it. */
export function play(board: { turn: number; cells: { [cell: number]: number } }, cell: number): void {
  board.cells[cell] = 1 + (board.turn++ % 100);
}

@entity()
export class Board extends Entity {
  @sync() turn: u32 = 0;
  @sync() cells: u8[] = [];

  @request({ from: "anyone", args: { cell: { min: 0, max: 63 } } }) move(cell: u8): void {
    play(this, cell);
  }
}
