import { Gunner } from "../../fixtures/games/schema/index.js";
import { show } from "../rules/values.js";
import type { Subject } from "./check.js";

/** A predicted RPC of another player's entity runs only once the server has called it. */
export function checkRivalCalls(subject: Subject): void {
  const { client, history, counts, disagree } = subject;
  const heard = new Set<string>();
  client.onRpc(Gunner, "bang", (gunner, tick) => {
    if (gunner.isMine || gunner.ownerId === 0) return;
    counts.add("checked: a predicted RPC of another player's entity");
    const call = `${show(gunner)}.bang() of tick ${tick}`;
    const onServer = history.at(tick).get(gunner.id)?.entity as Gunner | undefined;
    const wasCalled = tick <= subject.shownTick && onServer?.bangTicks.includes(tick);
    if (!wasCalled || heard.has(call)) disagree(`${call} did not wait for the server`);
    heard.add(call);
  });
}
