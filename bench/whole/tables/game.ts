/** What both libraries share in the tables workload. */
import { seededRandom } from "../../../runtime/testing/virtual-clock.js";
import { CELLS } from "../../schema/tables/board.js";
import { SEED } from "../../workloads/definitions.js";
import { type BoardPicture, MOVE_EVERY_MS, type Position } from "../contract.js";
import { runClients } from "../load.js";
import { type Site, serveGame } from "../serve.js";

export interface LiveBoard {
  readonly turn: number;
  readonly cells: Iterable<number>;
}

/** One real client. */
export interface Chair {
  frame(): void;
  move(cell: number): void;
  board(): LiveBoard;
}

export function emptyCells(): number[] {
  return Array<number>(CELLS).fill(0);
}

function positionOf({ turn, cells }: LiveBoard): Position {
  return { turn, cells: [...cells] };
}

/** Makes this process the server. `open` starts that many tables, and returns the address and board of each. */
export function serveTables(open: (count: number, site: Site) => Promise<[string, LiveBoard][]>): void {
  let tables: [string, LiveBoard][] = [];
  serveGame((site) => ({
    open: async ({ worlds }) => (tables = await open(worlds, site)).map(([address]) => address),
    work: () => tables.reduce((sum, [, board]) => sum + board.turn, 0),
    freeze() {},
    snapshot: () => tables.map(([, board]) => positionOf(board)),
  }));
}

/** Makes this process the clients. Those of a table take turns, and the tables' moves are spread evenly in time. */
export function playTables(connect: (address: string) => Promise<Chair>): void {
  const random = seededRandom(SEED);
  runClients<BoardPicture>(async (address, { worlds, world: { players } }, index) => {
    const chair = await connect(address);
    const firstMs = MOVE_EVERY_MS * ((index % players) + Math.floor(index / players) / worlds);
    const currentLap = (): number => Math.floor((performance.now() - firstMs) / (players * MOVE_EVERY_MS));
    let lap = currentLap();
    let moves = 0;
    return {
      frame(isPlaying) {
        if (isPlaying && lap < currentLap()) {
          lap++;
          moves++;
          chair.move(Math.floor(random() * CELLS));
        }
        chair.frame();
      },
      picture: () => ({ position: positionOf(chair.board()), moves }),
    };
  });
}
