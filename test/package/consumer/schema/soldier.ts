import { HumanController, Pawn, SyncList, entity, request, rpc, struct, sync } from "netgen";
import type { u8, u16 } from "netgen";

@struct()
export class Command {
  @sync() fire = false;
}

@entity()
export class Soldier extends Pawn {
  @sync({ min: 0, max: 1000, step: 0.01, interpolated: true }) x = 0;
  @sync() health: u8 = 100;
  @sync({ group: "loadout" }) readonly items = new SyncList<u16>();
  lastHit = 0;

  @rpc() showHit(damage: u8): void {
    this.lastHit = damage;
  }
}

@entity()
export class SoldierController extends HumanController<Command, Soldier> {
  @request() async hurt(damage: u8): Promise<u8> {
    this.pawn!.showHit(damage);
    return (this.pawn!.health -= damage);
  }
}
