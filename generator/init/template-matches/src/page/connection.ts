import { Client as Colyseus } from "@colyseus/sdk";
import type { DisconnectReason } from "netgen";
import { colyseusConnector } from "netgen/colyseus";
import { bridge } from "netgen/releases";
import { createClient } from "../../generated/client.js";
import { releases } from "../release.js";

const colyseus = new Colyseus(location.origin);
/** One client for the lobby, the matches and practice. It follows its player from room to room. */
export const client = createClient({ release: releases.release, bridge });

/** Each tab has its own sign-in, so that you can play against yourself. localStorage would keep it for the browser. */
export const savedToken = (): string => sessionStorage.getItem("token") ?? "";

/** Goes to the lobby, or with no token signs out. A reloaded page returns to its seat. A failure shows in the status. */
export function enter(token = savedToken()): void {
  sessionStorage.setItem("token", token);
  client.close();
  const lobby = colyseusConnector(colyseus, () => colyseus.joinOrCreate("lobby"));
  if (token) client.connect(lobby, { data: token, storage: sessionStorage }).catch(() => {});
}

/** After a deploy or an outage, the page finds a lobby by itself. */
export const willRetry = (reason: DisconnectReason | null): boolean =>
  ["shutdown", "lost", "timeout", "expired"].includes(reason?.subcode ?? reason?.code ?? "");

setInterval(() => client.status === "closed" && willRetry(client.disconnectReason) && enter(), 2000);
