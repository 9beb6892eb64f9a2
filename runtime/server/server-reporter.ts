import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";
import type { Replica } from "../world/replica.js";
import { Reporter, type WorldEvents } from "../world/reporter.js";
import type { TimingEvents } from "./timing/tick-timer.js";

/** What `server.on` can listen for. */
export interface ServerEvents<Data> extends WorldEvents, TimingEvents {
  /** A player has been admitted. What is spawned here is in their baseline. */
  join: [player: Player<Data>];
  /** A player's link has died, and their grace period has begun. `resume` or `leave` follows. */
  drop: [player: Player<Data>, reason: DisconnectReason];
  /** A player who had dropped has a link again. */
  resume: [player: Player<Data>];
  /** `viewAs` has made a player a spectator, or a spectator a player. */
  spectate: [player: Player<Data>];
  /** A move to another world has failed, and the player plays on here. Their character may be a new object. */
  stay: [player: Player<Data>, reason: DisconnectReason];
  /** A player has gone for good. Afterwards their controllers are destroyed, with the pawns that those still possess. */
  leave: [player: Player<Data>, reason: DisconnectReason];
}

const PLAYER_EVENTS = ["join", "drop", "resume", "spectate", "stay", "leave"] as const;

/** A reporter that can keep its listeners, which are game code, out of work that game code must not interrupt. */
export class ServerReporter extends Reporter<ServerEvents<unknown>> {
  private deferred: (() => void)[] | null = null;

  constructor(time: { readonly tick: number }) {
    super([...PLAYER_EVENTS, "tick", "slowTick"], time, { playerEvents: PLAYER_EVENTS });
  }

  /** Errors and warnings during `action` are reported after it. */
  deferring<T>(action: () => T): T {
    if (this.deferred) return action();
    const deferred: (() => void)[] = (this.deferred = []);
    try {
      return action();
    } finally {
      this.deferred = null;
      for (const report of deferred) report();
    }
  }

  override report(...args: Parameters<Reporter["report"]>): void {
    if (this.deferred) this.deferred.push(() => super.report(...args));
    else super.report(...args);
  }

  override attempt(
    place: string,
    replica: Replica | null,
    action: () => unknown,
    player?: Player<unknown> | null,
  ): void {
    const { meter } = this;
    const interrupted = meter?.charge(replica?.kind.type.name ?? place) ?? null;
    super.attempt(place, replica, action, player);
    meter?.charge(interrupted);
  }

  override warn(key: string, message: string): void {
    if (this.deferred) this.deferred.push(() => super.warn(key, message));
    else super.warn(key, message);
  }
}
