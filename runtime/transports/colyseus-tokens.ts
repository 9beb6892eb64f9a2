import type { Client } from "@colyseus/core";

/** How long a kick is remembered. A client that has been away for longer learns only that its seat is gone. */
const KICK_MS = 10 * 60_000;

/** A connection to a seat, as far as its tokens go. */
interface Holder {
  readonly client: Client;
  /** What it has reconnected with, until it shows that it has the new one. */
  earlier: string | undefined;
}

/** Why a seat is gone. */
export interface Kick {
  readonly sessionId: string;
  readonly message: string;
}

/** Knows the reconnection tokens that Colyseus has forgotten, and that a client who missed a message still has. */
export class SeatTokens {
  private readonly holders: Map<string, Holder> = new Map();
  private readonly kicks: Map<string, Kick> = new Map();

  add(client: Client, earlier: string | undefined): void {
    this.holders.set(client.sessionId, { client, earlier });
  }

  /** The client has sent a message, so it has had Colyseus's answer. */
  confirm(sessionId: string): void {
    const holder = this.holders.get(sessionId);
    if (holder) holder.earlier = undefined;
  }

  remove(sessionId: string): void {
    this.holders.delete(sessionId);
  }

  /** Colyseus replaces a token at each reconnection, also if its answer is lost. This gives the one that it knows. */
  current(token: string): string {
    for (const { client, earlier } of this.holders.values()) if (earlier === token) return client.reconnectionToken;
    return token;
  }

  noteKick(sessionId: string, message: string): void {
    const holder = this.holders.get(sessionId);
    for (const token of [holder?.client.reconnectionToken, holder?.earlier]) {
      if (!token) continue;
      this.kicks.set(token, { sessionId, message });
      setTimeout(() => this.kicks.delete(token), KICK_MS).unref();
    }
  }

  kickOf(token: string): Kick | undefined {
    return this.kicks.get(token);
  }
}
