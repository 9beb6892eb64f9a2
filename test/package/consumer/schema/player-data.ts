import type { World } from "netgen";

export interface PlayerData {
  name: string;
  rank: number;
}

export function namesIn(world: World): string[] {
  return world.server?.players.map((player) => player.data.name) ?? [];
}
