import type { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import type { UpgradeHandler } from "../../runtime/transports/upgrades.js";

/** Longer than any client waits. */
const LONGEST_WAIT_MS = 60_000;

/** Keeps the WebSockets that arrive while no game listens, and hands them to the next one. */
export class EarlySockets {
  private readonly waiting: Map<Socket, Parameters<UpgradeHandler>> = new Map();
  private isHolding: boolean = true;
  /** The listeners that are not the game's. They hear of each socket as it arrives. */
  private others: readonly unknown[] = [];

  constructor(private readonly httpServer: EventEmitter) {
    httpServer.on("upgrade", this.keep);
  }

  hold(): void {
    this.isHolding = true;
  }

  /** Call it when the old game's listeners have gone, and before the new game adds any. */
  noteOtherListeners(): void {
    this.others = this.httpServer.listeners("upgrade");
  }

  release(): void {
    const { others, waiting } = this;
    const added = this.httpServer.listeners("upgrade").filter((each) => !others.includes(each)) as UpgradeHandler[];
    this.isHolding = false;
    for (const [socket, upgrade] of waiting)
      for (const listener of added) if (isUnclaimed(socket)) listener(...upgrade);
    waiting.clear();
  }

  private readonly keep: UpgradeHandler = (request, socket, head) => {
    if (!this.isHolding) return;
    this.waiting.set(socket, [request, socket, head]);
    const giveUp = (): unknown => this.waiting.delete(socket) && isUnclaimed(socket) && socket.destroy();
    setTimeout(giveUp, LONGEST_WAIT_MS).unref();
    // Node removes its own error listener on an upgrade, and a reset with no listener would end the process.
    socket.on("error", () => socket.destroy());
  };
}

function isUnclaimed(socket: Socket): boolean {
  return !socket.destroyed && socket.bytesWritten === 0 && !socket.readableFlowing;
}
