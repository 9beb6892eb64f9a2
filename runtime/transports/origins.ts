/** Builds the test for a request's `Origin` header. With no list, every origin passes. */
export function allowOrigins(origins: readonly string[] | undefined): (origin: string | undefined) => boolean {
  if (!origins) return () => true;
  const allowed = new Set(origins.map(normalizeOrigin));
  // Every browser sends the header. Other programs can send any value, so refusing those without one gains nothing.
  return (origin) => origin === undefined || allowed.has(origin);
}

function normalizeOrigin(origin: string): string {
  const url = URL.canParse(origin) ? new URL(origin) : undefined;
  if (!url?.host || url.host.includes("*") || url.pathname.length > 1) {
    throw new Error(
      `"${origin}" in \`origins\` is not an origin. Give a scheme, an exact host and any port, as in "https://game.example".`,
    );
  }
  // Not `url.origin`, which is "null" for the schemes of packaged apps, such as capacitor://localhost.
  return `${url.protocol}//${url.host}`;
}
