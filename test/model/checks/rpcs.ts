import type { Entity } from "netgen";
import { Thing } from "../../fixtures/games/schema/index.js";
import type { Call } from "../rules/history.js";
import { judgeCall } from "../rules/recipients.js";
import { RPC_NAMES, type RpcName } from "../rules/schema.js";
import { show } from "../rules/values.js";
import type { CallbackCheck } from "./callbacks.js";
import type { Check, Subject } from "./check.js";
import type { StampCheck } from "./stamps.js";

/** Each RPC runs once, in order and with its tick, for its recipients and for nobody else. */
export class RpcCheck implements Check {
  private readonly ran = new Set<Call>();
  private newest: Call | null = null;
  private readonly newestByEntity = new Map<Entity, Call>();
  /** How many of the history's calls have been due. */
  private due = 0;

  constructor(
    private readonly subject: Subject,
    private readonly callbacks: CallbackCheck,
    stamps: StampCheck,
  ) {
    for (const name of RPC_NAMES) {
      subject.client.onRpc(Thing, name, (thing, stamp, about) => {
        stamps.inspect(thing);
        this.heard(thing, name, stamp, about);
      });
    }
  }

  frame(): void {
    const { history, view, counts, eventsLostAt, disagree } = this.subject;
    const tick = this.subject.shownTick;
    for (let call; (call = history.calls[this.due]) && call.tick <= tick; this.due++) {
      if (call.tick < view.firstTick) continue;
      const verdict = judgeCall(call, view, history);
      counts.add(`checked: an RPC, ${verdict === "must" || verdict === "may" ? `which ${verdict} run` : verdict}`);
      if (verdict !== "must" || this.ran.has(call)) continue;
      if (call.tick <= eventsLostAt) counts.add("seen: an RPC lost with the backlog");
      else disagree(`${describe(call)} has not run`);
    }
  }

  private heard(thing: Thing, name: RpcName, stamp: number, about: Thing | null): void {
    const { client, history, view, disagree } = this.subject;
    const call = history.calls.findLast((each) => each.stamp === stamp);
    if (call?.name !== name || call.entity.id !== thing.id) return disagree(`nobody called ${name}(${stamp})`);
    if (this.ran.has(call)) return disagree(`${describe(call)} ran twice`);
    this.ran.add(call);

    const verdict = judgeCall(call, view, history);
    if (verdict !== "must" && verdict !== "may") disagree(`${describe(call)} ran, though ${verdict}`);
    if (!this.callbacks.has(thing)) disagree(`${describe(call)} ran outside onSpawn and onDespawn`);
    // An entity that enters or leaves in the same state may be given or not.
    const held = call.about && client.entity(call.about.id);
    const isRight = about ? about.id === call.about?.id : !held || !this.wasHeldAround(held, call);
    if (!isRight) disagree(`${describe(call)} got ${show(about)}, not ${show(call.about)}`);
    this.checkOrder(call);
    this.checkFields(thing, call);
  }

  /** Stamps only grow. An entity that leaves the view before the state keeps the fields that it had. */
  private checkFields(thing: Thing, call: Call): void {
    const { history, view, counts, disagree } = this.subject;
    const { kind, values } = history.at(call.tick).get(thing.id)!;
    const open = values[kind.members.findIndex(({ name }) => name === "open")] as number;
    const last = Math.min(this.subject.shownTick, history.lives.get(thing.id)!.died);
    const stays = view.mustSeeThroughout(thing.id, call.tick, last);
    counts.add(stays ? "checked: the fields at an RPC" : "seen: left open, an RPC of an entity that leaves");
    if (call.tick > this.subject.shownTick || (stays && thing.open < open))
      disagree(`${describe(call)} ran before the fields of its tick`);
  }

  private checkOrder(call: Call): void {
    const { newest } = this;
    const overtaker = this.newestByEntity.get(call.entity);
    if (overtaker && overtaker.stamp > call.stamp) this.subject.disagree(`${describe(call)} ran after a later one`);
    this.newestByEntity.set(call.entity, call);
    if (!newest || newest.stamp < call.stamp) this.newest = call;
    // The RPCs of an entity that is shown between two states wait for the second.
    else if (this.wasHeldAround(call.entity, call)) {
      this.subject.disagree(`${describe(call)} ran after ${describe(newest)}`);
    }
  }

  /** Whether an entity was in view from the state that was sent before a call to the one after it. */
  private wasHeldAround({ id }: Entity, { tick }: Call): boolean {
    const { view } = this.subject;
    return view.mustSeeThroughout(id, view.sentTickBefore(tick), view.sentTickFrom(tick));
  }
}

function describe({ entity, name, stamp, tick }: Call): string {
  return `${show(entity)}.${name}(${stamp}) of tick ${tick}`;
}
