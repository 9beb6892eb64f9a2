/**
 * "netgen/codegen/v2-server": what only the server's half of generated code imports. It is apart from `codegen.ts`
 * because a bundler may put all that one module exports in one chunk, and a page may load its server later.
 */
export { Server } from "./server/server.js";
export type { ServerOptions } from "./server/settings.js";
export { writePlainChange } from "./wire/plain/write-change.js";
export { type PrivatePart, type ServerHalf, forServer } from "./world/schema/server-half.js";
