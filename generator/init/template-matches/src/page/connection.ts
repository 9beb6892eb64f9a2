import { Client as Colyseus } from "@colyseus/sdk";
import { colyseusConnector } from "netgen/colyseus";
import { bridge } from "netgen/releases";
import { createClient } from "../../generated/client.js";
import { releases } from "../release.js";

const colyseus = new Colyseus(location.origin);
/** One client for the lobby, the matches and practice. It follows its player from room to room. */
export const client = createClient({ release: releases.release, bridge });

/** Enters the lobby. With its storage, a reloaded page returns to its seat instead. A failure shows in the status. */
export function connect(token: string): void {
  const lobby = colyseusConnector(colyseus, () => colyseus.joinOrCreate("lobby"));
  client.connect(lobby, { data: token, storage: sessionStorage }).catch(() => {});
}
