import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { unescape } from "node:querystring";
import type { ViteDevServer } from "vite";
import { displayPath } from "../diagnostics.js";
import { isInside, isSystemError, kindOf } from "../paths.js";
import { SCRIPT_FILE } from "../strip/links.js";
import { ASSET_QUERY, isInstalled, realPath } from "../strip/sources.js";
import type { Stripper } from "../strip/stripper.js";

/** The folder of `netgen init`. A save in any other is known by what it holds. */
const SAVES = "saves";
const SAVE_MARK = /"netgen"\s*:\s*"(world|entity|characters?|account)"/;
/** What a source map, or an editor's copy of a script, adds to its name. */
const COPY_ENDING = /(\.(map|bak|orig|sw[op])|~)$/;
/** The queries with which Vite asks for a module's code. */
const MODULE_QUERY = /^((t=\d+|v=\w+|import=?|worker_file|(shared)?worker|inline|type=module)(&|$))*$/;

function fileAt(path: string): string | undefined {
  try {
    return !path.includes("\0") && kindOf(path) === "file" ? realPath(path) : undefined;
  } catch (error) {
    // What cannot be looked at cannot be served.
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/**
 * Decides which files the dev server hands out. Vite answers a request either with a module, which passes the plugin's
 * `load`, or with a file as it is on the disk. `checkModule` guards the first way, and `check` the second.
 */
export class ServedFiles {
  constructor(
    private readonly vite: ViteDevServer,
    private readonly stripper: Stripper,
    private readonly outDirs: readonly string[],
  ) {}

  checkModule(id: string): void {
    const [name = id] = id.split("?");
    const path = isAbsolute(name) ? fileAt(name) : undefined;
    // The stripper's error for a forbidden import has the chain.
    const refusal = path && !this.stripper.page.imports(path) && this.refusalOf(path);
    if (refusal) throw new Error(refusal);
  }

  check(request: IncomingMessage, response: ServerResponse, next: () => void): void {
    const url = request.url ?? "/";
    for (const path of this.filesAt(url)) {
      const isImported = this.stripper.page.imports(path);
      const isGuarded = this.stripper.isListed(path) || this.stripper.page.textOf(path) !== undefined;
      const isBroken = this.stripper.page.syntaxErrorIn(path) !== undefined;
      let refusal = isImported ? undefined : this.refusalOf(path);
      if (!refusal && (isGuarded || isBroken)) {
        if (!this.asksForModule(request, path))
          refusal = `${this.nameOf(path)} has server code, so it is served only as a module.`;
        // These would make Vite send the file itself.
        delete request.headers["sec-fetch-dest"];
        request.headers.accept = "*/*";
      }
      if (refusal) return void response.writeHead(403, { "Content-Type": "text/plain; charset=utf-8" }).end(refusal);
    }
    next();
  }

  private nameOf(path: string): string {
    return displayPath(path, this.stripper.root);
  }

  /** Why a file that no page is known to import is not served, if it is not. */
  private refusalOf(path: string): string | undefined {
    const { stripper, vite } = this;
    const { page, root } = stripper;
    const { publicDir, cacheDir } = vite.config;
    const name = this.nameOf(path);
    if (page.isNetgen(path) || [publicDir, cacheDir].some((folder) => folder && isInside(realPath(folder), path)))
      return undefined;
    if (stripper.isListed(path)) return `${name} is not served, because the option \`serverOnly\` lists it.`;
    if (page.isServers(path)) return `${name} is not served, because only the server uses it.`;
    if (isInstalled(path) || this.hasImporter(path)) return undefined;
    if (
      SCRIPT_FILE.test(path.replace(COPY_ENDING, "")) ||
      this.outDirs.some((folder) => isInside(realPath(folder), path))
    ) {
      const refusal = `${name} is not served, because no page imports it. If one loads it, list it in netgen's option \`pages\`.`;
      vite.config.logger.warnOnce(refusal);
      return refusal;
    }
    const mayBeSave = /\.json\b/.test(relative(root, path));
    const isSave =
      isInside(realPath(join(root, SAVES)), path) || (mayBeSave && SAVE_MARK.test(readFileSync(path, "utf8")));
    return isSave ? `${name} is not served, because it is a save.` : undefined;
  }

  /** Whether code that was served imports it. A style sheet "imports" each file that it searches for class names. */
  private hasImporter(path: string): boolean {
    const modules = this.vite.environments.client.moduleGraph.getModulesByFile(path.replaceAll(sep, "/")) ?? [];
    const isCode = (id: string | null): boolean => id !== null && !/\.(p?css|s[ac]ss|less|styl(us)?)\b/.test(id);
    return [...modules].some(({ id, importers }) => id !== null && [...importers].some((each) => isCode(each.id)));
  }

  private withoutBase(path: string): string {
    const { base } = this.vite.config;
    return path.startsWith(base) ? path.slice(base.length - 1) : path;
  }

  /** Each file that some reading of a URL leads to. */
  private filesAt(url: string): Set<string> {
    const {
      root,
      resolve: { alias },
    } = this.vite.config;
    const written = url.split(/[?#]/)[0]!.replaceAll("\\", "/");
    const parsed = URL.canParse(url, "http://host") ? new URL(url, "http://host").pathname : written;
    const paths = [written, parsed]
      .flatMap((path) => [path, unescape(path), unescape(unescape(path))])
      .flatMap((path) => [path, this.withoutBase(path), this.withoutBase(posix.normalize(path))])
      .flatMap((path) => [path, ...alias.map(({ find, replacement }) => path.replace(find, replacement))]);
    const places = paths.flatMap((path) => {
      const whole = path.replace(/^\/+@(fs|id)/, "");
      return [join(root, path), resolve(whole), resolve(whole.replace(/^\/(?=\w:)/, ""))];
    });
    return new Set([...new Set(places)].flatMap((place) => fileAt(resolve(place)) ?? []));
  }

  /** Only the URL that Vite itself writes for a module is sure to be answered with the module. */
  private asksForModule({ method, url = "" }: IncomingMessage, path: string): boolean {
    const [written = "", query = "", ...rest] = url.split("?");
    const own = [`/${relative(this.vite.config.root, path)}`, posix.join("/@fs/", path)];
    const isOwn = own.some((each) => each.replaceAll(sep, "/") === this.withoutBase(unescape(written)));
    return (
      method === "GET" &&
      isOwn &&
      rest.length === 0 &&
      MODULE_QUERY.test(query) &&
      !ASSET_QUERY.test(query) &&
      !/%(2f|2e|5c|25)/i.test(written)
    );
  }
}
