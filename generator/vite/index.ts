import { dirname, resolve } from "node:path";
import type { Plugin } from "vite";
import { type StripOptions, checkStripOptions } from "../strip/stripper.js";
import { DevSession } from "./dev-session.js";
import { type NetgenApi, PageCode } from "./page-code.js";
import { PAGE_SCRIPT_URL } from "./page-script.js";
import { WatchedSchema } from "./watched-schema.js";

export type { StripOptions };

/** Options of {@link netgen}. Relative paths start at Vite's root. */
export interface NetgenOptions extends StripOptions {
  /** The folder of schema files. The default is `schema`. */
  readonly schema?: string | undefined;
  /** The folder for generated code. The default is `generated`. */
  readonly out?: string | undefined;
  /** The default is the nearest `tsconfig.json` at or above the schema folder. */
  readonly tsconfig?: string | undefined;
  /**
   * A module that the dev server runs on its own port, and runs again when it changes. Its default export takes an
   * HTTP server and returns what `listen` does.
   */
  readonly server?: string | undefined;
  /**
   * Gives the function in `server` a second argument: a store for `persist`, which lives in the dev server's memory.
   * With `true`, the world and its players outlive each edit, and pages get a "New world" button. With `false`, the
   * store is empty at each start.
   */
  readonly keepWorld?: boolean | undefined;
}

/**
 * A client imports ws on demand. A worker's default format cannot be split into files, and Vite 7 then fails the build
 * where Vite 8 makes one file.
 */
const ONE_FILE_WORKERS: Plugin = {
  name: "netgen:one-file-workers",
  outputOptions(output) {
    const wouldFail = output.format === "iife" && !("rolldownVersion" in this.meta);
    return wouldFail ? { ...output, inlineDynamicImports: true } : null;
  },
};

/** A Vite plugin that keeps generated code up to date, compiles the markers, and keeps server code out of pages. */
export function netgen(options: NetgenOptions = {}): Plugin {
  if (options.keepWorld && options.server === undefined) {
    throw new Error("netgen: `keepWorld` needs the `server` option, which names the module that runs the game.");
  }
  checkStripOptions(options);
  const api: NetgenApi = { options };
  let schema: WatchedSchema;
  let dev: DevSession | undefined;
  let pages: PageCode | undefined;
  let isTest: boolean;

  function loadForPage(id: string): string | undefined {
    if (pages && schema.errors && schema.holds(id.split("?")[0]!)) throw new Error(schema.errors);
    return pages?.load(id);
  }

  function transform(source: string, id: string): { code: string; map: string } | null {
    const [path = id, query] = id.split("?");
    if (id.startsWith("\0") || /(^|&)(raw|url)\b/.test(query ?? "")) return null;
    if (schema.errors && schema.holds(path)) throw new Error(schema.errors);
    return schema.lowerMarkers(source, path);
  }

  return {
    name: "netgen",
    enforce: "pre",
    api,

    // A build bundles each Web Worker apart, with none of the page's plugins.
    config: () => ({
      worker: {
        plugins: (): Plugin[] => [
          { name: "netgen:worker", enforce: "pre", load: loadForPage, transform },
          ONE_FILE_WORKERS,
        ],
      },
    }),

    configResolved(config): void {
      schema = new WatchedSchema(config.root, options);
      // Vitest runs a dev server too, but tests make their own games, with all of their code.
      isTest = config.plugins.some(({ name }) => name.startsWith("vitest"));
      // What a page has cannot be decided for each schema apart, so the first plugin does it for all.
      const all = config.plugins.filter(({ name }) => name === "netgen").map((plugin) => plugin.api as NetgenApi);
      pages = !isTest && all[0] === api ? new PageCode(config, all) : undefined;
    },

    configureServer(server): () => void {
      // A restart of Vite may keep this plugin, and configures the new server before it closes the old.
      void dev?.stop();
      const session = (dev = new DevSession(server, schema, isTest ? {} : options));
      pages?.guard(server);
      return () => void server.middlewares.use(session.pages.noteLoadError);
    },

    buildStart({ input }): void {
      if (dev) return;
      if (this.environment.config.consumer === "client") pages?.startBuild(input);
      schema.generate();
      for (const path of schema.existingInputs) this.addWatchFile(path);
      if (schema.errors) this.error(schema.errors);
    },

    buildEnd(error): void {
      if (!dev && !error && this.environment.config.consumer === "client") pages?.finishBuild();
    },

    watchChange(path, { event }): void {
      pages?.notice(path);
      dev?.notice(path, event);
    },

    // Vite would reload the pages before the generated code and the game are ready for them.
    hotUpdate({ file }): [] | undefined {
      if (this.environment.name !== "client") return undefined;
      if (dev?.willReload) return [];
      return pages?.reloadIfOutdated(file) ? [] : undefined;
    },

    resolveId(specifier, importer, context): string | undefined {
      // Without this, a schema that has never been good would be reported as a missing import.
      const isRelative = importer !== undefined && specifier.startsWith(".");
      if (schema.errors && isRelative && schema.holds(resolve(dirname(importer), specifier))) this.error(schema.errors);
      // Vite's search for dependencies reads the files as they are, and would bundle a database driver for the browser.
      if ("scan" in context && context.scan && importer && pages?.drops(specifier, importer)) return `\0${specifier}`;
      return specifier === PAGE_SCRIPT_URL ? specifier : undefined;
    },

    load: {
      order: "pre",
      handler(id): string | undefined {
        if (id === PAGE_SCRIPT_URL) return dev?.pageScript;
        return this.environment.config.consumer === "client" ? loadForPage(id) : undefined;
      },
    },

    transform,

    transformIndexHtml: {
      order: "pre",
      handler(_html, { filename }) {
        if (dev) pages?.visit(filename);
        return dev?.pageScript ? [{ tag: "script", attrs: { type: "module", src: PAGE_SCRIPT_URL } }] : [];
      },
    },

    async closeBundle(): Promise<void> {
      await dev?.stop();
    },
  };
}
