import { dirname, resolve } from "node:path";
import type { Plugin } from "vite";
import { DevSession } from "./dev-session.js";
import { NEW_WORLD_SCRIPT, NEW_WORLD_URL } from "./new-world-button.js";
import { WatchedSchema } from "./watched-schema.js";

/** Options of {@link netgen}. Relative paths start at Vite's root. */
export interface NetgenOptions {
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

/** A Vite plugin that keeps generated code up to date, reports schema errors, and compiles the markers. */
export function netgen(options: NetgenOptions = {}): Plugin {
  if (options.keepWorld && options.server === undefined) {
    throw new Error("netgen: `keepWorld` needs the `server` option, which names the module that runs the game.");
  }
  let schema: WatchedSchema;
  let dev: DevSession | undefined;

  function transform(source: string, id: string): { code: string; map: string } | null {
    const [path = id, query] = id.split("?");
    if (id.startsWith("\0") || /(^|&)(raw|url)\b/.test(query ?? "")) return null;
    if (schema.errors && schema.holds(path)) throw new Error(schema.errors);
    return schema.lowerMarkers(source, path);
  }

  return {
    name: "netgen",
    enforce: "pre",

    // A build bundles each Web Worker apart, with none of the page's plugins.
    config: () => ({
      worker: { plugins: (): Plugin[] => [{ name: "netgen:worker", enforce: "pre", transform }, ONE_FILE_WORKERS] },
    }),

    configResolved({ root }): void {
      schema = new WatchedSchema(root, options);
    },

    configureServer(server): void {
      // A restart of Vite may keep this plugin, and configures the new server before it closes the old.
      void dev?.stop();
      // Vitest runs a dev server too, but tests make their own games.
      const isTest = server.config.plugins.some(({ name }) => name.startsWith("vitest"));
      dev = new DevSession(server, schema, isTest ? {} : options);
    },

    buildStart(): void {
      if (dev) return;
      schema.generate();
      for (const path of schema.existingInputs) this.addWatchFile(path);
      if (schema.errors) this.error(schema.errors);
    },

    watchChange(path, { event }): void {
      dev?.notice(path, event);
    },

    // Vite would reload the pages before the generated code and the game are ready for them.
    hotUpdate(): [] | undefined {
      return this.environment.name === "client" && dev?.willReload ? [] : undefined;
    },

    resolveId(specifier, importer): string | undefined {
      // Without this, a schema that has never been good would be reported as a missing import.
      const isRelative = importer !== undefined && specifier.startsWith(".");
      if (schema.errors && isRelative && schema.holds(resolve(dirname(importer), specifier))) this.error(schema.errors);
      return specifier === NEW_WORLD_URL ? specifier : undefined;
    },

    load: (id) => (id === NEW_WORLD_URL ? NEW_WORLD_SCRIPT : undefined),

    transform,

    transformIndexHtml: {
      order: "pre",
      handler: () => (dev?.keepsWorld ? [{ tag: "script", attrs: { type: "module", src: NEW_WORLD_URL } }] : []),
    },

    async closeBundle(): Promise<void> {
      await dev?.stop();
    },
  };
}
