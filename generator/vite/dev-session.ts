import { join, resolve, sep } from "node:path";
import type { ViteDevServer } from "vite";
import { HostedGame } from "./hosted-game.js";
import { type Notices, OpenPages } from "./open-pages.js";
import { NEW_WORLD_EVENT, pageScript } from "./page-script.js";
import type { WatchedSchema } from "./watched-schema.js";

interface GameOptions {
  readonly server?: string | undefined;
  readonly keepWorld?: boolean | undefined;
}

/** Editors save in several steps, and a checkout changes many files. One refresh should cover them all. */
const QUIET_MS = 50;
/** Outside its root, Vite can watch only what exists. So a failed schema's missing imports are looked for this often. */
const MISSING_INPUTS_MS = 500;
const NO_NEW_WORLD =
  "A new world needs a schema with no errors, so the world is as it was. Mend them, and press again.";

/**
 * Keeps a dev server in step with the files. Whatever has changed, the same refresh follows: generate code, restart the
 * game, reload the pages. So the result depends on the files, and never on the order of the edits.
 */
export class DevSession {
  /** For each page, if there is a game. */
  readonly pageScript: string | undefined;
  readonly pages: OpenPages;
  private readonly game: HostedGame | undefined;
  /** Starts and stops take turns, since two games cannot answer the same path. */
  private queue: Promise<void> = Promise.resolve();
  /** Set from a change until its refresh is queued. */
  private timer: NodeJS.Timeout | undefined;
  private search: NodeJS.Timeout | undefined;
  /** Vite remembers where each import led, or that it led nowhere. A file that comes or goes can change that. */
  private importsMayDiffer: boolean = false;
  private wantsNewWorld: boolean = false;
  /** Set from a press of the button that could not be followed, until the schema is mended. */
  private hasRefusedNewWorld: boolean = false;

  constructor(
    private readonly vite: ViteDevServer,
    private readonly schema: WatchedSchema,
    { server, keepWorld }: GameOptions,
  ) {
    const { httpServer, ws, config } = vite;
    this.pages = new OpenPages(ws, () => this.notices());
    if (server !== undefined && httpServer) {
      this.game = new HostedGame(vite, resolve(config.root, server), keepWorld, this.pages);
      const { hmr } = config.server;
      this.pageScript = pageScript(typeof hmr !== "object" || hmr.overlay !== false, keepWorld === true);
    }
    this.generate();
    ws.on(NEW_WORLD_EVENT, () => {
      this.wantsNewWorld = true;
      this.refreshSoon();
    });
    httpServer?.once("listening", () => this.enqueue(() => this.startGame().then(() => this.pages.showNotices())));
    // A page that loaded in the middle of a refresh would get old code, or find no game to connect to.
    vite.middlewares.use((_request, _response, next) => void this.queue.then(() => next()));
  }

  /** Whether a change has been noticed, for which the pages will be reloaded. */
  get willReload(): boolean {
    return this.timer !== undefined;
  }

  notice(path: string, event: "create" | "update" | "delete"): void {
    this.pages.forgetLoadError();
    if (event !== "update") this.importsMayDiffer = true;
    if (this.schema.notice(path) || this.game?.dependsOn(path)) this.refreshSoon();
  }

  stop(): Promise<void> {
    clearInterval(this.search);
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.enqueue(async () => this.game?.stop());
  }

  private refreshSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      // The watcher is about to report what was written. A game that started before that would be restarted at once.
      if (this.schema.isStale && this.generate()) this.refreshSoon();
      else void this.enqueue(() => this.refresh());
    }, QUIET_MS);
  }

  /** Returns whether it changed any file. */
  private generate(): boolean {
    const { schema, vite } = this;
    const changed = schema.generate();
    vite.watcher.add([...schema.existingInputs, schema.outDir]);
    clearInterval(this.search);
    if (schema.errors) {
      vite.config.logger.error(schema.errors);
      this.search = setInterval(() => this.lookForMissingInputs(), MISSING_INPUTS_MS).unref();
    }
    for (const path of [...changed, join(schema.outDir, "index.ts")]) {
      vite.moduleGraph.onFileChange(path.replaceAll(sep, "/"));
    }
    return changed.length > 0;
  }

  private lookForMissingInputs(): void {
    if (!this.schema.hasFoundMissingInput) return;
    this.importsMayDiffer = true;
    this.refreshSoon();
  }

  private async refresh(): Promise<void> {
    if (this.importsMayDiffer || this.wantsNewWorld) this.vite.moduleGraph.invalidateAll();
    this.importsMayDiffer = false;
    await this.startGame();
    if (this.schema.errors || this.game?.isRunning === false) this.pages.showNotices();
    else this.vite.ws.send({ type: "full-reload" });
  }

  /** While the schema has errors, the game that is running goes on. */
  private async startGame(): Promise<void> {
    const afresh = this.wantsNewWorld;
    const hasErrors = this.schema.errors !== undefined;
    this.wantsNewWorld = false;
    this.hasRefusedNewWorld = hasErrors && (afresh || this.hasRefusedNewWorld);
    if (!hasErrors && this.vite.httpServer?.listening) await this.game?.start({ afresh });
  }

  private notices(): Notices {
    const { errors } = this.schema;
    return {
      problem: errors === undefined ? this.game?.problem : { message: errors, stack: "" },
      note: this.hasRefusedNewWorld ? NO_NEW_WORLD : this.game?.note,
    };
  }

  private enqueue(action: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(action).catch((error) => this.vite.config.logger.error(String(error))));
  }
}
