export type {
  Authority,
  BudgetOptions,
  Interest,
  Player,
  PlayerStats,
  Point,
  SightOptions,
  Team,
} from "./world/authority.js";
export { SyncList } from "./world/collections/sync-list.js";
export { SyncMap } from "./world/collections/sync-map.js";
export { SyncSet } from "./world/collections/sync-set.js";
export { AiController, HumanController, Pawn } from "./world/controllers.js";
export { Entity, Singleton } from "./world/entity.js";
export type { ConcreteClass, DespawnReason, EntityClass, SpawnReason } from "./world/entity.js";
export { GameError, RequestError } from "./world/errors.js";
export { Quaternion } from "./world/schema/field-types.js";
export type { f32, f64, i8, i16, i32, u8, u16, u32 } from "./world/schema/field-types.js";
export type { RequestErrorCode } from "./world/errors.js";
export type { Unsubscribe } from "./world/listeners.js";
export type { WorldEvents } from "./world/reporter.js";
export type { LocalHooks } from "./world/simulation/locals.js";
export { entity, request, rpc, saved, serverOnly, struct, sync } from "./world/schema/markers.js";
export type {
  EntityOptions,
  Marker,
  Recipients,
  RequestOptions,
  RpcOptions,
  SyncOptions,
  ValueOptions,
} from "./world/schema/markers.js";
export type { Protocol, SchemaTypes } from "./world/schema/protocol.js";
export type { Register, RegisteredData, RegisteredGroup, WorldPlayerData } from "./world/schema/register.js";
export { SyncTimer } from "./world/sync-timer.js";
export { Syncable } from "./world/syncable.js";
export { type TimerReading, timerAt } from "./world/timer-at.js";
export type { World, WorldOptions, WorldStats } from "./world/world.js";
export type { Clock, Connector, Link, LinkReceiver } from "./wire/link.js";
export type { DisconnectReason } from "./wire/messages/close.js";
export { describeDisconnect } from "./client/session/describe-disconnect.js";
export type { TokenStorage } from "./client/session/stored-token.js";
export { type LocalConnector, localConnector } from "./local/local-connector.js";
export type { LocalServer } from "./local/local-host.js";
export { type WorkerPort, serveInWorker } from "./local/worker.js";
export type { Client } from "./client/client.js";
export type { ClientEvents, ClientStats, ClientStatus, Correction, MethodName, View } from "./client/types.js";
export type { Bridge, ClientLimits, ClientOptions } from "./client/settings.js";
export type { ServerStats } from "./server/counters.js";
export type { ServerEvents } from "./server/server-reporter.js";
export type { Server } from "./server/server.js";
export type { SlowTickCause } from "./server/timing/code-meter.js";
export type { SlowTick, TickTiming, TimingEvents } from "./server/timing/tick-timer.js";
export type { AdmitContext, ConnectionContext, ServerLimits, ServerOptions } from "./server/settings.js";
