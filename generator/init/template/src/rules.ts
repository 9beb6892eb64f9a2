import type { Server } from "netgen";
import type { Characters } from "netgen/saves";
import type { Schema } from "../generated/index.js";
import { ARENA_SIZE, Avatar, AvatarController } from "../schema/avatar.js";

/** What only the server does. With `characters`, a player who comes back gets the avatar that they had. */
export function addRules(server: Server<Schema>, characters?: Characters): void {
  server.on("join", (player) => {
    const create = (): Avatar =>
      server.spawn(Avatar, (spawned) => {
        spawned.x = ARENA_SIZE * (0.25 + server.random() / 2);
        spawned.hue = (player.id * 137) % 360;
      });
    server.spawnController(AvatarController, player, characters?.take(player, create) ?? create());
  });
}
