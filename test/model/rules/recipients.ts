/** Who gets an event, as docs/rpcs-and-requests.md and docs/tick-order.md state it. */
import type { Call, History } from "./history.js";
import { type Audience, RPCS } from "./schema.js";
import type { Visibility } from "./visibility.js";

/** "may" is for the cases that the manual leaves open. Any other text is the rule that forbids it. */
export type Verdict = "must" | "may" | `${string} forbids it`;

/** A verdict of "must" holds only once the state that follows the call has been sent. */
export function judgeCall(call: Call, view: Visibility, history: History): Verdict {
  const { tick, entity, name, audience, sentTo } = call;
  if (!audience.has(view.playerId)) return "its `to` forbids it";
  if (sentTo && !sentTo.has(view.playerId)) return "sendTo forbids it";

  const { id } = entity;
  if (!view.maySee(id, tick)) return "visibility forbids it";
  const { group }: Audience = RPCS[name];
  const needs = group ? { group } : {};
  if (!view.maySee(id, tick, needs)) return "its group forbids it";
  if (!view.mustSee(id, tick, needs) || !hasJoined(view, tick)) return "may";

  const { born, died } = history.lives.get(id)!;
  if (view.mustSeeThroughout(id, Math.max(born, view.sentTickBefore(tick)), tick)) return "must";
  // An entity that the client does not hold yet enters with the next state, and its RPCs wait for that.
  const next = view.sentTickFrom(tick);
  return died > next && view.mustSeeThroughout(id, tick, next, needs) ? "must" : "may";
}

/** Whether the player must hear of an entity, even if it dies before the next state. */
export function mustGetSpawn(id: number, view: Visibility, history: History): boolean {
  const { born } = history.lives.get(id)!;
  return hasJoined(view, born) && view.mustSee(id, born);
}

/** The first baseline has no events from before it. */
function hasJoined(view: Visibility, tick: number): boolean {
  return view.sentTickBefore(tick) >= view.firstTick;
}
