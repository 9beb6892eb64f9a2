import type { ServerReplica } from "../server/entities/server-replica.js";
import { type ServerTools, serverToolsOf } from "../server/tools.js";
import type { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { World } from "../world/world.js";
import { EntityWriter, isSaved } from "./entity-writer.js";
import { type EntitySave, SAVE_FORMAT, type SavedEntity, type WorldSave } from "./format.js";
import { writePlayer } from "./players.js";
import { savedSchemaOf } from "./schema.js";

/** The parts of the server that the game has passed to `method`. */
export function toolsFor(world: World, method: string): ServerTools {
  if (!world?.server) throw new Error(`${method} works only on the server.`);
  if (world.isLoading) throw new Error(`${method} cannot be called during a load.`);
  return serverToolsOf(world);
}

/** The whole world with its players, as data that survives JSON and shares nothing with the game. */
export function saveWorld(server: World): WorldSave {
  const tools = toolsFor(server, "saveWorld");
  const { protocol, clock, settings, registry, lifecycle, sessions, core } = tools;
  const schema = savedSchemaOf(protocol).hash;
  // Grows while it is written, as these refer to more.
  const destroyed = new Set<ServerReplica>();
  const writer = new EntityWriter(tools, (replica) => {
    if (replica.id === 0 || !isSaved(replica)) return false;
    if (!replica.alive) destroyed.add(replica);
    return true;
  });
  const players = sessions.all.map((session) => writePlayer(session, tools, writer));
  const entities: SavedEntity[] = [];
  for (const replica of registry.byId.values())
    if (isSaved(replica)) entities.push(writeInWorld(replica, tools, writer));
  for (const replica of destroyed) entities.push(writeInWorld(replica, tools, writer));
  return {
    netgen: "world",
    format: SAVE_FORMAT,
    schema,
    tick: clock.tick,
    seed: settings.seed,
    draws: core.simulation.draws,
    lastEntityId: lifecycle.lastId,
    lastPlayerId: sessions.lastId,
    players,
    entities,
  };
}

/** An entity and all below it. References to anything else are saved as null, or left out where null will not do. */
export function saveEntity(entity: Entity): EntitySave {
  return saveFamily(toolsFor(entity.world, "saveEntity"), replicaOf(entity) as ServerReplica, () => true);
}

/** `saveEntity`, without the descendants that `includes` rejects, and all below those. */
export function saveFamily(
  tools: ServerTools,
  root: ServerReplica,
  includes: (replica: ServerReplica) => boolean,
): EntitySave {
  const schema = savedSchemaOf(tools.protocol).hash;
  if (!root.alive) throw new Error(`saveEntity: ${root.name} is destroyed. Save it before you destroy it.`);
  if (!root.kind.type.saved!.isSaved) throw new Error(`saveEntity: ${root.kind.type.name} has save: false.`);
  const family = new Set<ServerReplica>([root]);
  root.walk(
    (replica) =>
      void (
        family.has(replica.parent!) &&
        replica.kind.type.saved!.isSaved &&
        includes(replica) &&
        family.add(replica)
      ),
  );
  const writer = new EntityWriter(tools, (replica) => family.has(replica));
  const entities = [...family].map((replica) => writer.write(replica));
  return { netgen: "entity", format: SAVE_FORMAT, schema, entities };
}

/** Adds what means something only in this world. */
function writeInWorld(replica: ServerReplica, { sessions, clock }: ServerTools, writer: EntityWriter): SavedEntity {
  const out = writer.write(replica);
  if (replica.ownerId !== 0) out.owner = replica.ownerId;
  if (replica.spawnKey !== 0) out.spawnKey = replica.spawnKey;
  if (replica.spawnCount !== 0) out.spawnCount = replica.spawnCount;
  if (!replica.kind.type.input) return out;
  out.input = writer.inputOf(replica)!;
  const renewedAt = sessions.byId.get(replica.ownerId)?.parts.inputs.hold?.renewedAt(replica);
  if (renewedAt !== undefined) out.inputAge = clock.tick - renewedAt;
  return out;
}
