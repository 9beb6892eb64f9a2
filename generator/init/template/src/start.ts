import { existsSync } from "node:fs";
import { join } from "node:path";
import { serve } from "netgen/node";
import { folderStore } from "netgen/saves";
import sirv from "sirv";
import host from "./server.js";

const ROOT = join(import.meta.dirname, "..");
const store = folderStore(process.env.SAVES || join(ROOT, "saves"));

if (!existsSync(join(ROOT, "dist/index.html"))) {
  console.error("The page is not built. Run `npm run build` first.");
  process.exit(1);
}

// With these options, files may change under a running server, and a browser never keeps an old page.
const files = sirv(join(ROOT, "dist"), { dev: true, etag: true });
await serve((httpServer) => host(httpServer, store), { files });
