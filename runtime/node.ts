export { listen } from "./transports/listen.js";
export type { Listener, ListenOptions } from "./transports/listen.js";
export type { HostedServer } from "./transports/hosted-server.js";
export type { WebRtcOptions } from "./transports/webrtc-port.js";
export { runBots } from "./bots/run-bots.js";
export type { BotOptions } from "./bots/run-bots.js";
export type { BotReport, Percentiles } from "./bots/tally.js";
export { type ServeOptions, serve } from "./transports/serve.js";
