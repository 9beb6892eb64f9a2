import { Client } from "../client/client.js";
import type { Link } from "../wire/link.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import { connectWebSocket } from "./connect.js";

/** A client that takes a URL to mean a WebSocket. */
export class WebClient<S extends SchemaTypes = SchemaTypes> extends Client<S> {
  protected dial(url: string, signal?: AbortSignal): Promise<Link> {
    return connectWebSocket(url, signal);
  }
}
