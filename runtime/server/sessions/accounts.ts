import type { ServerReporter } from "../server-reporter.js";
import type { Session } from "./session.js";
import type { Sessions } from "./sessions.js";

interface Account {
  readonly name: string;
  readonly session: Session;
  /** The token of the login before the present one. */
  replacedToken: string;
}

/** Which player each account has, on a server with `identify`. */
export class Accounts {
  private readonly byName: Map<string, Account> = new Map();
  private readonly byPlayerId: Map<number, Account> = new Map();
  private readonly replacedTokens: Set<string> = new Set();
  private hasNamedLoaded: boolean = false;

  constructor(
    private readonly identify: (data: unknown) => unknown,
    private readonly sessions: Sessions,
    private readonly reporter: ServerReporter,
  ) {
    reporter.events.on("leave", ({ id }) => this.remove(id));
  }

  /** Null for a guest, and undefined if `identify` has failed. 7 and "7" are one account. */
  nameOf(data: unknown): string | null | undefined {
    try {
      const name = this.identify(data) ?? null;
      if (name === null) return null;
      if (typeof name === "string" || typeof name === "bigint" || Number.isFinite(name)) return String(name);
      const given =
        name instanceof Promise ? "a promise" : typeof name === "number" ? name : `a value of type ${typeof name}`;
      throw new TypeError(
        `It returned ${given}. Return a string or a number from what admit() found, or null for a guest.`,
      );
    } catch (error) {
      this.reporter.report("identify()", null, error);
      return undefined;
    }
  }

  add(name: string, session: Session): void {
    const account = { name, session, replacedToken: "" };
    session.account = name;
    this.byName.set(name, account);
    this.byPlayerId.set(session.parts.player.id, account);
  }

  /** False for a guest. */
  has(session: Session): boolean {
    this.nameLoaded();
    return this.byPlayerId.has(session.parts.player.id);
  }

  /** The account's player, if it has one. Their old token stops working. */
  claim(name: string): Session | undefined {
    this.nameLoaded();
    const account = this.byName.get(name);
    if (!account) return undefined;
    this.replacedTokens.delete(account.replacedToken);
    account.replacedToken = account.session.token.join();
    this.replacedTokens.add(account.replacedToken);
    this.sessions.renewToken(account.session);
    return account.session;
  }

  /** Lets a page that had no link during a second login learn of it. */
  wasReplaced(token: Uint8Array): boolean {
    return this.replacedTokens.has(token.join());
  }

  /** A save of format 1 holds a player's data, and not their account. Only a new server can load one. */
  private nameLoaded(): void {
    if (this.hasNamedLoaded || this.sessions.count === 0) return;
    this.hasNamedLoaded = true;
    for (const session of this.sessions.all) {
      if (!session.isRestored) continue;
      const { data } = session.parts.player;
      // One with no data joined before the game had `admit`, and is a guest.
      const name = session.account ?? (data === undefined ? null : this.nameOf(data));
      if (typeof name === "string") this.add(name, session);
    }
  }

  private remove(playerId: number): void {
    const account = this.byPlayerId.get(playerId);
    if (!account) return;
    this.byPlayerId.delete(playerId);
    this.replacedTokens.delete(account.replacedToken);
    if (this.byName.get(account.name) === account) this.byName.delete(account.name);
  }
}
