import { RequestError, type Server } from "netgen";
import type { Schema } from "../../fixtures/games/generated/index.js";
import { Rover } from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";
import { LoginCheck, type Ticket, openPage } from "./logins.js";
import { FOG_FAULT } from "../rules/fog.js";

const SECRET = new Error("a secret");
const REFUSED = "The server refused the connection.";
const FAILED = "The server could not admit the player.";

function raise(error: Error): never {
  throw error;
}

/** How the game treats each stranger, and all that the stranger may learn. */
const STRANGERS: Record<string, { admit?: () => unknown; join?: () => unknown; told: string }> = {
  "admit gives undefined": { admit: () => undefined, told: REFUSED },
  "admit gives 0": { admit: async () => 0, told: REFUSED },
  "admit throws": { admit: () => raise(SECRET), told: FAILED },
  "admit explains": { admit: () => raise(new RequestError("Full.")), told: "Full." },
  "join throws": { join: () => raise(SECRET), told: FAILED },
  "join rejects": { join: async () => raise(SECRET), told: FAILED },
};

export function admit(data: unknown): unknown {
  if (data instanceof Object) return !(data as Ticket).isForged && data;
  return typeof data === "string" ? (STRANGERS[data]!.admit ?? (() => data))() : true;
}

/** Strangers knock, and spawns fail, while a game runs. None of that may reach a client. */
export class GateCheck {
  private readonly names = Object.keys(STRANGERS);
  private readonly logins: LoginCheck;
  private turn = 0;

  constructor(
    private readonly server: Server<Schema>,
    private readonly counts: Counts,
    private readonly report: (text: string) => void,
  ) {
    this.logins = new LoginCheck(server, counts, report);
    server.on("error", (error) => error.cause === SECRET || error.cause === FOG_FAULT || report(error.message));
    server.on("join", ({ data }) => STRANGERS[data as string]?.join?.());
  }

  /** Runs between two ticks. */
  async act(): Promise<void> {
    if (this.server.tick % 9 !== 0) return;
    // The model never hears of this one, so any client that shows it disagrees.
    const failed = this.server.spawn(Rover, (rover) => (rover.onConstructed = () => raise(SECRET)));
    if (!failed.isDestroyed) this.report("A spawn that failed is in the world.");
    this.counts.add("script: a spawn that fails");
    await this.knock(this.names[this.turn++ % this.names.length]!);
    if (this.turn <= 5) await this.logins.act(this.turn);
  }

  private async knock(name: string): Promise<void> {
    const { server, report } = this;
    this.counts.add(`stranger: ${name}`);
    const client = await openPage(server, { data: name });
    const told = client.disconnectReason?.message;
    if (told !== STRANGERS[name]!.told) report(`A stranger was told "${told}" when ${name}.`);
    if (server.players.some(({ data }) => data === name)) report(`A stranger stays, although ${name}.`);
  }
}
