import type { Link, Server } from "netgen";

/** Calls `start` for each link that the server accepts. Its result hears that link's messages before the server does. */
export function overhear(server: Pick<Server, "accept">, start: () => (bytes: Uint8Array) => void): void {
  const accept = server.accept.bind(server);
  const value = (link: Link, ...rest: []) => {
    const listen = link.listen.bind(link);
    const hear = start();
    link.listen = (receiver) => listen({ ...receiver, receive: (bytes) => (hear(bytes), receiver.receive(bytes)) });
    accept(link, ...rest);
  };
  Object.defineProperty(server, "accept", { value, configurable: true });
}
