import { dirname, join, resolve, sep } from "node:path";
import type { Plugin, ViteDevServer } from "vite";
import { kindOf } from "../paths.js";
import { HostedGame } from "./hosted-game.js";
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
  let schema: WatchedSchema;
  let dev: ViteDevServer | undefined;
  let game: HostedGame | undefined;

  const existingInputs = (): string[] => schema.inputs.filter((path) => kindOf(path) !== null);

  function showErrors(): boolean {
    const message = schema.errors ?? game?.error?.message;
    if (message !== undefined) dev?.ws.send({ type: "error", err: { message, stack: "", plugin: "netgen" } });
    return message !== undefined;
  }

  function reloadPages(): void {
    if (!showErrors()) dev?.ws.send({ type: "full-reload" });
  }

  function regenerate(server: ViteDevServer): void {
    const written = schema.generate();
    server.watcher.add(existingInputs());
    if (schema.errors) server.config.logger.error(schema.errors);
    // The watcher reports these too, but only after a page may have reloaded with the old code.
    for (const path of [...written, join(schema.outDir, "index.ts")])
      server.moduleGraph.onFileChange(path.replaceAll(sep, "/"));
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

    // A build bundles each Web Worker apart, with none of the page's plugins.
    config: () => ({
      worker: { plugins: (): Plugin[] => [{ name: "netgen:worker", enforce: "pre", transform }, ONE_FILE_WORKERS] },
    }),

    configResolved({ root }): void {
      schema = new WatchedSchema(root, options);
    },

    configureServer(server): void {
      dev = server;
      regenerate(server);
      server.ws.on("connection", showErrors);
      // Vitest runs a dev server too, but tests make their own games.
      const isTest = server.config.plugins.some(({ name }) => name.startsWith("vitest"));
      if (options.server === undefined || isTest) return;
      // A restart of Vite may keep this plugin, and configures the new server before it closes the old.
      void game?.stop();
      const hosted = (game = new HostedGame(server, resolve(server.config.root, options.server), reloadPages));
      server.httpServer?.once("listening", () => void hosted.start().then(showErrors));
      // A page that loaded before the game had started would find nothing to connect to.
      server.middlewares.use((_request, _response, next) => void hosted.settled.then(() => next()));
    },

    buildStart(): void {
      if (dev) return;
      schema.generate();
      for (const path of existingInputs()) this.addWatchFile(path);
      if (schema.errors) this.error(schema.errors);
    },

    watchChange(path): void {
      if (!dev || !schema.isAffectedBy(path)) return;
      const wasBroken = schema.errors !== undefined;
      regenerate(dev);
      if (wasBroken || schema.errors) reloadPages();
    },

    hotUpdate({ modules }): void {
      if (this.environment.name !== "ssr" || schema.errors) return;
      if (modules.length > 0 || game?.error) game?.restartSoon();
    },

    // Without this, a schema that has never been good would be reported as a missing import.
    resolveId(specifier, importer): void {
      const isRelative = importer !== undefined && specifier.startsWith(".");
      if (schema.errors && isRelative && schema.holds(resolve(dirname(importer), specifier))) this.error(schema.errors);
    },

    transform,

    async closeBundle(): Promise<void> {
      await game?.stop();
    },
  };
}
