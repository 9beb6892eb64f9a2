import { type Caller, type Link, abortable } from "../wire/link.js";
import type { LocalServer } from "./local-host.js";
import { PortLink } from "./port-link.js";
import { type WorkerPort, homeInPage, homeInWorker } from "./worker.js";

/** What {@link localConnector} gives. Pass it to `client.connect`. */
export interface LocalConnector {
  (): Link | Promise<Link>;
  /** Whether the game is paused. */
  readonly isPaused: boolean;
  /** Stops time for the server and its clients. No tick runs, and nothing times out. */
  pause(): void;
  /** Goes on from the moment of the pause. */
  resume(): void;
}

/**
 * Runs a server in this page, with no network, and gives the target for `client.connect`. For a server in a worker, pass
 * the worker, and call {@link serveInWorker} there. The server ticks while it has a player.
 */
export function localConnector(target: LocalServer | WorkerPort): LocalConnector {
  const isWorker = (given: typeof target): given is WorkerPort => "postMessage" in given;
  if (typeof target !== "object" || !target || !("accept" in target || "addEventListener" in target)) {
    throw new TypeError(
      "localConnector takes a server, a Worker or a MessagePort. If the server is a promise, await it.",
    );
  }
  const home = isWorker(target) ? homeInWorker(target) : homeInPage(target);
  const callers = new Map<Link, Caller>();

  function tell(caller: Caller): void {
    caller.setPaused(connector.isPaused && [...callers.values()].includes(caller));
  }

  async function connect(_signal: AbortSignal, caller: Caller): Promise<Link> {
    const { port1, port2 } = new MessageChannel();
    await home.accept(port1);
    const link: Link = new PortLink(port2, () => callers.delete(link) && tell(caller));
    callers.set(link, caller);
    tell(caller);
    return link;
  }

  function setPaused(isPaused: boolean): void {
    connector.isPaused = isPaused;
    home.setPaused(isPaused);
    for (const caller of callers.values()) tell(caller);
  }

  const connector = Object.assign(abortable(connect, "local"), {
    isPaused: false,
    pause: () => setPaused(true),
    resume: () => setPaused(false),
  });
  return connector;
}
