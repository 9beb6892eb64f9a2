import type { Client, Server } from "netgen";
import type { Schema } from "./generated/index.js";
import { Soldier, SoldierController } from "./schema/soldier.js";

export function addRules(server: Server<Schema>): void {
  server.on("join", (player) => server.spawnController(SoldierController, player, server.spawn(Soldier)));
}

export async function play(client: Client<Schema>, afterFrames: () => Promise<void>): Promise<string> {
  const controller = client.controller(SoldierController)!;
  const soldier = controller.pawn!;
  const reply = await controller.hurt(7);
  while (soldier.health === 100 || soldier.lastHit === 0) await afterFrames();
  return `health ${soldier.health}, reply ${reply}, hit ${soldier.lastHit}`;
}
