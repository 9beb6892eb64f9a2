import { Client } from "../client/client.js";
import { featuresFor } from "../client/features-for.js";
import type { ClientOptions } from "../client/settings.js";
import type { Link } from "../wire/link.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { connectWebSocket } from "./connect.js";

/** A client that takes a URL to mean a WebSocket. */
export class WebClient<S extends SchemaTypes = SchemaTypes> extends Client<S> {
  constructor(protocol: Protocol<S>, options?: ClientOptions) {
    super(protocol, options, featuresFor(protocol));
  }

  protected dial(url: string, signal?: AbortSignal): Promise<Link> {
    return connectWebSocket(url, signal);
  }
}
