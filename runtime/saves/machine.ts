import { randomUUID } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

/** Names a process, so that another on the same machine can see whether it still runs. */
export interface ProcessId {
  /** The same for two processes only if a `pid` means the same to both. Two containers differ here. */
  readonly place: string;
  readonly pid: number;
  /** Tells it from a later process with the same `pid`, where the system says. */
  readonly start?: string | undefined;
}

/** All that leases and retries need from outside, apart from the store. The simulation of saves brings its own. */
export interface Machine {
  readonly process: ProcessId;
  /** Milliseconds that never go back. */
  now(): number;
  /** Milliseconds since 1970. Another machine may disagree. */
  date(): number;
  /** Returns what cancels it. A timer in the background does not keep the process alive. */
  after(ms: number, action: () => void, isBackground?: boolean): () => void;
  newId(): string;
  /** False if it runs, and also if this machine cannot tell. */
  hasEnded(other: ProcessId): boolean;
}

let own: ProcessId | undefined;

export const THIS_MACHINE: Machine = {
  get process(): ProcessId {
    if (own) return own;
    const boot = onLinux(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
    const place = [hostname(), boot, onLinux(() => readlinkSync("/proc/self/ns/pid"))].join(" ").trim();
    return (own = { place, pid: process.pid, start: startOf(process.pid) });
  },
  now: () => performance.now(),
  date: () => Date.now(),
  after(ms, action, isBackground) {
    const timer = setTimeout(action, Math.min(ms, 2 ** 31 - 1));
    if (isBackground) timer.unref();
    return () => clearTimeout(timer);
  },
  newId: () => randomUUID(),
  hasEnded({ place, pid, start }) {
    if (place !== this.process.place) return false;
    try {
      process.kill(pid, 0);
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "ESRCH";
    }
    return start !== undefined && (startOf(pid) ?? start) !== start;
  },
};

export function sleep(machine: Machine, ms: number, isBackground: boolean = false): Promise<void> {
  return new Promise((resolve) => machine.after(ms, resolve, isBackground));
}

/** Calls `action` until it succeeds, with growing pauses. When `goesOn` says no, the last failure is thrown. */
export async function retry<T>(
  machine: Machine,
  action: () => Promise<T>,
  goesOn: (error: unknown, failures: number) => boolean,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await action();
    } catch (error) {
      if (!goesOn(error, failures)) throw error;
    }
    await sleep(machine, Math.min(25 * 2 ** failures, 1000));
  }
}

/** A process that has died stays listed, in state Z, until its parent asks. */
function startOf(pid: number): string | undefined {
  const stat = onLinux(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields?.[0] === "Z" ? "ended" : fields?.[19];
}

function onLinux(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
