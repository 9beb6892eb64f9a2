import { createServer } from "node:http";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { LOOPBACK } from "../transports/helpers.js";

const SOCKETS = `ws://${LOOPBACK}:* wss://${LOOPBACK}:*`;
const POLICY = `default-src 'none'; script-src 'self'; connect-src ${SOCKETS}; require-trusted-types-for 'script'`;
const HTML = '<!doctype html><script type="module" src="/page.js"></script><a href="/download">Download</a>';

const { outputFiles } = buildSync({
  entryPoints: [join(import.meta.dirname, "page.ts")],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
});

/** An HTTP server with the game's page, under a strict Content-Security-Policy, and a file to download. */
export function createSite() {
  return createServer((request, response) => {
    const isScript = request.url === "/page.js";
    const type = isScript ? "text/javascript" : "text/html";
    if (request.url === "/download") response.setHeader("Content-Disposition", "attachment; filename=page.txt");
    response.writeHead(200, { "Content-Type": type, "Content-Security-Policy": POLICY, Connection: "close" });
    response.end(isScript ? outputFiles[0]!.text : HTML);
  });
}
