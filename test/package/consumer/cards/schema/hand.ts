import { Entity, entity, sync } from "netgen";
import type { u8 } from "netgen";

export interface PlayerData {
  seat: number;
  rank: string;
}

@entity()
export class Hand extends Entity {
  @sync({ group: "faces" }) top: u8 = 0;

  get senderSeat(): number | undefined {
    return this.world.sender?.data.seat;
  }
}
