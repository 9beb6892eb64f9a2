/** A turn-based room with default settings: it has no simulation timer, and a message changes the state. */
import { type Client, Room } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { Client as Sdk } from "@colyseus/sdk";
import { CELLS, play } from "../../schema/tables/board.js";
import { openRooms } from "../colyseus-rooms.js";
import type { Site } from "../serve.js";
import { type Chair, type LiveBoard, emptyCells, playTables, serveTables } from "./game.js";

const Board = schema({ turn: t.uint32(), cells: t.array("uint8") }, "Board");

async function open(count: number, site: Site): Promise<[string, LiveBoard][]> {
  const boards: LiveBoard[] = [];
  class TableRoom extends Room {
    override onCreate(): void {
      const board = (this.state = new Board({ turn: 0 }));
      board.cells.push(...emptyCells());
      boards.push(board);
      // The rooms are made before their players come.
      this.autoDispose = false;
      this.onMessage("move", (_client: Client, cell: number) => {
        if (Number.isInteger(cell) && cell >= 0 && cell < CELLS) play(board, cell);
      });
    }
  }
  return (await openRooms(TableRoom, count, site)).map((address, index) => [address, boards[index]!]);
}

async function connect(address: string): Promise<Chair> {
  const [url, roomId] = address.split(" ");
  const room = await new Sdk(url).joinById(roomId!);
  return { frame() {}, move: (cell) => room.send("move", cell), board: () => room.state as LiveBoard };
}

if (process.argv[2] === "server") serveTables(open);
else playTables(connect);
