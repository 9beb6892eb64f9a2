import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Listener } from "netgen/node";
import { folderStore } from "netgen/saves";
import sirv from "sirv";
import host from "./server.js";

const ROOT = join(import.meta.dirname, "..");
const { HOST = "127.0.0.1", PORT = "2567", SAVES = join(ROOT, "saves") } = process.env;

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

// A signal during the start finds no game, and nothing to save.
let game: Listener | undefined = undefined;
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, async () => {
    await game?.close();
    process.exit();
  });
}

if (!existsSync(join(ROOT, "dist/index.html"))) fail("The page is not built. Run `npm run build` first.");

// With these options, files may change under a running server, and a browser never keeps an old page.
const serveFile = sirv(join(ROOT, "dist"), { dev: true, etag: true });
const httpServer = createServer((request, response) => {
  try {
    serveFile(request, response);
  } catch {
    response.destroy(); // A bad Range header makes sirv throw, and that must not end the game.
  }
});

await once(httpServer.listen(Number(PORT), HOST), "listening").catch(({ code, message }) =>
  fail(code === "EADDRINUSE" ? `Port ${PORT} is in use. Stop the program that has it, or set PORT.` : message),
);
game = await host(httpServer, folderStore(SAVES));
console.log(`Play at http://${HOST}:${PORT}/`);
