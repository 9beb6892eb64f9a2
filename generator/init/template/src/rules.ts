import type { Server } from "netgen";
import type { Schema } from "../generated/index.js";
import { ARENA_SIZE, Avatar, AvatarController } from "../schema/avatar.js";

/** What only the server does. */
export function addRules(server: Server<Schema>): void {
  server.on("join", (player) => {
    const avatar = server.spawn(Avatar, (spawned) => {
      spawned.x = ARENA_SIZE * (0.25 + server.random() / 2);
      spawned.hue = (player.id * 137) % 360;
    });
    server.spawnController(AvatarController, player, avatar);
  });
}
