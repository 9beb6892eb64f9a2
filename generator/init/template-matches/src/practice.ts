import { type LocalConnector, localConnector } from "netgen";
import { createServer } from "../generated/server.js";
import { PUBLIC_MATCH, addRules } from "./rules.js";

/** A match against bots, on a server in the page. */
export function startPractice(): LocalConnector {
  const server = createServer({ admit: () => ({ name: "You" }) });
  addRules(server, PUBLIC_MATCH).start();
  return localConnector(server);
}
