import type { ServerOptions } from "netgen";
import { bridge } from "netgen/releases";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { protocol as first } from "../fixtures/release-1/generated/index.js";
import * as v1 from "../fixtures/release-1/schema/index.js";
import { protocol as second } from "../fixtures/release-2/generated/index.js";
import * as v2 from "../fixtures/release-2/schema/index.js";

export { first, second, v1, v2 };

/** A server of release 2, and a client of release 1 that has a hero. */
export function oldClient(link: ConnectOptions = {}, options: ServerOptions = {}) {
  const game = createTestGame(second, { release: 2, oldestRelease: 1, groups: { vitals: true }, ...options });
  const { server } = game;
  const joined = game.connect({ ...link, protocol: first, release: 1, bridge });
  const hero = server.spawn(v2.Hero);
  const pad = server.spawnController(v2.Pad, joined.player, hero);
  game.settle();
  const { client } = joined;
  return {
    game,
    server,
    ...joined,
    hero,
    pad,
    copy: client.entities(v1.Character)[0]!,
    padCopy: client.controller(v1.Pad)!,
  };
}

/** The other way around, as after a rollback. */
export function newClient(link: ConnectOptions = {}, options: ServerOptions = {}) {
  const game = createTestGame(first, { release: 1, oldestRelease: 1, groups: { vitals: true }, ...options });
  const { server } = game;
  const joined = game.connect({ ...link, protocol: second, release: 2, bridge });
  const hero = server.spawn(v1.Character);
  const pad = server.spawnController(v1.Pad, joined.player, hero);
  game.settle();
  const { client } = joined;
  return {
    game,
    server,
    ...joined,
    hero,
    pad,
    copy: client.entities(v2.Hero)[0]!,
    padCopy: client.controller(v2.Pad)!,
  };
}
