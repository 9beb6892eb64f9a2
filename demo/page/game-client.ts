import type { Client } from "netgen";
import type { Schema } from "../../generated/index.js";
import type { Conditions } from "../net/lane.js";
import { SocketLink } from "../net/socket-link.js";

/** A client of this game. */
export type GameClient = Client<Schema>;

/** Opens a link to the server that served this page, through the simulated network. */
export function openLink(conditions: Readonly<Conditions>): Promise<SocketLink> {
  const socket = new WebSocket(location.origin.replace("http", "ws") + location.pathname);
  return new Promise((resolve, reject) => {
    socket.onopen = () => resolve(new SocketLink(socket, conditions));
    socket.onerror = () => reject(new Error("The server cannot be reached."));
  });
}
