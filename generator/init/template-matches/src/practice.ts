import { type Client, localConnector } from "netgen";
import { type Schema, createServer } from "../generated/server.js";
import { PUBLIC_MATCH, addRules } from "./rules.js";

/** A match against bots, on a server in the page. */
export function startPractice(client: Client<Schema>): Promise<void> {
  const server = createServer({ admit: () => ({ name: "You" }) });
  addRules(server, PUBLIC_MATCH).start();
  const practice = localConnector(server);
  document.onvisibilitychange = () => (document.hidden ? practice.pause() : practice.resume());
  client.close();
  return client.connect(practice);
}
