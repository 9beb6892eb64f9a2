import { statSync } from "node:fs";
import type { ViteDevServer } from "vite";
import { type DevelopmentHost, IN_DEVELOPMENT } from "../../runtime/transports/development.js";
import { startOrUndo } from "../../runtime/transports/starting.js";
import { displayPath } from "../diagnostics.js";
import { kindOf } from "../paths.js";
import { EarlySockets } from "./early-sockets.js";
import { type Problem, describeError, isMisfit } from "./problem.js";

interface Closable {
  close(): unknown;
}

/** One start of the game, until it is stopped. */
interface Run {
  readonly listeners: Set<Closable>;
  /** A copy of the kept saves, so that a run which goes wrong cannot spoil them. */
  readonly store: Map<string, string>;
  /** By stack, since an `update` that throws does so on every tick. */
  readonly problems: Map<string, Problem>;
  /** The paths of the kept saves that the schema has no place for. */
  readonly dropped: Set<string>;
  hasStarted: boolean;
  /** Whether the game's code has thrown. A save that is refused has changed nothing. */
  hasThrown: boolean;
  /** If the start has failed: the time, rounded up. */
  failedAtMs?: number;
}

/** What a game needs of the pages that are open. */
export interface Audience {
  readonly isAnyBroken: boolean;
  showNotices(): void;
}

const MISFIT = 'The kept world does not fit the schema. Nothing is lost: mend the schema, or press "New world".';

/** Pages and later edits wait for a start, so one that hangs must be given up. */
const START_TIMEOUT_MS = 30_000;

/** Runs a game's server module on the dev server's port. Calls must not overlap, and none of them rejects. */
export class HostedGame {
  private run: Run | undefined;
  private saves: ReadonlyMap<string, string> = new Map();
  private readonly sockets: EarlySockets;

  constructor(
    private readonly vite: ViteDevServer,
    private readonly file: string,
    private readonly keepWorld: boolean | undefined,
    private readonly pages: Audience,
  ) {
    this.sockets = new EarlySockets(vite.httpServer!);
  }

  get isRunning(): boolean {
    return this.run?.hasStarted ?? false;
  }

  /** The first thing that has gone wrong since the last start. */
  get problem(): Problem | undefined {
    return this.run?.problems.values().next().value;
  }

  /** Says what the game runs without, if anything. */
  get note(): string | undefined {
    const dropped = [...(this.run?.dropped ?? [])].join(", ");
    if (!dropped) return undefined;
    return (
      `The schema has no place for these parts of the kept world: ${dropped}. They are not lost. If you have renamed ` +
      'one, give its new name the option `was`. To do without them, press "New world".'
    );
  }

  /** Whether a change to this file calls for a new start. */
  dependsOn(path: string): boolean {
    if (this.vite.environments.ssr.moduleGraph.getModulesByFile(path)) return true;
    if (this.isRunning) return false;
    // Any file may be the cure for a failed start. But one that the game itself wrote must not start it again and again.
    const changedAtMs = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
    return /\.[cm]?[jt]sx?$/.test(path) || changedAtMs > (this.run?.failedAtMs ?? Infinity);
  }

  async start({ afresh = false }: { afresh?: boolean } = {}): Promise<void> {
    await this.stop();
    if (afresh) this.saves = new Map();
    this.sockets.noteOtherListeners();
    const run: Run = {
      listeners: new Set(),
      store: new Map(this.saves),
      problems: new Map(),
      dropped: new Set(),
      hasStarted: false,
      hasThrown: false,
    };
    this.run = run;
    try {
      run.listeners.add(await startOrUndo(() => this.inTime(this.host(run))));
      run.hasStarted = true;
      this.sockets.release();
    } catch (error) {
      this.report(run, error);
      await this.closeListeners(run);
      run.failedAtMs = Date.now() + 1;
    }
  }

  async stop(): Promise<void> {
    const { run } = this;
    if (!run) return;
    // Now, since the game stops listening before its last save.
    this.sockets.hold();
    await this.closeListeners(run);
    this.run = undefined;
    if (this.keepWorld && run.hasStarted) this.keep(run);
  }

  private keep({ hasThrown, store }: Run): void {
    const { logger } = this.vite.config;
    if (hasThrown) {
      // Code that threw has left its work half done, such as a player with no pawn. Mending the code would not mend that.
      logger.warn("The game has thrown an error, so the world goes back to how it was at the last start.");
    } else if (store.size === 0) {
      const cure = "Pass its function's second argument to persist(server, { store }).";
      logger.warn(`\`keepWorld\` is on, but ${this.name} has saved nothing. ${cure}`);
    } else {
      this.saves = store;
    }
  }

  private get name(): string {
    return displayPath(this.file, this.vite.config.root);
  }

  private async host(run: Run): Promise<Closable> {
    const { httpServer } = this.vite;
    const development: DevelopmentHost = {
      adopt: (listener) => run.listeners.add(listener),
      report: (error) => this.report(run, error),
      noteDropped: (paths) => {
        const { size } = run.dropped;
        for (const path of paths) run.dropped.add(path);
        if (run.hasStarted && run.dropped.size > size) this.pages.showNotices();
      },
      hasBrokenPage: () => this.pages.isAnyBroken,
    };
    for (const given of [httpServer!, run.store]) Object.assign(given, { [IN_DEVELOPMENT]: development });
    if (kindOf(this.file) !== "file") {
      throw new Error(`${this.name} does not exist. Create it, or correct the plugin's \`server\` option.`);
    }
    const { default: host } = await this.vite.ssrLoadModule(this.file, { fixStacktrace: true });
    const args = this.keepWorld === undefined ? [httpServer] : [httpServer, run.store];
    const listener = typeof host === "function" ? ((await host(...args)) as Closable | undefined) : undefined;
    if (typeof listener?.close === "function") return listener;
    throw new Error(`${this.name} must export, as its default, a function that returns what listen() returns.`);
  }

  private inTime(start: Promise<Closable>): Promise<Closable> {
    return new Promise((resolve, reject) => {
      const message = `${this.name} has not started in ${START_TIMEOUT_MS / 1000} seconds. Check what it awaits.`;
      const timer = setTimeout(() => reject(new Error(message)), START_TIMEOUT_MS);
      start.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /** The newest first: what the game returned may do work of its own before it closes the listeners in it. */
  private async closeListeners(run: Run): Promise<void> {
    for (const listener of [...run.listeners].reverse()) {
      run.listeners.delete(listener);
      try {
        await listener.close();
      } catch (error) {
        this.report(run, error);
      }
    }
  }

  private report(run: Run, error: unknown): void {
    const isRefusal = isMisfit(error) && this.saves.size > 0;
    const { message, stack } = describeError(error, this.vite);
    const problem = { message: isRefusal ? `${MISFIT}\n${message}` : message, stack };
    run.hasThrown ||= !isRefusal;
    const key = problem.stack || problem.message;
    if (run.problems.has(key)) return;
    run.problems.set(key, problem);
    this.vite.config.logger.error(`${problem.message}\n${problem.stack}`);
    if (run.hasStarted) this.pages.showNotices();
  }
}
