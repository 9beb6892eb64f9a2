import type { Registry, RegistryContentType } from "prom-client";
import type { Server } from "../server/server.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import { Instruments } from "./instruments.js";
import { WatchedWorld } from "./watched-world.js";

const byRegistry: WeakMap<object, Instruments> = new WeakMap();

/**
 * Reports a server's ticks, counters and players to a prom-client registry, until the returned function is called.
 * Worlds with the same `labels` are added up, and their series are removed when the last of them stops.
 * docs/operating.md lists the metrics.
 */
export function collectMetrics<S extends SchemaTypes, Data>(
  server: Server<S, Data>,
  registry: Registry<RegistryContentType>,
  labels: Readonly<Record<string, string | number>> = {},
): Unsubscribe {
  const known = byRegistry.get(registry);
  const instruments = known?.isRegistered ? known : new Instruments(registry, Object.keys(labels));
  byRegistry.set(registry, instruments);
  const world = new WatchedWorld(server as unknown as Server, labels);
  instruments.add(world);
  const stopWatching = world.watch((name, value) => instruments.observe(name, world, value));
  return () => {
    stopWatching();
    instruments.remove(world);
  };
}
