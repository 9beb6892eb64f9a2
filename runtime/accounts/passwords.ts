import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { RequestError } from "../world/errors.js";

/** What is stored of a password. The cost goes along, so that a later release can raise it. */
export interface PasswordHash {
  readonly cost: { readonly N: number; readonly r: number; readonly p: number };
  readonly salt: string;
  readonly hash: string;
}

/** 16 MiB of memory, five times over. */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const MAX_WAITING = 32;

let last: Promise<unknown> = Promise.resolve();
let waiting = 0;

export async function hashPassword(password: string): Promise<PasswordHash> {
  const salt = randomBytes(16).toString("base64url");
  return { cost: COST, salt, hash: (await derive(password, salt, COST)).toString("base64url") };
}

export async function isPassword(password: string, { cost, salt, hash }: PasswordHash): Promise<boolean> {
  return timingSafeEqual(await derive(password, salt, cost), Buffer.from(hash, "base64url"));
}

/** One at a time, since a folder store's writes need the same few threads. */
function derive(password: string, salt: string, cost: PasswordHash["cost"]): Promise<Buffer> {
  if (waiting >= MAX_WAITING) throw new RequestError("The game is too busy. Try again in a moment.");
  waiting++;
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) =>
      scrypt(password.normalize("NFKC"), salt, 32, cost, (error, key) => (error ? reject(error) : resolve(key))),
    );
  return (last = last.then(run, run).finally(() => waiting--));
}
