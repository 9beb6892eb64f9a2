import type { DisconnectReason } from "../wire/messages/close.js";
import type { BudgetOptions, Interest, Player } from "../world/authority.js";
import { Entity } from "../world/entity.js";
import { checkInterest } from "./area.js";
import type { Connection } from "./connection.js";
import { Inputs } from "./inputs.js";
import type { ServerCore } from "./server-core.js";
import { type ServerReplica, replicaIn } from "./server-replica.js";
import { Viewer } from "./viewer.js";
import type { Override } from "./visibility.js";

/** A player, with all that the server keeps for them. It outlives a connection by the grace period. */
export class ServerPlayer implements Player<unknown> {
  connection: Connection | null = null;
  /** While there is no connection: when and why it ended. */
  lost: { readonly tick: number; readonly reason: DisconnectReason } | null = null;
  /** Set for a player who has said goodbye, until the requests that they sent before have run. */
  leaving: DisconnectReason | null = null;
  hasLeft: boolean = false;
  queuedRequests: number = 0;
  runningRequests: number = 0;
  readonly owned: Set<ServerReplica> = new Set();
  readonly overrides: Map<ServerReplica, Override> = new Map();
  readonly viewer: Viewer;
  readonly inputs: Inputs;
  private currentTeam: string | number | null = null;

  constructor(
    readonly core: ServerCore,
    readonly id: number,
    readonly data: unknown,
    readonly token: Uint8Array,
  ) {
    this.viewer = new Viewer(core, this);
    this.inputs = new Inputs(core, this);
  }

  get team(): string | number | null {
    return this.currentTeam;
  }

  set team(team: string | number | null) {
    const previous = this.currentTeam;
    this.currentTeam = team ?? null;
    if (team !== previous) this.core.visibility.teamChanged(this, [previous, team]);
  }

  get isConnected(): boolean {
    return this.connection !== null;
  }

  kick(reason: string = "Kicked by the server."): void {
    this.core.players.remove(this, { code: "kicked", message: reason });
  }

  setInterest(interest: Interest | null): void {
    if (interest) checkInterest(interest);
    if (interest?.around instanceof Entity) replicaIn(this.core, interest.around, "setInterest");
    this.viewer.scope.setInterest(interest && { ...interest });
  }

  setBudget(budget: BudgetOptions | null): void {
    if (budget && !(budget.bytes > 0))
      throw new RangeError(`setBudget: bytes must be above 0, but is ${budget.bytes}.`);
    this.viewer.setBudget(budget && { ...budget });
  }
}
