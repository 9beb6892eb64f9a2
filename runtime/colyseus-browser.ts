/** What "netgen/colyseus" is in a browser: the client's half alone. */
export { colyseusConnector } from "./transports/colyseus-connector.js";
