/** A token is an account and a time, with a signature. Any process that has the secret can check it without the store. */
import { createHmac, timingSafeEqual } from "node:crypto";

/** Whom a token stands for. It becomes `player.data`. */
export interface Account {
  readonly id: string;
  readonly name: string;
}

export function writeToken({ id, name }: Account, expiresMs: number, secret: string): string {
  return signed(Buffer.from(JSON.stringify([id, name, expiresMs])).toString("base64url"), secret);
}

export function readToken(token: unknown, nowMs: number, secret: string): Account | null {
  if (typeof token !== "string") return null;
  const body = token.split(".", 1)[0]!;
  const [given, right] = [Buffer.from(token), Buffer.from(signed(body, secret))];
  if (given.length !== right.length || !timingSafeEqual(given, right)) return null;
  const [id, name, expiresMs] = JSON.parse(Buffer.from(body, "base64url").toString()) as [string, string, number];
  return nowMs < expiresMs ? { id, name } : null;
}

function signed(body: string, secret: string): string {
  return `${body}.${createHmac("sha256", secret).update(body).digest("base64url")}`;
}
