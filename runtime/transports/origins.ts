/** Which pages may connect, and which of them may act with what their browser knows of the user. */

/** Gives a header of a request by its name in lower case. */
export type HeaderReader = (name: string) => string | undefined;

/** What a browser adds by itself, and what a proxy that logs users in makes of that, such as X-Forwarded-User. */
const CREDENTIAL = /cookie|auth|token|jwt|oidc|session|user(?!-agent)|email|principal|identity|cert/;

export function isCredential(headerName: string): boolean {
  return CREDENTIAL.test(headerName);
}

/**
 * Whether the page is the server's own or is listed. The port does not count, as it does not for cookies. A request
 * with no origin comes from no browser, so its credentials are its own. No page can set any of these headers.
 */
export function isTrustedPage(header: HeaderReader, listed: ReadonlySet<string>, isTls: boolean = false): boolean {
  const origin = header("origin");
  if (origin === undefined || listed.has(origin)) return true;
  // Anybody on the network can write a page that is served without TLS.
  if (origin.startsWith("http:") && (isTls || header("x-forwarded-proto") === "https")) return false;
  const page = hostnameOf(origin);
  const hosts = [header("host"), header("x-forwarded-host")?.split(",")[0]];
  return page !== undefined && hosts.some((host) => host && hostnameOf(`http://${host}`) === page);
}

/** An IPv6 address comes without its brackets. */
export function hostnameOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, "") : undefined;
}

/** The entries of an option, as browsers write them in the `Origin` header. */
export function readOrigins(origins: readonly string[], option: string): ReadonlySet<string> {
  return new Set(origins.map((origin) => normalizeOrigin(origin, option)));
}

function normalizeOrigin(origin: string, option: string): string {
  const url = URL.canParse(origin) ? new URL(origin) : undefined;
  if (!url?.host || url.host.includes("*") || url.pathname.length > 1) {
    throw new Error(
      `"${origin}" in \`${option}\` is not an origin. Give a scheme, an exact host and any port, as in "https://game.example".`,
    );
  }
  // Not `url.origin`, which is "null" for the schemes of packaged apps, such as capacitor://localhost.
  return `${url.protocol}//${url.host}`;
}
