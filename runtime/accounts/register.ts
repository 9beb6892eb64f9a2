/** The names and passwords in a store. */
import { randomUUID } from "node:crypto";
import type { AtomicStore } from "../saves/stores/store.js";
import { RequestError } from "../world/errors.js";
import { type PasswordHash, hashPassword, isPassword } from "./passwords.js";
import type { Account } from "./tokens.js";

interface Stored extends Account {
  readonly netgen: "account";
  readonly format: 1;
  readonly password: PasswordHash;
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _-]*$/u;
/** Some letters and marks show nothing, and would give one name many spellings. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/u;
const MAX_GUESSES = 10;
const WINDOW_MS = 60_000;

/** Counts by key, and forgets all once a minute. */
class Tally {
  readonly counts: Map<string, number> = new Map();
  private windowEndsMs: number = 0;

  /** Returns the new count. */
  add(key: string): number {
    if (Date.now() >= this.windowEndsMs) {
      this.counts.clear();
      this.windowEndsMs = Date.now() + WINDOW_MS;
    }
    const count = (this.counts.get(key) ?? 0) + 1;
    this.counts.set(key, count);
    return count;
  }
}

export class Register {
  /** By key, the sign-ins since the last good one. Only accounts that exist are here, and for one window. */
  private readonly guesses: Tally = new Tally();
  private readonly signUps: Tally = new Tally();

  constructor(
    private readonly store: Pick<AtomicStore, "get" | "swap">,
    private readonly maxSignUpsPerMinute: number,
  ) {}

  async create(typedName: string, password: string, sender: string): Promise<Account> {
    const name = tidy(typedName);
    if (!NAME.test(name) || INVISIBLE.test(name) || name.length < 2 || name.length > 16) {
      throw new RequestError("A name has 2 to 16 letters, digits, spaces or dashes.");
    }
    if (password.length < 8) throw new RequestError("A password has at least 8 characters.");
    if (this.signUps.add(sender) > this.maxSignUpsPerMinute) {
      throw new RequestError("Too many new accounts from your network. Try again in a minute.");
    }
    const account = { id: randomUUID(), name };
    const stored: Stored = { netgen: "account", format: 1, ...account, password: await hashPassword(password) };
    if (await this.store.swap(keyOf(name), null, JSON.stringify(stored))) return account;
    throw new RequestError("That name is taken.");
  }

  async check(typedName: string, password: string): Promise<Account> {
    const key = keyOf(tidy(typedName));
    const text = await this.store.get(key);
    // Whether a name exists is no secret: other players see it, and `create` tells.
    if (typeof text !== "string") throw new RequestError("There is no account with that name.");
    const stored = JSON.parse(text) as Stored;
    if (this.guesses.add(key) > MAX_GUESSES) throw new RequestError("Too many wrong passwords. Try again in a minute.");
    if (!(await isPassword(password, stored.password))) throw new RequestError("That is not the password.");
    this.guesses.counts.delete(key);
    return { id: stored.id, name: stored.name };
  }
}

function tidy(name: string): string {
  return name.normalize("NFKC").trim().replace(/\s+/g, " ");
}

function keyOf(name: string): string {
  return `${name.toLowerCase()}.account`;
}
