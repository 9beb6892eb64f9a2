/** The pages' files, bundled once and served from memory. */
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { netgen } from "netgen/esbuild";

const DIRECTIVES = [
  "default-src 'none'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const POLICY = [...DIRECTIVES, "script-src 'self'"].join("; ");
/** Rapier is WebAssembly. */
const FOOTBALL_POLICY = `${POLICY} 'wasm-unsafe-eval'`;

export const FOOTBALL_PATH = "/football/";

/** Bundles the pages, and returns the handler that serves them under a strict Content-Security-Policy. */
export async function buildSite(): Promise<RequestListener> {
  const files = new Map([
    ...(await readPage("/", "../page/")),
    ...(await readPage(FOOTBALL_PATH, "../football/page/")),
    ["/layout.css", { type: "text/css", body: await readFile(pathOf("../page/layout.css")) }],
    ["/icon.svg", { type: "image/svg+xml", body: await readFile(pathOf("../page/icon.svg")) }],
  ]);
  return (request, response) => {
    const path = request.url?.split("?")[0] ?? "";
    if (files.has(`${path}/`) && path) return void response.writeHead(302, { Location: `${path}/` }).end();
    const file = files.get(path);
    response.writeHead(file ? 200 : 404, {
      "Content-Type": `${file?.type ?? "text/plain"}; charset=utf-8`,
      "Content-Security-Policy": path === FOOTBALL_PATH ? FOOTBALL_POLICY : POLICY,
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    });
    response.end(file?.body ?? "Not found.\n");
  };
}

async function readPage(url: string, folder: string): Promise<[string, { type: string; body: Buffer }][]> {
  return [
    [url, { type: "text/html", body: await readFile(pathOf(`${folder}index.html`)) }],
    [`${url}style.css`, { type: "text/css", body: await readFile(pathOf(`${folder}style.css`)) }],
    [`${url}main.js`, { type: "text/javascript", body: await bundle(pathOf(`${folder}main.ts`), url === "/") }],
  ];
}

function pathOf(relative: string): string {
  return fileURLToPath(new URL(relative, import.meta.url));
}

/** A source map of three.js and Rapier would be many megabytes. */
async function bundle(entry: string, hasSourceMap: boolean): Promise<Buffer> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    format: "esm",
    // The default target would leave the decorators in, and browsers cannot run them.
    target: "es2022",
    sourcemap: hasSourceMap && "inline",
    plugins: [netgen({ serverOnly: [pathOf("."), pathOf("../football/host.ts")] })],
    write: false,
  });
  return Buffer.from(outputFiles[0]!.contents);
}
