/** Answers some requests of an HTTP server that has a handler already, such as Vite's or one for files. */
import type { IncomingMessage, RequestListener, Server, ServerResponse } from "node:http";

type Routes = Map<string, RequestListener>;

const routers = new WeakMap<Server, Routes>();

/**
 * Sends the requests for `path`, and for the paths below it, to `handler` and to no listener that the server has now. A
 * later handler for the same path takes its place. The returned function ends the route.
 */
export function routeRequests(httpServer: Server, path: string, handler: RequestListener): () => void {
  const routes = routers.get(httpServer) ?? createRouter(httpServer);
  routes.set(path, handler);
  return () => void (routes.get(path) === handler && routes.delete(path));
}

export function pathOf(request: IncomingMessage): string {
  return request.url?.split("?", 1)[0] ?? "";
}

export function answerJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "Content-Type": "application/json", "Cache-Control": "no-store" });
  response.end(JSON.stringify(body));
}

function createRouter(httpServer: Server): Routes {
  const routes: Routes = new Map();
  const others = httpServer.listeners("request") as RequestListener[];
  httpServer.removeAllListeners("request").on("request", (request, response) => {
    const asked = `${pathOf(request)}/`;
    for (const [path, handler] of routes) if (asked.startsWith(`${path}/`)) return handler(request, response);
    for (const listener of others) listener.call(httpServer, request, response);
    if (others.length === 0 && httpServer.listenerCount("request") === 1) response.writeHead(404).end();
  });
  routers.set(httpServer, routes);
  return routes;
}
