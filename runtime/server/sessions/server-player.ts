import type { BudgetOptions, Interest, Player, PlayerStats } from "../../world/authority.js";
import { checkInterest } from "../visibility/interests.js";

/** What a player's public methods do. */
export interface PlayerActions {
  /** Tells the players of one server from those of another. */
  readonly list: object;
  getTeam(): Player["team"];
  isSpectator(): boolean;
  getViewing(): Player<unknown>["viewing"];
  viewAs(target: Player<unknown>["viewing"]): void;
  isConnected(): boolean;
  getRelease(): number | null;
  getStats(): PlayerStats;
  setTeam(team: Player["team"]): void;
  kick(message: string): void;
  setInterest(interest: Interest | null): void;
  setBudget(budget: BudgetOptions | null): void;
}

/** A player as the game sees them. */
export class ServerPlayer implements Player<unknown> {
  constructor(
    readonly id: number,
    readonly data: unknown,
    /** A function, so that a framework's proxy of the player does not wrap the server's parts. */
    readonly actions: () => PlayerActions,
  ) {}

  get team(): Player["team"] {
    return this.actions().getTeam();
  }

  set team(team: Player["team"]) {
    this.actions().setTeam(team ?? null);
  }

  get isSpectator(): boolean {
    return this.actions().isSpectator();
  }

  get viewing(): Player<unknown>["viewing"] {
    return this.actions().getViewing();
  }

  get isConnected(): boolean {
    return this.actions().isConnected();
  }

  get release(): number | null {
    return this.actions().getRelease();
  }

  get stats(): PlayerStats {
    return this.actions().getStats();
  }

  kick(reason: string = "Kicked by the server."): void {
    this.actions().kick(String(reason));
  }

  setInterest(interest: Interest | null): void {
    if (interest) checkInterest(interest);
    this.actions().setInterest(interest && { ...interest });
  }

  viewAs(target: Player<unknown>["viewing"]): void {
    this.actions().viewAs(target);
  }

  setBudget(budget: BudgetOptions | null): void {
    if (budget && !(budget.bytes > 0))
      throw new RangeError(`setBudget: bytes must be above 0, but is ${budget.bytes}.`);
    this.actions().setBudget(budget && { ...budget });
  }
}
