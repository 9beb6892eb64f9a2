import { useMemo, useState, useSyncExternalStore } from "react";
import type { Client } from "../client/client.js";
import { Listeners, type Unsubscribe } from "../world/listeners.js";
import { Snapshots } from "./snapshots.js";

/** Something that a component reads from a client. */
export interface Source {
  readonly client: Client;
  read(): unknown;
  /** `read` is called again only when this has changed. By default it is `client.version()`. */
  version?(): unknown;
  /** For a value that changes with time alone. */
  readonly everyFrame?: boolean;
}

const frameListeners: Listeners<() => void> = new Listeners();
let frames = 0;
let request = 0;

function runFrame(): void {
  request = requestAnimationFrame(runFrame);
  frames++;
  for (const listener of frameListeners.all) listener();
}

/** All components share one request, and there is none while nobody listens. */
function onFrame(listener: () => void): Unsubscribe {
  if (frameListeners.all.length === 0) request = requestAnimationFrame(runFrame);
  const stop = frameListeners.add(listener);
  return () => {
    stop();
    if (frameListeners.all.length === 0) cancelAnimationFrame(request);
  };
}

function subscriberFor(client: Client | undefined, everyFrame: boolean): (listener: () => void) => Unsubscribe {
  return (listener) => {
    const stops = [client?.subscribe(listener), everyFrame ? onFrame(listener) : undefined];
    return () => stops.forEach((stop) => stop?.());
  };
}

function readerFor(source: Source, snapshots: Snapshots): () => unknown {
  let last: { version: unknown; frame: number; value: unknown } | undefined;
  return () => {
    const version = source.version ? source.version() : source.client.version();
    const frame = source.everyFrame ? frames : 0;
    if (!last || last.version !== version || last.frame !== frame) {
      last = { version, frame, value: snapshots.take(source.read()) };
    }
    return last.value;
  };
}

/**
 * Gives a snapshot of a source, or `empty` without one, and renders again when that changes. `make` is called again when
 * one of `inputs` changes. With `hydratesEmpty`, the first render of a page agrees with a web server that had no game.
 */
export function useSource(
  make: () => Source | null | undefined,
  inputs: readonly unknown[],
  empty: unknown,
  hydratesEmpty: boolean = false,
): unknown {
  const [snapshots] = useState(() => new Snapshots());
  const source = useMemo(make, inputs);
  const { client, everyFrame = false } = source ?? {};
  const subscribe = useMemo(() => subscriberFor(client, everyFrame), [client, everyFrame]);
  const read = useMemo(() => (source ? readerFor(source, snapshots) : () => empty), [source, snapshots, empty]);
  return useSyncExternalStore(subscribe, read, hydratesEmpty ? () => empty : read);
}
