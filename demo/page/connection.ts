/** Joins either game, says how the connection is doing, and offers a way back when it has ended. */
import { type Client, describeDisconnect } from "netgen";
import type { Conditions } from "../net/lane.js";
import { SocketLink } from "../net/socket-link.js";
import { byId } from "./dom.js";

type AnyClient = Pick<Client, "connect" | "disconnectReason" | "on" | "status">;

/** Connects through the simulated network. netgen mends a short break by itself, and a button mends any other. */
export function joinGame(client: AnyClient, conditions: Readonly<Conditions>): void {
  const button = byId("rejoin", HTMLButtonElement);
  let link: SocketLink | undefined;
  // The notice shows why a connection failed.
  const connect = (): void => void client.connect(async () => (link = await openLink(conditions))).catch(() => {});

  // This comes before the client's own listener, which says goodbye.
  addEventListener("pagehide", () => link?.stopDelaying());
  client.on("status", (status) => {
    button.hidden = status !== "closed";
    button.textContent = needsNewPage(client) ? "Reload" : "Join again";
  });
  button.addEventListener("click", () => (needsNewPage(client) ? location.reload() : connect()));
  connect();
}

/** The notice for a player who is not in the game, or else the empty string. */
export function describeConnection({ status, disconnectReason }: AnyClient): string {
  if (status === "connected") return "";
  if (status === "closed") return describeDisconnect(disconnectReason);
  return status === "reconnecting" ? "Reconnecting…" : "Connecting…";
}

/** Whether this page's code is what the server cannot talk to. */
function needsNewPage({ disconnectReason }: AnyClient): boolean {
  return disconnectReason?.code === "mismatch" || disconnectReason?.code === "protocol";
}

function openLink(conditions: Readonly<Conditions>): Promise<SocketLink> {
  const socket = new WebSocket(location.origin.replace("http", "ws") + location.pathname);
  return new Promise((resolve, reject) => {
    socket.onopen = () => resolve(new SocketLink(socket, conditions));
    socket.onerror = () => reject(new Error("The server cannot be reached."));
  });
}
