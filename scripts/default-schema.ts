/** What check-docs.ts gives as schema/soldier.ts to a page that shows no schema of its own. */
import { HumanController, Pawn, SyncList, entity, request, rpc, struct, sync } from "netgen";
import type { u8, u16 } from "netgen";

const AXIS = { min: 0, max: 1000, step: 0.01, interpolated: true, lagCompensated: true } as const;

@struct()
export class Command {
  @sync({ min: -1, max: 1, step: 1 }) moveX = 0;
  @sync() fire = false;
}

@entity({ position: ["x", "y"] })
export class Soldier extends Pawn {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync({ angleBits: 10, interpolated: true }) heading = 0;
  @sync() health: u8 = 100;
  @sync({ to: "owner" }) ammo: u16 = 30;
  @sync({ group: "loadout" }) readonly items = new SyncList<u16>();
  @sync() target: Soldier | null = null;

  @rpc() showHit(_damage: u8): void {}
}

@entity()
export class SoldierController extends HumanController<Command, Soldier> {
  @request() async buy(_item: u16): Promise<boolean> {
    return true;
  }

  @request() async reload(): Promise<u16> {
    return 30;
  }
}
