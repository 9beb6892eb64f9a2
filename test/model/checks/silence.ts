import type { Player } from "netgen";
import { testPortOf } from "../../../runtime/client/tool-access.js";
import { isSame } from "../rules/values.js";
import type { Plan } from "../script/plan.js";
import type { Check, Subject } from "./check.js";

/** A heartbeat has the type 0 and two zeros: see docs/wire-format.md. */
const HEARTBEAT_MASK = 0x3f;
const STATE_MESSAGES = [0, 4, 5, 6, 11];
const BASELINE = 4;
const PACED = 11;
const HEARTBEAT_SECONDS = 3.75;
const LONGEST_RUN_ON_SECONDS = 5;
/** After this long in which nothing has happened for a player, a link that loses nothing carries only heartbeats. */
const SETTLING_SECONDS = 2.5;
/** Beside that time: a client must first have shown the last change, and each step towards a silence waits for a state. */
const SETTLING_STATES = 6;

/** A player for whom nothing happens is sent only heartbeats, and one for whom anything happens is not. */
export class SilenceCheck implements Check {
  private seat: { player: Player; plan: Plan; isLossy: boolean } | null = null;
  /** The states that the server has left out, with the claim that they are the same as the one before. */
  private readonly implied = new Set<number>();
  private busyAt = 0;
  private stateAt = 0;
  private spokeAt = 0;
  private lastTick = 0;
  private mayResync = false;

  constructor(private readonly subject: Subject) {}

  /**
   * `serverTick` runs on in a silence, and may pass its end if the state that ends it is late. Up to that end, the other
   * checks hold the client to every tick. No game can see where the silence began, so this looks inside.
   */
  get shownTick(): number {
    const { client } = this.subject;
    const step = this.seat?.plan.sendEvery ?? 1;
    let tick = testPortOf(client).queue.applied;
    while (tick < client.serverTick && this.implied.has(tick + step)) tick += step;
    return tick;
  }

  watch(player: Player, plan: Plan, isLossy: boolean): void {
    this.seat = { player, plan, isLossy };
    this.noteActivity();
  }

  /** The script has done something that may concern this player. */
  noteActivity(): void {
    this.busyAt = this.subject.history.openTick;
    this.mayResync = true;
  }

  noteSent([first]: Uint8Array, tick: number): void {
    const { counts } = this.subject;
    if (!STATE_MESSAGES.includes(first! & 15)) return;
    this.spokeAt = tick;
    if ((first! & HEARTBEAT_MASK) === 0) return counts.add("seen: a heartbeat");
    if (this.implied.has(tick - this.seat!.plan.sendEvery)) counts.add("seen: a change after a silence");
    this.stateAt = tick;
    // A slowed link stays awake until it has its full rate again.
    if ((first! & 15) === PACED) this.noteActivity();
    // A stream may take long to recover from an outage. What has happened meanwhile then comes in one baseline.
    if ((first! & 15) !== BASELINE || !this.mayResync) return;
    this.noteActivity();
    this.mayResync = false;
  }

  /** Runs at the start of the tick after `tick`. */
  judge(tick: number): void {
    if (!this.seat) return;
    const { player, plan, isLossy } = this.seat;
    const { counts, disagree } = this.subject;
    if (tick % plan.sendEvery === 0 && player.stats.isQuiet && this.stateAt < tick) {
      this.implied.add(tick);
      if (tick - this.spokeAt > HEARTBEAT_SECONDS * plan.tickRate + plan.sendEvery) disagree("it has had no heartbeat");
    }
    if (this.busyAt < tick && (!player.isConnected || this.hasChanged(tick))) this.busyAt = tick;
    if (isLossy || tick - this.busyAt < SETTLING_SECONDS * plan.tickRate + SETTLING_STATES * plan.sendEvery) return;
    counts.add("checked: a silence");
    if (this.stateAt === tick) disagree(`it is sent a state, though nothing has changed since tick ${this.busyAt}`);
  }

  frame(): void {
    const { client, counts, disagree } = this.subject;
    const lead = client.serverTick - this.shownTick;
    if (client.serverTick < this.lastTick) disagree(`serverTick went back from ${this.lastTick}`);
    this.lastTick = client.serverTick;
    if (lead > 0) counts.add("seen: serverTick past the end of a silence");
    if (lead * client.deltaTime > LONGEST_RUN_ON_SECONDS + 1e-6) disagree(`serverTick has run on by ${lead} ticks`);
  }

  /** Whether any entity that the player may see differs from the tick before. */
  private hasChanged(tick: number): boolean {
    const { history, view } = this.subject;
    const [now, before] = [history.at(tick), history.at(tick - 1)];
    return [...now].some(([id, { values }]) => {
      if (!view.maySee(id, tick) && !view.maySee(id, tick - 1)) return false;
      const [sight, earlier] = [tick, tick - 1].map((each) => JSON.stringify(view.sight(id, each)));
      return sight !== earlier || !isSame([...values], [...(before.get(id)?.values ?? [])], (entity) => entity);
    });
  }
}
