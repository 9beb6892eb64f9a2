import { BitWriter } from "../../wire/bits/bit-writer.js";
import { SWITCHES, startMessage } from "../../wire/messages/message-type.js";
import { MAX_SWITCHES, writeSwitches } from "../../wire/messages/switches.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { Session } from "./session.js";

function isRewoundWhenOff({ type }: Kind): boolean {
  return Boolean(type.shared && type.rewind);
}

/** Tells the server which entities with `predict: "all"` this client plays back, so that it rewinds those too. */
export class SwitchSender {
  /** Those that are switched off, or that the server takes to be, and whether it does. */
  private readonly told: Map<ClientReplica, boolean> = new Map();
  private toldPredicts: boolean = true;

  constructor(private readonly session: Session) {}

  static isNeededFor(kinds: readonly Kind[]): boolean {
    return kinds.some(isRewoundWhenOff);
  }

  note(replica: ClientReplica): void {
    if (isRewoundWhenOff(replica.kind) && !this.told.has(replica)) this.told.set(replica, false);
  }

  /** The server forgets the switches with each link, since the last of them may have been lost. */
  startAfresh(): void {
    this.toldPredicts = true;
    for (const replica of this.told.keys()) this.told.set(replica, false);
  }

  sendIfDue(predicts: boolean): void {
    const { session, told } = this;
    if (session.status !== "connected") return;
    const entities: [number, boolean][] = [];
    for (const [replica, wasOff] of told) {
      if (entities.length === MAX_SWITCHES) break;
      // A predicted spawn has no id yet that the server knows.
      if (!replica.track && !replica.removed) continue;
      // One that comes into view again is a new object, which is predicted.
      const isOff = replica.switchedOff && !replica.removed;
      if (isOff !== wasOff) entities.push([replica.id, isOff]);
      if (isOff) told.set(replica, true);
      else told.delete(replica);
    }
    if (entities.length === 0 && predicts === this.toldPredicts) return;
    this.toldPredicts = predicts;
    const out = startMessage(new BitWriter(), SWITCHES);
    writeSwitches(out, { predicts, entities });
    session.send(out.toBytes(), false);
  }
}
