import { SyncList, Syncable, struct, sync } from "netgen";
import type { Point, u16, u32 } from "netgen";
import { distance } from "./geometry.js";

/** What a pickup refills. */
export type PickupKind = "health" | "ammo";

/** How long a pickup is gone once it has been taken. */
export const RESTOCK_SECONDS = 8;

const REACH = 36;

/** A place where something can be picked up. */
@struct()
export class Pickup {
  @sync() kind: PickupKind = "ammo";
  @sync() x: u16 = 0;
  @sync() y: u16 = 0;
  /** The tick from which it can be taken. Clients count down to it, so the wait costs no bytes. */
  @sync() readyAt: u32 = 0;
}

/** The arena's pickups, as a syncable of the game's own. Taking one sends that one alone. */
export class Supplies extends Syncable {
  @sync() readonly pickups = new SyncList<Pickup>();

  /** Adds a pickup. Call it on the server. */
  place(kind: PickupKind, x: number, y: number): void {
    this.pickups.push(Object.assign(new Pickup(), { kind, x, y }));
  }

  /** Takes a pickup that is ready and within reach of `taker`, and says whether there was one. Call it on the server. */
  take(kind: PickupKind, taker: Point, time: { readonly tick: number; readonly deltaTime: number }): boolean {
    const index = this.pickups.findIndex(
      (pickup) => pickup.kind === kind && pickup.readyAt <= time.tick && distance(pickup, taker) <= REACH,
    );
    if (index < 0) return false;
    this.pickups.edit(index, (pickup) => (pickup.readyAt = time.tick + Math.round(RESTOCK_SECONDS / time.deltaTime)));
    return true;
  }
}
