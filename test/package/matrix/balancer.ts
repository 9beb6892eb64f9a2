import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** One address for pages, sign-ins and matchmaking, which the given servers answer in turn. Rooms are reached directly. */
export async function startBalancer(urls: readonly string[]) {
  let turn = 0;
  const server = createServer((incoming, response) => {
    const { method, headers, url: path } = incoming;
    const outgoing = request(urls[turn++ % urls.length]!, { method, headers, path, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${port}/`, use: (next: readonly string[]) => void (urls = next) };
}
