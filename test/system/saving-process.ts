/** Saves on every tick until it is killed. It prints the tick that it has loaded, and each tick that is safe. */
import { writeSync } from "node:fs";
import { folderStore, persist } from "netgen/saves";
import { createServer } from "../../generated/index.js";
import { Fighter } from "../../schema/fighter.js";

const server = createServer();
const saves = await persist(server, { store: folderStore(process.argv[2]!), intervalMs: Infinity });
if (!saves.isLoaded) for (let i = 0; i < 20; i++) server.spawn(Fighter).sleep();
if (server.entities(Fighter).length !== 20) throw new Error("The world has lost entities.");
for (;;) {
  writeSync(1, `${server.tick}\n`);
  server.step();
  await saves.save();
}
