/** The page's files, bundled once and served from memory. */
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** Bundles the page, and returns the handler that serves it under a strict Content-Security-Policy. */
export async function buildSite(): Promise<RequestListener> {
  const files = new Map([
    ["/", { type: "text/html", body: await readFile(pagePath("index.html")) }],
    ["/style.css", { type: "text/css", body: await readFile(pagePath("style.css")) }],
    ["/layout.css", { type: "text/css", body: await readFile(pagePath("layout.css")) }],
    ["/icon.svg", { type: "image/svg+xml", body: await readFile(pagePath("icon.svg")) }],
    ["/main.js", { type: "text/javascript", body: await bundle(pagePath("main.ts")) }],
  ]);
  return (request, response) => {
    const file = files.get(request.url?.split("?")[0] ?? "");
    response.writeHead(file ? 200 : 404, {
      "Content-Type": `${file?.type ?? "text/plain"}; charset=utf-8`,
      "Content-Security-Policy": POLICY,
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    });
    response.end(file?.body ?? "Not found.\n");
  };
}

function pagePath(name: string): string {
  return fileURLToPath(new URL(`../page/${name}`, import.meta.url));
}

async function bundle(entry: string): Promise<Buffer> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    format: "esm",
    // The default target would leave the decorators in, and browsers cannot run them.
    target: "es2022",
    // The overlay names a corrected entity by its class.
    keepNames: true,
    sourcemap: "inline",
    write: false,
  });
  return Buffer.from(outputFiles[0]!.contents);
}
