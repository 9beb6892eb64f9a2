/**
 * Node 20 has no global WebSocket. package.json gives pages `ws-fallback-browser.ts` in place of this file, because a
 * dynamic import makes a bundler add a kilobyte of its own loader.
 */
export async function loadWebSocket(): Promise<typeof WebSocket> {
  return (await import("ws")).WebSocket as unknown as typeof WebSocket;
}
