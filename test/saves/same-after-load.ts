import { Entity, type Server, SyncList, SyncMap, SyncSet } from "netgen";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect } from "vitest";
import type { ServerReplica } from "../../runtime/server/entities/server-replica.js";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { replicaOf } from "../../runtime/world/replica.js";
import { type Schema, protocol } from "../fixtures/games/generated/index.js";
import { Driver, Gunner } from "../fixtures/games/schema/index.js";
import { Counts } from "../model/counts.js";
import type { RandomGame } from "../model/random-game.js";
import type { Model } from "../model/rules/model.js";
import { GROUP_DEFAULTS } from "../model/rules/schema.js";
import { WorldSettings } from "../model/rules/settings.js";
import { Visibility } from "../model/rules/visibility.js";
import { Director } from "../model/script/director.js";
import { Random } from "../model/script/random.js";
import { ServerScript } from "../model/script/server-script.js";

const UNMARKED = ["lines", "bangTicks", "draws", "pendingInput"];

/** Reads the live objects, and nothing of the code that saves. */
function spell(value: unknown): unknown {
  if (value instanceof Entity) return `${value.constructor.name} ${value.id} ${value.isDestroyed}`;
  if (typeof value !== "object" || value === null) return value;
  const isCollection = [SyncList, SyncMap, SyncSet, Array, Map, Set].some((type) => value instanceof type);
  return isCollection ? [...(value as Iterable<unknown>)].map(spell) : membersOf(value);
}

function membersOf(object: object) {
  return Object.entries(object).flatMap(([name, member]) => (UNMARKED.includes(name) ? [] : [[name, spell(member)]]));
}

function stateOf(server: Server<Schema>) {
  const { rule, sessions } = serverToolsOf(server);
  const entities = server.entities(Entity).map((entity) => {
    const replica = replicaOf(entity) as ServerReplica;
    // A save does not hold what has been hidden in the past, which one with nobody to watch is not shown.
    const viewpoints = sessions.all.map(({ parts }) => parts.viewpoint).filter(({ scope }) => scope !== "public");
    const access = viewpoints.map((viewpoint) => rule.accessOf(viewpoint, replica, null));
    return [
      spell(entity),
      spell(entity.parent),
      entity.ownerId,
      server.teamOf(entity),
      replica.asleep,
      replica.spawnKey,
      access,
      membersOf(entity),
    ];
  });
  const players = sessions.all.map(({ parts: { player, viewpoint, sender } }) => {
    const { interest, centre } = viewpoint;
    return [
      player.id,
      player.team,
      [player.isSpectator, player.viewing === "everything" || player.viewing?.id],
      interest && [interest.radius, interest.margin ?? 0, ...centre],
      sender.feed.budgetBytes,
    ];
  });
  return JSON.stringify([server.tick, server.random(), players, entities], null, 1);
}

/** Goes on with a game's server alone. No model follows it, since the two servers check each other. */
function scriptFor(server: Server<Schema>, seed: number) {
  const history = { stampTicks: new Map(), calls: [], openTick: 0 };
  const settings = new WorldSettings();
  const views = new Map(server.players.map(({ id }) => [id, new Visibility(id, history as never, settings)]));
  const model = { history, views, settings } as unknown as Model;
  const random = new Random(seed);
  const script = new ServerScript(new Director(server, model), random.fork(), new Counts());
  return () => {
    script.act();
    for (const driver of server.entities(Driver))
      if (random.chance(0.3)) Object.assign(driver.currentInput, { trigger: random.below(256) });
    server.step();
  };
}

/** Saves a game that has been played, and goes on with both its server and one that has loaded the save. */
export function expectSameAfterLoad(original: RandomGame, seed: number) {
  const { tickRate, sendEvery, limits } = original.plan;
  const { server } = original.game;
  // A test of sight is code, which no save holds.
  for (const { type } of original.model.settings.fogs.values()) server.setSight(type, null);
  // The inputs that were on their way are used up meanwhile.
  const warmUp = scriptFor(server, seed);
  for (let ticks = 0; ticks < 40 + seed; ticks++) warmUp();
  // A sleeping gunner keeps this unmarked field from tick to tick, and no save holds it.
  for (const gunner of server.entities(Gunner)) gunner.trigger = 0;
  const loaded = createTestGame(protocol, { seed, tickRate, sendEvery, limits, groups: GROUP_DEFAULTS }).server;
  expect(loadWorld(loaded, JSON.parse(JSON.stringify(saveWorld(server)))).dropped).toEqual([]);
  const scripts = [server, loaded].map((each) => scriptFor(each, seed + 1000));
  for (let ticks = 0; ticks < 40; ticks++) {
    expect(stateOf(loaded)).toBe(stateOf(server));
    for (const act of scripts) act();
  }
}
