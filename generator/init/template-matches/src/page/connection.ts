import { Client as Colyseus } from "@colyseus/sdk";
import type { Connector, DisconnectReason } from "netgen";
import { colyseusConnector } from "netgen/colyseus";
import { bridge } from "netgen/releases";
import { createClient } from "../../generated/client.js";
import { releases } from "../release.js";

const colyseus = new Colyseus(location.origin);
const toLobby = (): Connector => colyseusConnector(colyseus, () => colyseus.joinOrCreate("lobby"));
/** One client for the lobby, the matches and practice. It follows its player from room to room. */
export const client = createClient({ release: releases.release, bridge });

/** Each tab has its own sign-in, so that you can play against yourself. localStorage would keep it for the browser. */
export const savedToken = (): string => sessionStorage.getItem("token") ?? "";

/** Goes to the lobby, or with no token signs out. A reloaded page returns to its seat. A failure shows in the status. */
export function enter(token = savedToken()): void {
  client.close();
  // Also a seat that was kept when the link broke, or the next person in this tab would get it.
  if (!token) return sessionStorage.clear();
  sessionStorage.setItem("token", token);
  client.connect(toLobby(), { data: token, storage: sessionStorage }).catch(() => {});
}

/** After a deploy or an outage, the page finds a lobby by itself. */
export const willRetry = (reason: DisconnectReason | null): boolean =>
  ["shutdown", "lost", "timeout", "expired"].includes(reason?.subcode ?? reason?.code ?? "");

setInterval(() => client.status === "closed" && willRetry(client.disconnectReason) && enter(), 2000);
