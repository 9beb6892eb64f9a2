export async function loadWebSocket(): Promise<never> {
  throw new Error("There is no WebSocket here, and this bundle was built for a browser.");
}
