import type { TestConnection } from "netgen/testing";
import { Driver, Thing } from "../../fixtures/games/schema/index.js";
import type { RequestCheck } from "../checks/requests.js";
import type { SharingCheck } from "../checks/sharing.js";
import type { TapCheck } from "../checks/taps.js";
import type { Counts } from "../counts.js";
import type { Random } from "./random.js";

/** Each starts a trouble, which `ClientScript.heal` ends. */
export const TROUBLES = {
  "hidden tab": [3, (connection) => (connection.hidden = true)],
  cut: [2, ({ link }) => link.cut()],
  blackout: [3, ({ link }) => link.configure({ loss: 1 })],
  "cut in a hidden tab": [1, (connection) => ((connection.hidden = true), connection.link.cut())],
  "slow link": [1, ({ link }) => link.configure({ bytesPerSecond: 400 })],
} as const satisfies Record<string, readonly [number, (connection: TestConnection) => unknown]>;

/** Plays one player of a random game: their inputs, their requests and the troubles of their link. */
export class ClientScript {
  /** What is wrong with the link or the page now. */
  trouble: keyof typeof TROUBLES | null = null;
  private troubleTicks = 0;

  constructor(
    private readonly connection: TestConnection,
    private readonly usualLoss: number,
    private readonly requests: RequestCheck,
    private readonly sharing: SharingCheck,
    private readonly taps: TapCheck,
    private readonly random: Random,
    private readonly counts: Counts,
  ) {}

  get isInTrouble(): boolean {
    return this.troubleTicks > 0;
  }

  /** Runs once between each two ticks. */
  act(plays: boolean = true): void {
    const { connection, random } = this;
    if (this.troubleTicks > 0) {
      if (--this.troubleTicks === 0) this.heal(this.usualLoss);
    } else if (random.chance(plays ? 0.02 : 0.003)) {
      const name = random.weighted(TROUBLES);
      this.counts.add(`link: ${name}`);
      this.trouble = name;
      TROUBLES[name][1](connection);
      this.troubleTicks = random.pick([2, 5, 12, 25, 45]);
    }
    if (plays && connection.client.status !== "closed" && !connection.hidden) this.play();
  }

  heal(loss: number): void {
    this.trouble = null;
    this.connection.hidden = false;
    this.connection.link.configure({ loss, bytesPerSecond: Infinity });
  }

  private play(): void {
    const { random, requests } = this;
    const { client } = this.connection;
    const driver = client.controller(Driver);
    const things = client.entities(Thing);
    if (!driver) return void (things.length > 0 && random.chance(0.1) && requests.ask(random.pick(things), null));
    if (random.chance(0.12)) driver.pendingInput.trigger = (driver.pendingInput.trigger % 255) + 1;
    this.taps.act(driver, client.tick % 7 < 2);
    if (client.tick % 13 < 4) this.taps.turn(driver, client.tick % 29);
    if (client.tick % 11 === 0) this.sharing.switchOne();
    while (random.chance(0.15)) {
      const about = random.pick(things) ?? null;
      if (about && random.chance(0.5)) requests.ask(random.pick(things), about);
      else requests.order(driver, about);
    }
  }
}
