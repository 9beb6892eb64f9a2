import type { ConnectionContext } from "../server/settings.js";
import { type HostingPort, hostingPortOf } from "../server/tools.js";
import type { Link, LinkReceiver } from "../wire/link.js";
import { PausableClock } from "../wire/pausable-clock.js";
import type { World } from "../world/world.js";

/** The part of a server that runs in a page or a worker, whatever its schema. */
export interface LocalServer extends World {
  readonly players: readonly unknown[];
  accept(link: Link, context?: ConnectionContext): void;
  update(): number;
}

/** Runs a server's ticks with no transport, for as long as it has a link or a player. So nobody has to stop it. */
export class LocalHost {
  private readonly clock: PausableClock;
  private readonly tools: HostingPort;
  private readonly links: Set<Link> = new Set();
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly server: LocalServer) {
    const { settings } = (this.tools = hostingPortOf(server));
    // Two hosts of one server must not each have a pause of their own.
    if (!(settings.clock instanceof PausableClock)) settings.clock = new PausableClock(settings.clock);
    this.clock = settings.clock as PausableClock;
  }

  accept(link: Link): void {
    const { links } = this;
    links.add(link);
    this.server.accept({
      datagramBytes: 0,
      bufferedBytes: 0,
      listen: (receiver: LinkReceiver) =>
        link.listen({
          receive: (bytes) => receiver.receive(bytes),
          closed: (reason) => (links.delete(link), receiver.closed(reason)),
        }),
      send: (bytes) => link.send(bytes),
      close: () => (links.delete(link), link.close()),
    });
    this.wakeIn(0);
  }

  setPaused(isPaused: boolean): void {
    this.clock.setPaused(isPaused);
    this.wakeIn(0);
  }

  private wakeIn(ms: number): void {
    clearTimeout(this.timer);
    const hasPlayers = this.server.players.length > 0 && !this.tools.closing.hasStarted;
    if (this.clock.isPaused || (this.links.size === 0 && !hasPlayers)) return;
    this.timer = setTimeout(() => this.wakeIn(this.server.update()), Math.ceil(ms));
  }
}
