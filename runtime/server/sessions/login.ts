import type { ConnectionContext } from "../settings.js";

/**
 * Who a page was when `admit` let it in. Where `identify` names no account, this decides whether a new page with the
 * same token is the same person. Each part is a text, and is missing if its value cannot be compared.
 */
export interface Login {
  /** What the page passed to `connect`. */
  readonly data?: string | undefined;
  /** The rest of what `admit` could tell people apart by, such as a cookie. */
  readonly credentials?: string | undefined;
  /** What `admit` returned. */
  readonly verdict?: string | undefined;
  /** A save holds digests in place of the texts. This makes such a digest. */
  readonly digest?: (text: string, token: Uint8Array) => string;
}

export function describeLogin(data: string, { headers, url, auth }: ConnectionContext, verdict: unknown): Login {
  return {
    data,
    credentials: comparableText([headers?.cookie, headers?.authorization, url, auth]),
    verdict: comparableText(verdict),
  };
}

/**
 * The data must be the same. Other credentials are another person's only if `admit` has answered differently, since
 * cookies and tickets also change while the person stays.
 */
export function isSameLogin(first: Login, next: Login, token: Uint8Array): boolean {
  const agrees = (part: "data" | "credentials" | "verdict"): boolean => {
    const text = next[part];
    return text !== undefined && first[part] === (first.digest?.(text, token) ?? text);
  };
  // A save of format 1 knows only the verdict.
  return (first.data === undefined || agrees("data")) && (agrees("credentials") || agrees("verdict"));
}

/** Undefined unless JSON shows all of the value: two objects of a class may differ only in private fields. */
export function comparableText(value: unknown): string | undefined {
  let isWhole = true;
  try {
    const text = JSON.stringify([value], (_key, part: unknown) => {
      if (typeof part === "bigint") return `${part}n`;
      if (part instanceof Object && !Array.isArray(part) && part.constructor !== Object) isWhole = false;
      return part;
    });
    return isWhole ? text : undefined;
  } catch {
    // It has a cycle.
    return undefined;
  }
}
