import type { Entity, Server } from "netgen";
import { type LoadOptions, loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { protocol as first } from "../fixtures/deploy-1/generated/index.js";
import * as one from "../fixtures/deploy-1/schema/index.js";
import { protocol as second } from "../fixtures/deploy-2/generated/index.js";
import * as two from "../fixtures/deploy-2/schema/index.js";

export const v1 = { ...one, start: () => createTestGame(first, { admit: () => ({}) }) };
export const v2 = { ...two, start: () => createTestGame(second, { admit: () => ({}) }) };
export type Release = typeof v1 | typeof v2;

const throughJson = (save: object): unknown => JSON.parse(JSON.stringify(save));

/** A new process of that release, which has loaded this server's world. */
export function deploy(release: Release, from: { server: unknown }, options: LoadOptions = {}) {
  const game = release.start();
  const server = game.server as unknown as Server;
  return { game, server, ...loadWorld(server, throughJson(saveWorld(from.server as Server)), options) };
}

/** The same for one entity. Its new world has used some ids already. */
export function travel<E extends Entity>(release: Release, entity: Entity, forget: string[] = []) {
  const server = release.start().server as unknown as Server;
  for (let count = 0; count < 3; count++) server.spawn(release.Pet).destroy();
  return { server, ...loadEntity<E>(server, throughJson(saveEntity(entity)), { forget }) };
}
