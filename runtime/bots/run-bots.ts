import type { Client } from "../client/client.js";
import type { Connector } from "../wire/link.js";
import { Bot, type BotClient } from "./bot.js";
import { type BotReport, Tally, describeProgress } from "./tally.js";

/** Options of `runBots`. Each callback gets the bot's number, from 0. */
export interface BotOptions<C> {
  /** The server's WebSocket URL, or a function that gives each bot a URL or a connector. */
  readonly url: string | ((index: number) => string | Connector);
  /** Makes a bot's client, usually with the generated `createClient`. */
  readonly createClient: (index: number) => C;
  /** The number of bots. */
  readonly count: number;
  /** How long the run goes on after the last bot has started. It may be `Infinity`. */
  readonly seconds: number;
  /** The default is 50. */
  readonly joinsPerSecond?: number;
  /** Calls of each `client.update()` a second. The default is 30. */
  readonly frameRate?: number;
  /** Gives what `admit` gets. */
  readonly data?: (index: number) => unknown;
  /** Plays: it runs after each `client.update()` of a connected bot. If it throws, the run ends with that error. */
  readonly onFrame?: (client: C, index: number) => void;
  /** Gets a report on each second. The default prints it. */
  readonly onProgress?: (report: BotReport) => void;
  /** Ends the run early. There is still a summary. */
  readonly signal?: AbortSignal;
}

const PROGRESS_MS = 1000;

/**
 * Plays a game with many real clients, to load its server. It resolves with a summary when the time is over or no bot
 * is left, and closes the clients.
 */
export async function runBots<C extends Pick<Client, "status" | "stats" | "connect" | "update" | "close" | "on">>(
  options: BotOptions<C>,
): Promise<BotReport> {
  const run = new BotRun(options);
  try {
    while (!run.isOver) {
      run.frame();
      await new Promise((resolve) => setTimeout(resolve, run.msUntilNextFrame));
    }
    return run.finish();
  } finally {
    run.closeAll();
  }
}

class BotRun<C extends BotClient> {
  private readonly bots: Bot<C>[] = [];
  private readonly joinEveryMs: number;
  private readonly frameEveryMs: number;
  private readonly playMs: number;
  private readonly total: Tally = new Tally();
  private recent: Tally = new Tally();
  private readonly startMs: number = performance.now();
  private frameDueMs: number = this.startMs;
  private progressDueMs: number = this.startMs + PROGRESS_MS;
  /** Known once the last bot has started. */
  private endMs: number = Infinity;

  constructor(private readonly options: BotOptions<C>) {
    const { url, count, seconds, joinsPerSecond = 50, frameRate = 30 } = options;
    if (typeof url !== "function" && !/^(ws|http)s?:\/\//i.test(url)) {
      throw new TypeError(`runBots: url must be your server's, which starts with ws:// or wss://, but is ${url}.`);
    }
    if (!Number.isInteger(count) || count < 1) {
      throw new RangeError(`runBots: count must be a whole number of at least 1, but is ${count}.`);
    }
    this.playMs = aboveZero("seconds", seconds) * 1000;
    this.joinEveryMs = 1000 / aboveZero("joinsPerSecond", joinsPerSecond);
    this.frameEveryMs = 1000 / aboveZero("frameRate", frameRate);
  }

  get isOver(): boolean {
    const { bots, options } = this;
    if (options.signal?.aborted || performance.now() >= this.endMs) return true;
    return bots.length === options.count && bots.every(({ client }) => ["idle", "closed"].includes(client.status));
  }

  get msUntilNextFrame(): number {
    return Math.max(0, Math.ceil(this.frameDueMs - performance.now()));
  }

  frame(): void {
    const { bots, options } = this;
    const nowMs = performance.now();
    this.record((tally) => tally.time("frameDelayMs", nowMs - this.frameDueMs));
    // Missed frames are not made up for, as in a browser.
    this.frameDueMs = Math.max(this.frameDueMs + this.frameEveryMs, nowMs);
    while (bots.length < options.count && this.startMs + bots.length * this.joinEveryMs <= nowMs) this.startBot();
    bots.forEach(({ client }, index) => {
      client.update();
      if (client.status === "connected") options.onFrame?.(client, index);
    });
    if (nowMs < this.progressDueMs) return;
    this.progressDueMs = nowMs + PROGRESS_MS;
    for (const bot of bots) bot.sample();
    this.tellProgress(this.countConnected());
  }

  finish(): BotReport {
    const connected = this.countConnected();
    for (const bot of this.bots) bot.sample();
    this.closeAll();
    this.tellProgress(connected);
    return this.total.report(connected);
  }

  closeAll(): void {
    for (const bot of this.bots.splice(0)) bot.leave();
  }

  private readonly record = (write: (tally: Tally) => void): void => {
    write(this.total);
    write(this.recent);
  };

  private startBot(): void {
    const { url, count, createClient, data } = this.options;
    const index = this.bots.length;
    const bot = new Bot(createClient(index), this.record);
    this.bots.push(bot);
    bot.connect(typeof url === "function" ? url(index) : url, data?.(index));
    if (index === count - 1) this.endMs = performance.now() + this.playMs;
  }

  private countConnected(): number {
    return this.bots.filter(({ client }) => client.status === "connected").length;
  }

  private tellProgress(connected: number): void {
    const { onProgress, count } = this.options;
    const report = this.recent.report(connected);
    this.recent = new Tally();
    if (onProgress) onProgress(report);
    else console.log(describeProgress(report, count));
  }
}

function aboveZero(name: string, value: number): number {
  if (typeof value === "number" && value > 0) return value;
  throw new RangeError(`runBots: ${name} must be a number above 0, but is ${value}.`);
}
