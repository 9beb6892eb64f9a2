import type { Settings } from "../settings.js";
import type { Connection } from "./connection.js";

/**
 * The links that carry the end of a match. Each stays open until its client has read all and closed it, because a
 * transport gives a socket that the server closes only a short time, and a slow link would lose the result.
 */
export class Partings {
  private readonly open: Map<Connection, Promise<void>> = new Map();
  private waitedTicks: number = 0;

  constructor(private readonly settings: Settings) {}

  /** Call it before the connection is dropped. */
  add(connection: Connection): void {
    const closed = new Promise<void>((resolve) => {
      connection.linger(() => {
        this.open.delete(connection);
        resolve();
      });
    });
    this.open.set(connection, closed);
  }

  /** Resolves once every link has closed. */
  async closed(): Promise<void> {
    await Promise.all(this.open.values());
  }

  afterTick(): void {
    const { settings } = this;
    if (this.open.size > 0 && ++this.waitedTicks > settings.ticksIn(settings.limits.timeoutMs)) this.closeAll();
  }

  closeAll(): void {
    for (const connection of this.open.keys()) connection.closeLink();
  }
}
