/** A server that persists. Its arguments are its host ("listen" or "colyseus"), its fixture, its port and its folder. */
import { listen } from "netgen/node";
import { folderStore, persist } from "netgen/saves";

type Generated = typeof import("../fixtures/network/generated/index.js");
type Classes = typeof import("../fixtures/network/schema/walker.js");

const [host, fixture, port, folder] = process.argv.slice(2) as [string, string, string, string];
const { createServer } = (await import(`../fixtures/${fixture}/generated/index.js`)) as Generated;
const { Walker, WalkerController } = (await import(`../fixtures/${fixture}/schema/walker.js`)) as Classes;

async function createWorld() {
  const server = createServer({ limits: { graceMs: 60_000 } });
  server.on("join", (player) => server.spawnController(WalkerController, player, server.spawn(Walker)));
  server.on("leave", () => (process.exitCode = 1));
  const forget = fixture === "next-release" ? ["Walker.requestsRun"] : [];
  // With no interval, only the last save can carry the game over.
  await persist(server, { store: folderStore(folder), intervalMs: Infinity, forget });
  return server;
}

if (host === "listen") {
  const listener = await listen(await createWorld(), { host: "127.0.0.1", port: Number(port) });
  process.once("SIGTERM", () => void listener.close().then(() => process.exit()));
} else {
  const { Server } = await import("@colyseus/core");
  const { WebSocketTransport } = await import("@colyseus/ws-transport");
  const { NetgenRoom } = await import("netgen/colyseus");
  const colyseus = new Server({ transport: new WebSocketTransport(), greet: false });
  colyseus.define(
    "walk",
    class extends NetgenRoom {
      createServer = createWorld;
    },
  );
  await colyseus.listen(Number(port), "127.0.0.1");
}
process.send!("ready");
