import type { ConnectionContext, Link, ServerOptions, TokenStorage } from "netgen";
import { persist } from "netgen/saves";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";
import { type Schema, createClient, createServer } from "../fixtures/hostile/generated/index.js";
import { Board, Hero, Pilot } from "../fixtures/hostile/schema/index.js";

/** In ticks. */
export const SECOND = 30;

/** One address, at which servers come and go, and the pages that play there. All run on one virtual clock. */
export function createSite(options: ServerOptions<Schema> = {}) {
  const clock = new VirtualClock();
  const saves = new Map<string, string>();
  const events: string[] = [];
  const errors: unknown[] = [];
  const frames = new Set<() => void>();
  let running: ReturnType<typeof createServer> | null = null;

  function build() {
    const server = createServer({ ...options, clock });
    server.on("join", (player) => void server.spawnController(Pilot, player, server.spawn(Hero)));
    for (const name of ["join", "drop", "resume", "leave"] as const)
      server.on(name, ({ id }: { id: number }) => void events.push(`${name} ${id}`));
    server.on("error", (error) => void errors.push(error));
    return server;
  }

  function start() {
    running = build();
    running.spawn(Board);
    return running;
  }

  async function startPersisting() {
    const server = build();
    // No time passes here, in which the lease of a server that has crashed could run out.
    saves.delete("world.lease");
    const persistence = await persist(server, { store: saves, intervalMs: Infinity });
    if (!persistence.isLoaded) server.spawn(Board);
    return { server: (running = server), persistence };
  }

  function step(ticks = SECOND) {
    for (let i = 0; i < ticks; i++) {
      clock.advanceTo(clock.now() + 1000 / SECOND);
      running?.step();
      for (const frame of frames) frame();
    }
    if (errors.length > 0) throw errors.splice(0)[0];
  }

  function open(
    given: { storage?: TokenStorage; data?: unknown; context?: ConnectionContext; kind?: "stream" | "datagram" } = {},
  ) {
    const client = createClient({ clock });
    const link = new SimulatedLink(clock, seededRandom(1), (error) => errors.push(error));
    link.configure({ kind: given.kind ?? "stream", latencyMs: 40 });
    const frame = () => client.update();
    const page = {
      client,
      link,
      isOffline: false,
      seen: [] as string[],
      pilot: () => client.controller(Pilot)!,
      board: () => client.entities(Board)[0]!,
      /** The page is gone, and has said no goodbye. */
      unload() {
        frames.delete(frame);
        page.isOffline = true;
        link.cut();
      },
    };
    client.on("status", (status, reason) =>
      page.seen.push(`${status} ${reason?.subcode ?? reason?.code ?? ""}`.trim()),
    );
    client.on("warning", (message) => page.seen.push(message));
    client.on("resync", ({ eventsLost }) => page.seen.push(`resync ${eventsLost}`));
    client.on("error", (error) => errors.push(error));
    const dial = (): Link => {
      const server = running;
      if (!server || page.isOffline) throw new Error("Unreachable.");
      return link.open((end) => server.accept(end, given.context));
    };
    client.connect(dial, { ...given, key: "site" }).catch(() => {});
    frames.add(frame);
    step();
    return page;
  }

  return {
    events,
    store: saves,
    start,
    startEmpty: () => (running = build()),
    startPersisting,
    step,
    open,
    stop: () => void (running = null),
  };
}
