import type { Server } from "node:http";
import { accounts } from "netgen/accounts";
import { type RoomListener, listenRooms } from "netgen/colyseus";
import { folderStore, redisStore } from "netgen/saves";
import { createClient } from "redis";
import { releases } from "../release.js";
import { lobbyRoom } from "./lobby-room.js";
import { matchRoom } from "./match-room.js";

const { REDIS_URL: redisUrl, PUBLIC_ADDRESS: publicAddress } = process.env;
const store = redisUrl ? redisStore(await createClient({ url: redisUrl }).connect()) : folderStore("saves");

/** Runs the game. Vite calls this in development, and start.ts in production. */
export default async function host(httpServer: Server): Promise<RoomListener> {
  const options = { ...releases, ...(await accounts({ httpServer, store })) };
  const rooms = { lobby: lobbyRoom(options, store), match: matchRoom(options, store) };
  return listenRooms({ httpServer, rooms, entrance: "lobby", redisUrl, publicAddress });
}
