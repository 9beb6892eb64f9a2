/** The manual's first example, which saves all the time. It prints a line when it listens for the signal, and its last tick. */
import { writeSync } from "node:fs";
import { type Listener, listen } from "netgen/node";
import { folderStore, persist } from "netgen/saves";
import { createServer } from "../../generated/index.js";

const [folder, method] = process.argv.slice(2) as [string, "on" | "once"];
let listener: Listener | undefined = undefined;
process[method]("SIGTERM", async () => {
  await listener?.close();
  if (listener) writeSync(1, `${server.tick}\n`);
  process.exit();
});
writeSync(1, "\n");

const server = createServer({ tickRate: 120 });
await persist(server, { store: folderStore(folder), intervalMs: 1, waitMs: 0 });
listener = await listen(server, { host: "127.0.0.1", port: 0 });
