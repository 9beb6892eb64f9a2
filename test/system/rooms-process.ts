/**
 * One of several Colyseus servers with characters in a shared Redis. Its arguments are its own port, Redis's, and its
 * release of the bank, 1 or 2. A message `[roomId, name]` transfers that room's first player to a new room elsewhere.
 */
import { Server, matchMaker } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { RequestError } from "netgen";
import { NetgenRoom, selectProcessBySchema } from "netgen/colyseus";
import { characters } from "netgen/saves";
import { openStore } from "./open-store.js";

type Generated = typeof import("../fixtures/bank-1/generated/index.js");
type Classes = typeof import("../fixtures/bank-1/schema/index.js");

const [port, redisPort, release] = process.argv.slice(2).map(Number) as [number, number, number];
const { createServer } = (await import(`../fixtures/bank-${release}/generated/index.js`)) as Generated;
const { Hero, Pad } = (await import(`../fixtures/bank-${release}/schema/index.js`)) as Classes;
const redis = `redis://127.0.0.1:${redisPort}`;
const { store } = await openStore(redis);

class BankRoom extends NetgenRoom {
  async createServer() {
    const server = createServer({ release, oldestRelease: 1, admit: String, identify: String });
    const heroes = await characters(server, { store });
    server.on("join", (player) => {
      const hero = heroes.take(player, () => server.spawn(Hero));
      if (this.roomName === "trap") throw new RequestError("The way is blocked.");
      server.spawnController(Pad, player, hero);
    });
    return server;
  }
}

const publicAddress = `127.0.0.1:${port}`;
const colyseus = new Server({
  transport: new WebSocketTransport(),
  presence: new RedisPresence(redis),
  driver: new RedisDriver(redis),
  publicAddress,
  greet: false,
  async selectProcessIdToCreateRoom(name, options) {
    if (!options.isElsewhere) return selectProcessBySchema(name, options);
    return (await matchMaker.stats.fetchAll()).find(({ processId }) => processId !== matchMaker.processId)!.processId;
  },
});
for (const name of ["town", "dungeon", "trap"]) colyseus.define(name, BankRoom);
await colyseus.listen(port, "127.0.0.1");

process.on("message", ([roomId, name]: [string, string]) => {
  const room = matchMaker.getLocalRoomById(roomId) as BankRoom;
  room.transfer(room.server.players[0]!, matchMaker.create(name, { isElsewhere: true })).then(
    () => process.send!("arrived"),
    (error) => process.send!(error.cause?.message ?? error.message),
  );
});
process.send!(publicAddress);
