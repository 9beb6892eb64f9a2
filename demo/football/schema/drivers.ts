import { AiController, HumanController, entity, struct, sync } from "netgen";
import { type Car, Pedals } from "./car.js";
import { choosePedals } from "./tactics.js";

/** A bot changes its mind ten times a second. */
export const THINK_TICKS = 6;

@struct()
export class DriverInput extends Pedals {
  /** The page sets it while it is on screen. When a page stops sending, `inputHoldMs` puts it back to false. */
  @sync() isPresent: boolean = false;
}

/** Each player has one, with or without a car. Every client gets its input, and so predicts its car. */
@entity({ to: "all", predict: "all" })
export class Driver extends HumanController<DriverInput, Car> {
  override beforeControlledUpdate(): void {
    this.pawn?.drive(this.currentInput);
  }
}

/** A field of the type `Pedals` could also hold a `DriverInput`, and would be sent as plain data, which costs more. */
@struct()
export class BotInput extends Pedals {}

/** It decides from synced fields only, so every client can run it. */
@entity({ to: "all", predict: "all" })
export class Bot extends AiController<Car> {
  @sync() readonly pedals: BotInput = new BotInput();

  override beforeControlledUpdate(): void {
    const { pawn, pedals } = this;
    if (!pawn) return;
    pedals.jump = false;
    if ((this.world.tick + pawn.seat) % THINK_TICKS === 0) Object.assign(pedals, choosePedals(pawn));
    pawn.drive(pedals);
  }
}
