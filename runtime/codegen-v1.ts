/** "netgen/codegen/v1": all that generated code imports. Games do not import it. */
export type { Client } from "./client/client.js";
export type { ClientOptions } from "./client/settings.js";
export { WebClient } from "./transports/web-client.js";
export { Server } from "./server/server.js";
export type { ServerOptions } from "./server/settings.js";
export type { BitReader } from "./wire/bit-reader.js";
export type { BitWriter } from "./wire/bit-writer.js";
export type { Guard } from "./wire/guard.js";
export type { Rotation } from "./wire/quaternions.js";
export type { Rows } from "./wire/rows.js";
export type { Sight } from "./wire/sight.js";
export * from "./wire/value-helpers.js";
export type {
  AnyClass,
  EntityType,
  Protocol,
  Referent,
  Resolver,
  RowCodec,
  StructType,
  ValueCodec,
} from "./world/protocol.js";

// The classes of netgen's own that a field's type can name.
export { AiController, HumanController, Pawn } from "./world/controllers.js";
export { Entity, Singleton } from "./world/entity.js";
export { Quaternion } from "./world/field-types.js";
