import { Server as HttpServer } from "node:http";
import { Server as HttpsServer } from "node:https";
import type { ViteDevServer } from "vite";
import { IN_DEVELOPMENT } from "../../runtime/transports/hosted-server.js";

interface Running {
  close(): unknown;
}

/** One save changes a schema file and then its generated files. One restart should cover them all. */
const QUIET_MS = 50;

/** Runs a game's server module on the dev server's port. */
export class HostedGame {
  private running: Running | undefined;
  /** Starts and stops take turns, since two games cannot answer the same path. */
  private queue: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  /** Why the last start failed. */
  error: Error | undefined;

  constructor(
    private readonly vite: ViteDevServer,
    private readonly file: string,
    private readonly onRestart: () => void,
  ) {}

  /** Resolves when the starts and stops that have begun are over. */
  get settled(): Promise<void> {
    return this.queue;
  }

  start(): Promise<void> {
    return this.enqueue(async () => {
      await this.close();
      const { httpServer } = this.vite;
      if (!(httpServer instanceof HttpServer || httpServer instanceof HttpsServer)) {
        throw new Error("netgen's `server` option needs HTTP/1. Turn server.https off, or run the game by itself.");
      }
      Object.assign(httpServer, { [IN_DEVELOPMENT]: true });
      const { default: host } = await this.vite.ssrLoadModule(this.file, { fixStacktrace: true });
      const running = typeof host === "function" ? ((await host(httpServer)) as Running | undefined) : undefined;
      if (typeof running?.close !== "function") {
        throw new Error(`${this.file} must export, as its default, a function that returns what listen() returns.`);
      }
      this.running = running;
    });
  }

  restartSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.start().then(this.onRestart), QUIET_MS);
  }

  stop(): Promise<void> {
    clearTimeout(this.timer);
    return this.enqueue(() => this.close());
  }

  private async close(): Promise<void> {
    const { running } = this;
    this.running = this.error = undefined;
    await running?.close();
  }

  private enqueue(action: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(action).catch((error: unknown) => {
      this.error = error instanceof Error ? error : new Error(String(error));
      this.vite.config.logger.error(`The game's server failed: ${this.error.stack}`);
    }));
  }
}
