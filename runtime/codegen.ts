/**
 * "netgen/codegen/v2": what generated code imports on both sides. Games do not import it. A release that changes this contract
 * takes the next number, and code that asks for any other one gets `other-version.js`.
 */
export type { Client } from "./client/client.js";
export type { ClientOptions } from "./client/settings.js";
export { WebClient } from "./transports/web-client.js";
export type { BitReader } from "./wire/bits/bit-reader.js";
export type { BitWriter } from "./wire/bits/bit-writer.js";
export type { Guard } from "./wire/values/guard.js";
export type { Rotation } from "./wire/values/quaternions.js";
export type { Rows } from "./store/rows.js";
export type { Access } from "./wire/access.js";
export * from "./wire/values/value-helpers.js";
export * from "./wire/plain/plain-helpers.js";
export type { Live, PlainType } from "./wire/plain/tree.js";
export type { AnyClass, Referent, Resolver } from "./wire/values/codecs.js";
export type { HashedDeclarations } from "./world/schema/description.js";
export type { FormatOneSchema } from "./world/schema/format-1.js";
export { type AudienceCode, type EntityCode, type StructCode, forClient } from "./world/schema/client-half.js";
export type { EntityType, Protocol, SchemaTables, StructType, Watch } from "./world/schema/protocol.js";
export * from "./client/features.js";
export { Sharing } from "./world/simulation/sharing.js";

// The classes of netgen's own that a field's type can name.
export { AiController, HumanController, Pawn } from "./world/controllers.js";
export { Entity, Singleton } from "./world/entity.js";
export { Quaternion } from "./world/schema/field-types.js";
