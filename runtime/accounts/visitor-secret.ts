import type { TokenStorage } from "../client/session/stored-token.js";

const KEY = "netgen:visitor";
const SECRET_BYTES = 16;

export function isVisitorSecret(data: unknown): data is string {
  return typeof data === "string" && /^[0-9a-f]{32}$/.test(data);
}

/**
 * A random secret that stands in for a login. Pass it to `connect` as `data`, for a server that has `admitVisitor`. It is
 * made once for each storage: with `sessionStorage` each tab is a visitor, and with `localStorage` each browser.
 */
export function visitorSecret(storage: TokenStorage): string {
  const stored = storage.getItem(KEY);
  if (isVisitorSecret(stored)) return stored;
  // A page on plain HTTP has no `randomUUID`.
  const bytes = crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
  const secret = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  storage.setItem(KEY, secret);
  return secret;
}
