import type { Client } from "netgen";
import type { Schema } from "../../fixtures/games/generated/index.js";
import type { Counts } from "../counts.js";
import type { History } from "../rules/history.js";
import type { Model } from "../rules/model.js";
import type { Visibility } from "../rules/visibility.js";
import { CallbackCheck } from "./callbacks.js";
import type { Check, Subject } from "./check.js";
import { DrawCheck } from "./draws.js";
import { HiddenCheck } from "./hidden.js";
import { LastStateCheck } from "./last-state.js";
import { ItemCheck } from "./items.js";
import { RequestCheck } from "./requests.js";
import { checkRivalCalls } from "./rival-calls.js";
import { RpcCheck } from "./rpcs.js";
import { SharingCheck } from "./sharing.js";
import { SilenceCheck } from "./silence.js";
import { SilentWriteCheck } from "./silent-writes.js";
import { SpawnCheck } from "./spawns.js";
import { StampCheck } from "./stamps.js";
import { StateCheck } from "./state.js";
import { TapCheck } from "./taps.js";
import { TeleportCheck } from "./teleports.js";

/** Runs every check on one client. Make it before the client connects, so that it hears the first baseline. */
export class Inspector implements Subject {
  readonly history: History;
  readonly requests: RequestCheck;
  readonly taps: TapCheck;
  readonly sharing: SharingCheck;
  readonly lastState: LastStateCheck;
  readonly silence: SilenceCheck;
  eventsLostAt = 0;
  private readonly checks: readonly Check[];

  constructor(
    readonly client: Client<Schema>,
    private readonly model: Model,
    readonly counts: Counts,
    private readonly report: (text: string) => void,
  ) {
    this.history = model.history;
    this.requests = new RequestCheck(this, (text) => report(`Player ${client.playerId}, at the close: ${text}`));
    this.taps = new TapCheck(this);
    this.sharing = new SharingCheck(this);
    const stamps = new StampCheck(this);
    const callbacks = new CallbackCheck(this, stamps);
    const rpcs = new RpcCheck(this, callbacks, stamps);
    this.lastState = new LastStateCheck(this, (text) =>
      report(`Player ${client.playerId}, in the last state: ${text}`),
    );
    this.silence = new SilenceCheck(this);
    checkRivalCalls(this);
    this.checks = [
      this.silence,
      new StateCheck(this),
      new HiddenCheck(this),
      new SilentWriteCheck(this),
      new SpawnCheck(this),
      new ItemCheck(this),
      new DrawCheck(this, model.server),
      new TeleportCheck(this),
      this.sharing,
      callbacks,
      rpcs,
      this.requests,
      this.taps,
    ];

    client.on("error", (error) => {
      if (!this.requests.explains(error)) this.disagree(String((error.cause as Error | undefined)?.stack ?? error));
    });
    client.on("warning", (text) => {
      if (text.startsWith("A tap was dropped") && client.stats.droppedTaps > 0) counts.add("seen: a dropped tap");
      else this.disagree(text);
    });
    client.on("resync", ({ eventsLost }) => {
      counts.add(eventsLost ? "seen: a resync with lost events" : "seen: a resync");
      if (eventsLost) this.eventsLostAt = this.shownTick;
    });
  }

  get view(): Visibility {
    return this.model.views.get(this.client.playerId)!;
  }

  get shownTick(): number {
    return this.silence.shownTick;
  }

  readonly disagree = (text: string): void => {
    if (this.lastState.isEnding) return;
    this.report(`Player ${this.client.playerId}, showing tick ${this.shownTick}: ${text}`);
  };

  frame(): void {
    if (this.lastState.isEnding) return;
    this.counts.add("checked: frames");
    for (const check of this.checks) check.frame?.();
  }

  /** What keeps the client from being equal to a world that has been quiet since `tick`. */
  unfinished(tick: number): string | null {
    const { status } = this.client;
    if (status !== "connected" || this.shownTick < tick) return `it is ${status}, and has not caught up`;
    return this.checks.map((check) => check.unfinished?.()).find(Boolean) ?? null;
  }
}
