import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { checkDecoded } from "../measure/check.js";
import { percentile } from "../statistics.js";
import type { LoadOrders, Reading, ServerOrders, Shape } from "./contract.js";

const WARM_UP_MS = 4000;
const WINDOW_MS = 1000;
const WINDOWS = 4;
/** Long enough for the last move to reach every client. */
const SETTLING_MS = 500;
const SETTLING_TRIES = 10;
const ANSWER_TIMEOUT_MS = 60_000;
/** With more on the WebSockets, for each player and tick, the states did not go over WebRTC. */
const MAX_STRAY_BYTES = 10;

/** For each player and tick. The bytes are those of the TCP sockets, with WebSocket framing. */
export interface WholeFigures {
  readonly microseconds: number;
  readonly bytesDown: number;
  readonly bytesUp: number;
  /** Below 1, the clients could not keep up, and the server had fewer inputs to read. */
  readonly frames: number;
}

type Totals = Reading & { readonly frames: number };

class Child<Orders extends Record<keyof Orders, (argument: never) => unknown>> {
  private readonly process: ChildProcess;
  private readonly exit: AbortController = new AbortController();

  constructor(
    private readonly program: string,
    role: "server" | "load",
    execArgv: readonly string[] = [],
  ) {
    this.process = fork(program, [role], { execArgv: [...execArgv], stdio: ["ignore", 2, 2, "ipc"] });
    this.process.on("exit", () => this.exit.abort());
  }

  async ask<Name extends keyof Orders & string>(
    name: Name,
    ...args: Parameters<Orders[Name]>
  ): Promise<Awaited<ReturnType<Orders[Name]>>> {
    const signal = AbortSignal.any([this.exit.signal, AbortSignal.timeout(ANSWER_TIMEOUT_MS)]);
    this.process.send([name, ...args], () => {});
    const [[answer]] = await once(this.process, "message", { signal }).catch(() => {
      throw new Error(`${this.program} failed at "${name}".`);
    });
    return answer;
  }

  async stop(): Promise<void> {
    if (this.process.kill("SIGKILL")) await once(this.process, "exit");
  }
}

interface WholeOptions {
  readonly scale: number;
  readonly profile?: { readonly file: string; readonly nodeFlags: readonly string[] };
}

/** Runs one side's server and its clients, each in a fresh process. Returns the figures of each second. */
export async function runWhole(
  program: string,
  shape: Shape,
  { scale, profile }: WholeOptions,
): Promise<WholeFigures[]> {
  const server = new Child<ServerOrders>(program, "server", profile?.nodeFlags);
  const load = new Child<LoadOrders>(program, "load");
  try {
    await load.ask("join", { shape, addresses: await server.ask("open", shape) });
    await sleep(WARM_UP_MS * Math.max(scale, 0.5));
    if (profile) await server.ask("startProfile", profile.file);
    const read = async (): Promise<Totals> => {
      const [reading, frames] = await Promise.all([server.ask("read"), load.ask("countFrames")]);
      return { ...reading, frames };
    };
    const readings = [await read()];
    while (readings.length <= WINDOWS * scale) {
      await sleep(WINDOW_MS);
      readings.push(await read());
    }
    await Promise.all([server.ask("freeze"), load.ask("freeze")]);
    await checkPictures(server, load, shape);
    const windows = readings.slice(1).map((reading, i) => between(readings[i]!, reading));
    if (shape.webrtc && medianOf(windows).bytesDown > MAX_STRAY_BYTES) throw new Error("WebRTC was not in use.");
    return windows;
  } finally {
    await load.stop();
    await server.stop();
  }
}

export function medianOf(windows: readonly WholeFigures[]): WholeFigures {
  const median = (key: keyof WholeFigures): number =>
    percentile(
      windows.map((window) => window[key]),
      0.5,
    );
  return {
    microseconds: median("microseconds"),
    bytesDown: median("bytesDown"),
    bytesUp: median("bytesUp"),
    frames: median("frames"),
  };
}

function between(before: Totals, after: Totals): WholeFigures {
  const rate = (key: keyof Totals): number => (after[key] - before[key]) / (after.playerTicks - before.playerTicks);
  return {
    microseconds: rate("cpuMicroseconds"),
    bytesDown: rate("bytesDown"),
    bytesUp: rate("bytesUp"),
    frames: rate("frames"),
  };
}

/** The world stands still, so the clients must come to hold what the server does. */
async function checkPictures(server: Child<ServerOrders>, load: Child<LoadOrders>, { world }: Shape): Promise<void> {
  for (let tries = 1; ; tries++) {
    await sleep(SETTLING_MS);
    const snapshot = await server.ask("snapshot");
    if (!snapshot) return;
    const pictures = await load.ask("pictures");
    try {
      for (const { pawnId, units } of pictures) {
        const player = snapshot.findIndex(({ id }) => id === pawnId);
        checkDecoded(world, player, snapshot, new Map(units));
      }
      return;
    } catch (error) {
      if (tries === SETTLING_TRIES) throw error;
    }
  }
}
