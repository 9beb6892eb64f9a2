export { listen } from "./transports/listen.js";
export type { Listener, ListenOptions } from "./transports/listen.js";
