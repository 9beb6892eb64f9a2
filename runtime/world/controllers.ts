import { Entity, handleOf } from "./entity.js";

/** An entity that a controller can possess. */
export abstract class Pawn extends Entity {
  // Without a member of its own, any entity would pass for a pawn.
  declare private readonly isPawn: true;
}

/** What human and AI controllers share. */
export abstract class Controller<P extends Pawn = Pawn> extends Entity {
  /** The pawn that this controller possesses. */
  readonly pawn: P | null = null;

  /** Takes a pawn from whoever has it, or releases the present one. The pawn gets this controller's owner. */
  possess(pawn: P | null): void {
    const replica = handleOf(this);
    replica.host.possess(replica, pawn && handleOf(pawn));
  }

  /** Runs every tick just before the pawn's `update()`, or in the controller's own turn if no pawn updates. */
  beforeControlledUpdate(): void {}
}

/** A player's hold on the game. `Input` is a `@struct` class that their client sends every tick. */
export abstract class HumanController<Input = void, P extends Pawn = Pawn> extends Controller<P> {
  /** The input for the tick that is being simulated, as the wire rounds it. */
  readonly currentInput!: Readonly<Input>;
  /** On the owner's client, what the next tick will send. Write to it at any time. */
  readonly pendingInput!: Input;
}

/** A bot. It decides in `beforeControlledUpdate`, on the server. */
export abstract class AiController<P extends Pawn = Pawn> extends Controller<P> {}
