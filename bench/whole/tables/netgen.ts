/** Default settings on both sides. It uses only public names, so that `--against` can build it on another checkout. */
import { listen } from "netgen/node";
import { createClient, createServer } from "../../generated/tables/index.js";
import { Board } from "../../schema/tables/board.js";
import { abort } from "../contract.js";
import type { Site } from "../serve.js";
import { type Chair, type LiveBoard, emptyCells, playTables, serveTables } from "./game.js";

async function open(count: number, site: Site): Promise<[string, LiveBoard][]> {
  const tables: [string, LiveBoard][] = [];
  await site.listen();
  while (tables.length < count) {
    const server = createServer();
    const board = server.spawn(Board, (each) => (each.cells = emptyCells()));
    server.on("error", abort);
    const { url } = await listen(server, { httpServer: site.httpServer, path: `/${tables.length}` });
    tables.push([url, board]);
  }
  return tables;
}

async function connect(url: string): Promise<Chair> {
  const client = createClient();
  client.on("error", abort);
  client.on("status", (_status, reason) => reason && abort(reason));
  await client.connect(url);
  const board = client.entities(Board)[0]!;
  return { frame: () => client.update(), move: (cell) => board.move(cell), board: () => board };
}

if (process.argv[2] === "server") serveTables(open);
else playTables(connect);
