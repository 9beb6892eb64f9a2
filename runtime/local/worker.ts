/** What a page and the worker that runs its server say to each other, beside the game's own messages. */
import { LocalHost, type LocalServer } from "./local-host.js";
import { PortLink } from "./port-link.js";

/** A `Worker`, a worker's `self`, or a `MessagePort`. */
export interface WorkerPort {
  postMessage(message: unknown, transfer: never[]): void;
  addEventListener(type: string, listener: (event: unknown) => void): void;
  start?(): void;
}

/** A worker misses what is posted before it listens. So it says "ready" when it starts, and whenever it is asked. */
type Note =
  | { readonly netgen: "ask" | "ready" }
  | { readonly netgen: "pause"; readonly isPaused: boolean }
  | { readonly netgen: "connect"; readonly port: MessagePort };

/** The server's side, as a page sees it. */
export interface Home {
  accept(port: MessagePort): void | Promise<void>;
  setPaused(isPaused: boolean): void;
}

function post(port: WorkerPort, note: Note): void {
  port.postMessage(note, ("port" in note ? [note.port] : []) as never[]);
}

function listen(port: WorkerPort, listener: (note: Note | undefined) => void): void {
  port.addEventListener("message", (event) => listener((event as MessageEvent<Note | undefined>).data));
  port.start?.();
}

export function homeInPage(server: LocalServer): Home {
  const host = new LocalHost(server);
  return { accept: (port) => host.accept(new PortLink(port)), setPaused: (isPaused) => host.setPaused(isPaused) };
}

export function homeInWorker(worker: WorkerPort): Home {
  const ready = new Promise<void>((resolve, reject) => {
    listen(worker, (note) => note?.netgen === "ready" && resolve());
    worker.addEventListener("error", (event) => {
      const cause = (event as ErrorEvent).message ?? "its script could not be loaded";
      reject(new Error(`The worker failed before it called serveInWorker: ${cause}`));
    });
  });
  const whenReady = (note: Note): Promise<void> => ready.then(() => post(worker, note));
  // A connect reports the failure.
  ready.catch(() => {});
  post(worker, { netgen: "ask" });
  return {
    accept: (port) => whenReady({ netgen: "connect", port }),
    setPaused: (isPaused) => void whenReady({ netgen: "pause", isPaused }).catch(() => {}),
  };
}

/** In a worker, runs a server for the page that has passed this worker to {@link localConnector}. */
export function serveInWorker(server: LocalServer, port: WorkerPort = globalThis as unknown as WorkerPort): void {
  const home = homeInPage(server);
  listen(port, (note) => {
    if (note?.netgen === "ask") post(port, { netgen: "ready" });
    else if (note?.netgen === "pause") home.setPaused(note.isPaused);
    else if (note?.netgen === "connect") void home.accept(note.port);
  });
  post(port, { netgen: "ready" });
}
