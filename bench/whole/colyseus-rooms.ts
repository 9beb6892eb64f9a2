import { type Room, Server, matchMaker } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { LOOPBACK } from "./contract.js";
import type { Site } from "./serve.js";

/** Starts a real Colyseus server with its ws transport. Each room's address is a URL, a space and the room's id. */
export async function openRooms(room: new () => Room, count: number, site: Site): Promise<string[]> {
  const transport = new WebSocketTransport({ server: site.httpServer });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  const addresses: string[] = [];
  server.define("game", room);
  await server.listen(0, LOOPBACK);
  while (addresses.length < count) addresses.push(`${site.url} ${(await matchMaker.createRoom("game", {})).roomId}`);
  return addresses;
}
