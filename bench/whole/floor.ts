/** The floor: a bare ws server that reads one small message and sends 60 bytes, for each player and tick. */
import { once } from "node:events";
import { WebSocket, WebSocketServer } from "ws";
import type { Shape } from "./contract.js";
import { type Seat, serveLoad } from "./load.js";
import { type Site, serveWorlds } from "./serve.js";

const STATE_BYTES = 60;

async function open({ worlds, tickRate }: Shape, site: Site): Promise<string[]> {
  const rooms = Array.from({ length: worlds }, () => ({
    sockets: [] as WebSocket[],
    state: Buffer.alloc(STATE_BYTES),
  }));
  new WebSocketServer({ server: site.httpServer, perMessageDeflate: false }).on("connection", (socket, { url }) => {
    const { sockets, state } = rooms[Number(url!.slice(1))]!;
    const index = sockets.push(socket) % STATE_BYTES;
    socket.on("message", (bytes: Buffer) => (state[index] = bytes[2]!));
  });
  for (const { sockets, state } of rooms) {
    setInterval(() => {
      site.playerTicks += sockets.length;
      for (const socket of sockets) socket.send(state);
    }, 1000 / tickRate);
  }
  await site.listen();
  return rooms.map((_, index) => `${site.url}/${index}`);
}

async function connect(url: string): Promise<Seat> {
  const socket = new WebSocket(url);
  await once(socket, "open");
  return {
    frame: (moveX, moveY, aim) => socket.send(Uint8Array.of(moveX + 1, moveY + 1, aim)),
    picture: () => ({ pawnId: 0, units: [] }),
  };
}

if (process.argv[2] === "server") serveWorlds(open);
else serveLoad(connect);
