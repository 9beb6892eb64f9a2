import { dirname, join, resolve, sep } from "node:path";
import type { ResolvedConfig, ViteDevServer } from "vite";
import { DRAFTS } from "../../runtime/saves/stores/file-names.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, kindOf } from "../paths.js";
import { MARKUP_FILE, SCRIPT_FILE } from "../strip/links.js";
import { realPath } from "../strip/sources.js";
import { type StripOptions, Stripper } from "../strip/stripper.js";
import { ServedFiles } from "./served-files.js";

/** What the plugins of several schemas know of each other. */
export interface NetgenApi {
  readonly options: StripOptions & Partial<Record<"schema" | "out" | "server", string | undefined>>;
}

type Input = string | readonly string[] | Readonly<Record<string, string>>;

const IN_PRODUCTION = new Map([
  ["import.meta.env.DEV", "false"],
  ["import.meta.env.PROD", "true"],
] as const);

const listOf = (input: Input): string[] => (typeof input === "string" ? [input] : Object.values(input));

/** Keeps server code out of what Vite builds or serves for a browser. */
export class PageCode {
  private readonly options: readonly NetgenApi["options"][];
  private readonly entries: string[] = [];
  private stripper: Stripper | undefined;
  private dev: { readonly vite: ViteDevServer; readonly files: ServedFiles } | undefined;
  /** Set from a change until the modules that it affects are known. */
  private mayBeOutdated: boolean = false;

  constructor(
    private readonly config: ResolvedConfig,
    plugins: readonly NetgenApi[],
  ) {
    this.options = plugins.map(({ options }) => options);
  }

  startBuild(input: Input): void {
    this.start(listOf(input), []);
  }

  finishBuild(): void {
    this.stripper?.finish();
  }

  guard(vite: ViteDevServer): void {
    const outDirs = this.options.map(({ out = DEFAULT_OUT }) => resolve(this.config.root, out));
    const input = vite.environments.client.config.build.rollupOptions.input ?? [];
    const stripper = this.start(
      ["index.html", ...listOf(input)],
      outDirs.map((folder) => join(folder, "index.ts")),
    );
    const files = new ServedFiles(vite, stripper, outDirs);
    this.dev = { vite, files };
    vite.middlewares.use((request, response, next) => {
      // A change to one file can move another's code from the server to the page, or back.
      if (this.mayBeOutdated) this.invalidateOutdated();
      files.check(request, response, next);
    });
  }

  /** The dev server takes in its other pages as they are opened, since one of them may run a server. */
  visit(html: string): void {
    if (kindOf(html) !== "file" || this.stripper?.page.loads(realPath(html))) return;
    this.entries.push(html);
    this.stripper?.forget();
    this.reloadIfOutdated();
  }

  notice(path: string): void {
    if (!SCRIPT_FILE.test(path) && !MARKUP_FILE.test(path) && !path.endsWith(".json")) return;
    // A folder store writes all the time, and the game stands still while the pages' code is read again.
    if (path.endsWith(".json") && kindOf(join(dirname(path), DRAFTS)) === "folder") return;
    this.stripper?.forget();
    this.mayBeOutdated = true;
  }

  load(id: string): string | undefined {
    this.dev?.files.checkModule(id);
    const before = this.stripper?.page;
    const text = this.stripper?.load(id);
    if (this.dev && this.stripper?.page !== before) this.reloadIfOutdated();
    // Vite watches only the files that it reads itself.
    if (text !== undefined) this.dev?.vite.watcher.add(id.split("?")[0]!);
    return text;
  }

  drops(specifier: string, importer: string): boolean {
    return this.stripper?.page.drops(specifier, realPath(importer)) ?? false;
  }

  /** Returns whether it has reloaded the pages. Vite itself sees to the file that was edited. */
  reloadIfOutdated(edited?: string): boolean {
    const isNeeded = this.invalidateOutdated().some((path) => path !== edited);
    if (isNeeded) this.dev?.vite.ws.send({ type: "full-reload" });
    return isNeeded;
  }

  private invalidateOutdated(): string[] {
    this.mayBeOutdated = false;
    const outdated = this.stripper?.takeOutdated().map((path) => path.replaceAll(sep, "/")) ?? [];
    for (const path of outdated) this.dev?.vite.environments.client.moduleGraph.onFileChange(path);
    return outdated;
  }

  private start(entries: readonly string[], loaded: readonly string[]): Stripper {
    const { config, options } = this;
    const { schema = DEFAULT_SCHEMA, tsconfig } = options[0]!;
    this.entries.splice(0, Infinity, ...entries);
    return (this.stripper = new Stripper(
      {
        root: config.root,
        entries: this.entries,
        loaded,
        mayBeLibrary: config.command === "build" && config.build.lib !== false,
        defined: config.command === "build" && config.isProduction ? IN_PRODUCTION : undefined,
        schemaDir: resolve(config.root, schema),
        serverModules: options.flatMap(({ server }) => server ?? []),
        warn: (message) => config.logger.warn(message),
        inform: (message) => config.logger.info(message),
      },
      {
        tsconfig,
        serverOnly: options.flatMap(({ serverOnly = [] }) => serverOnly),
        pages: options.flatMap(({ pages = [] }) => pages),
      },
    ));
  }
}
