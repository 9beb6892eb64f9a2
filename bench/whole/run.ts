import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "../measure/check.js";
import { checkBoards, checkUnits } from "./check.js";
import {
  type BoardPicture,
  type LoadOrders,
  MOVE_EVERY_MS,
  type Picture,
  type Position,
  type Reading,
  type ServerOrders,
  type Shape,
} from "./contract.js";

/** A quick run takes as long, since links must move to WebRTC and every player must act. */
const WARM_UP_MS = 4000;
const CHECKED_PAWNS = 10;
/** Long enough for the last move to reach every client. */
const SETTLING_MS = 500;
const SETTLING_TRIES = 10;
const ANSWER_TIMEOUT_MS = 60_000;
/** With more on the WebSockets, for each player and tick, the states did not go over WebRTC. */
const MAX_STRAY_BYTES = 10;

/** One round, for each player and the shape's unit of time. The bytes are those of the TCP sockets, with WebSocket framing. */
export interface WholeFigures {
  readonly microseconds: number;
  readonly bytesDown: number;
  readonly bytesUp: number;
  /** The shares of the due frames, and of the due ticks or moves, that were run. */
  readonly clientPace: number;
  readonly serverPace: number;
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

/** Runs one side's server and its clients, each in a fresh process. */
export async function runWhole(program: string, shape: Shape, { scale, profile }: WholeOptions): Promise<WholeFigures> {
  const server = new Child<ServerOrders>(program, "server", profile?.nodeFlags);
  const load = new Child<LoadOrders>(program, "load");
  try {
    await load.ask("join", { shape, addresses: await server.ask("open", shape) });
    await sleep(WARM_UP_MS * Math.max(scale, 1));
    if (profile) await server.ask("startProfile", profile.file);
    const read = async (): Promise<Totals> => {
      const [reading, frames] = await Promise.all([server.ask("read"), load.ask("countFrames")]);
      return { ...reading, frames };
    };
    const before = await read();
    await sleep(shape.minWindowMs * Math.ceil((shape.windowMs * scale) / shape.minWindowMs));
    const figures = between(before, await read(), shape);
    await Promise.all([server.ask("freeze"), load.ask("freeze")]);
    await checkPictures(server, load, shape);
    if (shape.webrtc && figures.bytesDown > MAX_STRAY_BYTES) throw new Error("WebRTC was not in use.");
    return figures;
  } finally {
    await load.stop();
    await server.stop();
  }
}

function between(before: Totals, after: Totals, { game, worlds, world, tickRate, unit }: Shape): WholeFigures {
  const change = (key: keyof Totals): number => after[key] - before[key];
  const playerSeconds = (worlds * world.players * change("elapsedMs")) / 1000;
  const dueTicks = playerSeconds * tickRate;
  const dueWork = game === "tables" ? (worlds * change("elapsedMs")) / MOVE_EVERY_MS : dueTicks;
  const units = unit === "second" ? playerSeconds : change("work");
  return {
    microseconds: change("cpuMicroseconds") / units,
    bytesDown: change("bytesDown") / units,
    bytesUp: change("bytesUp") / units,
    clientPace: change("frames") / dueTicks,
    serverPace: change("work") / dueWork,
  };
}

/** The world stands still, so the clients must come to hold what the server does. */
async function checkPictures(server: Child<ServerOrders>, load: Child<LoadOrders>, shape: Shape): Promise<void> {
  const isTables = shape.game === "tables";
  for (let tries = 1; ; tries++) {
    await sleep(SETTLING_MS);
    const snapshot = await server.ask("snapshot");
    if (!snapshot) return;
    const pictures = await load.ask("pictures", isTables ? shape.worlds * shape.world.players : CHECKED_PAWNS);
    try {
      if (isTables) checkBoards(shape, snapshot as Position[], pictures as BoardPicture[]);
      else checkUnits(shape, snapshot as Snapshot, pictures as Picture[]);
      return;
    } catch (error) {
      if (tries === SETTLING_TRIES) throw error;
    }
  }
}
