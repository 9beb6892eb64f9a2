import type { Player } from "netgen";
import { createServer as createTable } from "./cards/generated/index.js";
import { Hand } from "./cards/schema/hand.js";
import { createServer as createArena } from "./generated/index.js";
import { Soldier } from "./schema/soldier.js";

export function readPlayerData(): void {
  createArena().on("join", (player) => console.log(player.data.name, player.data.rank.toFixed()));
  createTable().on("join", (player) => console.log(player.data.seat, player.data.rank.toUpperCase()));
  // @ts-expect-error The member belongs to the other schema.
  createArena().on("join", (player) => player.data.seat);
  createTable().on("join", (player) => switchGroups(player));
  // @ts-expect-error No schema has this member.
  void createTable().spawn(Hand).world.sender?.data.nmae;
}

export function switchGroups(player: Player): void {
  const arena = createArena();
  const table = createTable();
  const soldier = arena.spawn(Soldier);
  arena.setSyncGroup(player, soldier, "loadout", false);
  table.setSyncGroup(player, table.spawn(Hand), "faces", false);
  soldier.world.server?.setSyncGroup(player, soldier, "loadout", false);
  // @ts-expect-error The group is misspelt.
  arena.setSyncGroup(player, soldier, "lodout", false);
  // @ts-expect-error The group belongs to the other schema.
  arena.setSyncGroup(player, soldier, "faces", false);
  // @ts-expect-error Entity code is checked too.
  soldier.world.server?.setSyncGroup(player, soldier, "lodout", false);
}
