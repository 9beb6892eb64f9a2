import type { Client } from "../client/client.js";

/** In `sessionStorage` from a reload until a page has played. */
const HAS_RELOADED = "netgen:reloaded";

/**
 * Reloads the page when the server turns its build away. If the reloaded page is turned away too, as one from a cache may
 * be, it stays, closed with `mismatch`.
 */
export function reloadWhenOutdated(client: Pick<Client, "on">): void {
  client.on("status", (status, reason) => {
    try {
      if (status === "connected") sessionStorage.removeItem(HAS_RELOADED);
      if (reason?.code !== "mismatch" || sessionStorage.getItem(HAS_RELOADED)) return;
      sessionStorage.setItem(HAS_RELOADED, "yes");
    } catch {
      // Without a storage, the next page could not tell that it is the second.
      return;
    }
    location.reload();
  });
}
