/**
 * A server that persists. Its arguments are its host ("listen" or "colyseus"), its fixture, its port, and its store: a
 * folder, or a Redis that Colyseus shares too.
 */
import { listen } from "netgen/node";
import { persist } from "netgen/saves";
import { openStore } from "./open-store.js";

type Generated = typeof import("../fixtures/network/generated/index.js");
type Classes = typeof import("../fixtures/network/schema/walker.js") & Partial<Pick<Later, "Kite">>;
type Later = typeof import("../fixtures/next-release/schema/walker.js");

const [host, fixture, port, place] = process.argv.slice(2) as [string, string, string, string];
const { createServer } = (await import(`../fixtures/${fixture}/generated/index.js`)) as Generated;
const { Walker, WalkerController, Kite } = (await import(`../fixtures/${fixture}/schema/walker.js`)) as Classes;
const { store } = await openStore(place);
const release = fixture === "next-release" ? 2 : 1;

async function createWorld() {
  const server = createServer({ release, oldestRelease: 1, limits: { graceMs: 60_000 } });
  server.on("join", (player) => server.spawnController(WalkerController, player, server.spawn(Walker)));
  server.on("leave", () => (process.exitCode = 1));
  const forget = release === 2 ? ["Walker.requestsRun"] : [];
  // With no interval, only the last save can carry the game over.
  await persist(server, { store, intervalMs: Infinity, forget });
  if (Kite && server.entities(Kite).length === 0) server.spawn(Kite);
  return server;
}

if (host === "listen") {
  const listener = await listen(await createWorld(), { host: "127.0.0.1", port: Number(port) });
  process.once("SIGTERM", () => void listener.close().then(() => process.exit()));
} else {
  const { Server } = await import("@colyseus/core");
  const { WebSocketTransport } = await import("@colyseus/ws-transport");
  const { NetgenRoom } = await import("netgen/colyseus");
  const { RedisDriver } = await import("@colyseus/redis-driver");
  const { RedisPresence } = await import("@colyseus/redis-presence");
  const shared = place.startsWith("redis:") && {
    presence: new RedisPresence(place),
    driver: new RedisDriver(place),
    publicAddress: `127.0.0.1:${port}`,
  };
  const colyseus = new Server({ transport: new WebSocketTransport(), greet: false, ...shared });
  colyseus.define(
    "walk",
    class extends NetgenRoom {
      createServer = createWorld;
    },
  );
  await colyseus.listen(Number(port), "127.0.0.1");
}
process.send!("ready");
