import type { ServerReplica } from "../server/entities/server-replica.js";
import { type SavePort, savePortOf } from "../server/tools.js";
import type { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { World } from "../world/world.js";
import { EntityWriter, isSaved } from "./entity-writer.js";
import type { EntitySave, JsonObject, SavedEntity, WorldSave } from "./format.js";
import { KeptEntity, withDescendants } from "./kept-entities.js";
import { numbersOf } from "./object-numbers.js";
import { writePlayer } from "./players.js";
import { savedClassOf } from "./schema.js";

/** The parts of the server that the game has passed to `method`. */
export function toolsFor(world: World, method: string): SavePort {
  if (!world?.server) throw new Error(`${method} works only on the server.`);
  if (world.isLoading) throw new Error(`${method} cannot be called during a load.`);
  return savePortOf(world);
}

/** The whole world with its players, as data that survives JSON and shares nothing with the game. */
export function saveWorld(server: World): WorldSave {
  const tools = toolsFor(server, "saveWorld");
  const { clock, settings, registry, lifecycle, sessions, simulation } = tools;
  // Grows while it is written, as these refer to more.
  const destroyed = new Set<ServerReplica | KeptEntity>();
  const writer = new EntityWriter(
    tools,
    (replica) => {
      if (replica.id === 0 || !isSaved(replica)) return false;
      if (replica.entity.isDestroyed) destroyed.add(replica);
      return true;
    },
    (entity) => {
      if (entity.isDestroyed) destroyed.add(entity);
      return entity.isDestroyed || !entity.anchor || isSaved(replicaOf(entity.anchor) as ServerReplica);
    },
    numbersOf(tools),
  );
  const { relations, roots } = writer.kept;
  const entities: SavedEntity[] = [];
  const kept = [...roots];
  for (const replica of registry.byId.values()) {
    if (!isSaved(replica) || replica.isAway) continue;
    entities.push(writeInWorld(replica, tools, writer));
    if (relations) for (const child of relations.get(replica.entity)?.children ?? []) kept.push(child);
  }
  for (const entity of withDescendants(kept)) entities.push(writeKeptInWorld(entity, tools, writer));
  const players = sessions.all.map((session) => writePlayer(session, tools, writer));
  for (const each of destroyed) {
    entities.push(each instanceof KeptEntity ? writer.writeKept(each) : writeInWorld(each, tools, writer));
  }
  const body = {
    tick: clock.tick,
    seed: settings.seed,
    draws: simulation.draws,
    lastEntityId: lifecycle.lastId,
    lastPlayerId: sessions.lastId,
    players,
    entities,
  };
  return { netgen: "world", ...writer.finish(body) };
}

/** An entity and all below it. A reference to anything else loads as null, and is listed in the load's `dropped`. */
export function saveEntity(entity: Entity): EntitySave {
  return saveFamily(toolsFor(entity.world, "saveEntity"), replicaOf(entity) as ServerReplica, () => true);
}

/** A descendant that `includes` rejects is left out, with all below it. */
export function saveFamily(
  tools: SavePort,
  root: ServerReplica,
  includes: (replica: ServerReplica) => boolean,
): EntitySave {
  if (root.entity.isDestroyed) throw new Error(`saveEntity: ${root.name} is destroyed. Save it before you destroy it.`);
  if (!savedClassOf(root.kind.type).isSaved) throw new Error(`saveEntity: ${root.kind.type.name} has save: false.`);
  const family = new Set<ServerReplica>([root]);
  root.walk((replica) => {
    if (family.has(replica.parent!) && savedClassOf(replica.kind.type).isSaved && !replica.isAway && includes(replica))
      family.add(replica);
  });
  const writer = new EntityWriter(
    tools,
    (replica) => family.has(replica),
    ({ anchor, isDestroyed }) => !isDestroyed && !!anchor && family.has(replicaOf(anchor) as ServerReplica),
  );
  const kept = withDescendants([...family].flatMap(({ entity }) => writer.kept.relations?.get(entity)?.children ?? []));
  const entities = [...[...family].map((each) => writer.write(each)), ...kept.map((each) => writer.writeKept(each))];
  return { netgen: "entity", ...writer.finish({ entities }) };
}

/** Adds what means something only in this world. */
function writeInWorld(
  replica: ServerReplica,
  { sessions, clock, relations }: SavePort,
  writer: EntityWriter,
): SavedEntity {
  const out = writer.write(replica);
  if (replica.ownerId !== 0) out.owner = replica.ownerId;
  const team = out.destroyed ? null : relations.teams.givenTo(replica);
  if (team !== null) out.team = team;
  if (replica.spawnKey !== 0) out.spawnKey = replica.spawnKey;
  if (replica.spawnCount !== 0) out.spawnCount = replica.spawnCount;
  const keptInput = writer.kept.relations?.get(replica.entity)?.input;
  if (keptInput) out.input = writer.graph.writeKept(keptInput) as JsonObject;
  if (!replica.kind.type.input) return out;
  out.input = writer.inputOf(replica)!;
  const renewedAt = sessions.byId.get(replica.ownerId)?.parts.inputs.hold?.renewedAt(replica);
  // A silent client renews its input for a tick that is still to come.
  if (renewedAt !== undefined) out.inputAge = Math.max(0, clock.tick - renewedAt);
  return out;
}

function writeKeptInWorld(entity: KeptEntity, { sessions }: SavePort, writer: EntityWriter): SavedEntity {
  const out = { ...writer.writeKept(entity), ...entity.state };
  const owner = entity.owner ?? entity.anchor!.ownerId;
  if (sessions.byId.has(owner)) out.owner = owner;
  if (entity.input) out.input = writer.graph.writeKept(entity.input) as JsonObject;
  return out;
}
