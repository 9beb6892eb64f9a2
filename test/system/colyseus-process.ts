/** One of several Colyseus servers that share a Redis. Its arguments are its own port and Redis's. */
import { Server } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { NetgenRoom } from "netgen/colyseus";
import { createGame } from "../scenes/network.js";

class WalkRoom extends NetgenRoom {
  createServer() {
    return createGame();
  }
}

const [port, redisPort] = process.argv.slice(2).map(Number) as [number, number];
const redis = `redis://127.0.0.1:${redisPort}`;
const publicAddress = `127.0.0.1:${port}`;
const server = new Server({
  transport: new WebSocketTransport(),
  presence: new RedisPresence(redis),
  driver: new RedisDriver(redis),
  publicAddress,
  greet: false,
});
server.define("walk", WalkRoom);
await server.listen(port, "127.0.0.1");
process.send!(publicAddress);
