/** The part of a database client that tells of a lost connection. */
export interface ErrorSource {
  on(event: "error", listener: () => void): unknown;
}

const HEARD: WeakSet<ErrorSource> = new WeakSet();

/** An "error" event that nobody hears ends the process. The game must play on, and the calls that fail are reported. */
export function surviveOutages(client: ErrorSource): void {
  if (!HEARD.has(client)) client.on("error", () => {});
  HEARD.add(client);
}
