import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import host from "./server.js";

const PAGE = join(import.meta.dirname, "../dist");
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const { HOST = "localhost", PORT = "2567" } = process.env;

const httpServer = createServer(async (request, response) => {
  try {
    // Parsing the URL resolves every "..", so the path cannot leave the folder.
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const file = join(PAGE, pathname === "/" ? "index.html" : pathname);
    const body = await readFile(file);
    response.writeHead(200, { "Content-Type": TYPES[extname(file)] ?? "application/octet-stream" }).end(body);
  } catch {
    response.writeHead(404).end("Not found. The page is built by `npm run build`.");
  }
});

await host(httpServer);
httpServer.listen(Number(PORT), HOST, () => console.log(`Play at http://${HOST}:${PORT}/`));
