import { Entity, entity, sync } from "netgen";
import type { u32 } from "netgen";

export type Treasure = "amber" | "jade" | "sapphire" | "amethyst" | "ruby" | "diamond";

/** What an account keeps. It is in one room at a time, and in the store between visits. */
@entity({ to: "owner" })
export class Profile extends Entity {
  @sync({ maxLength: 64 }) name = "";
  @sync() played: u32 = 0;
  @sync() wins: u32 = 0;
  @sync() treasures = new Map<Treasure, u32>();
}
