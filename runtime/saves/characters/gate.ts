import type { AccountGate, Loan } from "../../server/sessions/handshake.js";
import type { Session } from "../../server/sessions/session.js";
import type { SavePort } from "../../server/tools.js";
import type { DisconnectReason } from "../../wire/messages/close.js";
import { type Machine, sleep } from "../machine.js";
import type { Committer, Roster } from "./roster.js";

const POLL_MS = 200;
/** How often a character that was lent is asked for, since an attempt ends if the store fails. */
const RECALL_MS = 1000;

const ELSEWHERE: DisconnectReason = {
  code: "refused",
  message: "Your character is still in another world. Try again in a moment.",
};
const UNAVAILABLE: DisconnectReason = {
  code: "refused",
  message: "Your character cannot be loaded right now. Try again in a moment.",
};

/** The logins of one account that wait for its character. */
interface Wait {
  /** Each with what says whether it still waits. */
  readonly answers: Map<(refusal: DisconnectReason | null) => void, () => boolean>;
  /** Each is called once, when the character is next found in another world. */
  readonly onElsewhere: (() => void)[];
  refusal: DisconnectReason;
}

/** Lets an account in only when this world holds its character, so that `take` has nothing to wait for. */
export class Gate implements AccountGate {
  private readonly waits: Map<string, Wait> = new Map();

  constructor(
    private readonly tools: SavePort,
    private readonly machine: Machine,
    private readonly roster: Roster,
    private readonly saver: Committer,
    private readonly waitMs: number,
  ) {}

  waitFor(
    account: string,
    onElsewhere: () => void,
    isPatient: () => boolean = () => false,
  ): Promise<DisconnectReason | null> | null {
    const { roster, saver, waits } = this;
    if (!saver.isOpen) return Promise.resolve(UNAVAILABLE);
    const visit = roster.byAccount.get(account);
    if (visit?.state === "here") return null;
    if (visit) roster.settle(visit);
    const known = waits.get(account);
    const wait: Wait = known ?? { answers: new Map(), onElsewhere: [], refusal: UNAVAILABLE };
    wait.onElsewhere.push(onElsewhere);
    const lastTick = this.tools.clock.tick + this.tools.settings.ticksIn(this.waitMs);
    const goesOn = (): boolean => this.tools.clock.tick < lastTick || isPatient();
    const answer = new Promise<DisconnectReason | null>((resolve) => wait.answers.set(resolve, goesOn));
    waits.set(account, wait);
    if (!known) void this.fetch(account, wait);
    return answer;
  }

  checkStore(): Promise<void> {
    return this.saver.saveSoon();
  }

  enter(account: string, session: Session): void {
    const visit = this.roster.byAccount.get(account);
    if (visit?.state === "here") this.roster.seat(visit, session);
  }

  lend(session: Session): Loan | null {
    const { roster } = this;
    const { clock, settings } = this.tools;
    const account = roster.lend(session);
    if (account === null) return null;
    let nextTick = 0;
    return {
      get isOpen(): boolean {
        return roster.hasLent(session);
      },
      recall: (): void => {
        if (clock.tick < nextTick) return;
        nextTick = clock.tick + settings.ticksIn(RECALL_MS);
        void this.waitFor(account, () => {});
      },
    };
  }

  /** A login is answered in time even if the store hangs. */
  expire(): void {
    for (const { answers, refusal } of this.waits.values()) {
      for (const [answer, goesOn] of answers) {
        if (goesOn() && this.saver.isOpen) continue;
        answers.delete(answer);
        answer(refusal);
      }
    }
  }

  private async fetch(account: string, wait: Wait): Promise<void> {
    let refusal: DisconnectReason | null = UNAVAILABLE;
    try {
      while (refusal && wait.answers.size > 0 && this.saver.isOpen) {
        if (await this.tryToHold(account, wait)) refusal = null;
        else await sleep(this.machine, POLL_MS);
      }
    } catch (error) {
      if (this.saver.isOpen) this.tools.reporter.report("characters()", null, error);
    }
    this.waits.delete(account);
    for (const answer of wait.answers.keys()) answer(refusal);
  }

  /** A player who comes straight back waits for their own departure. */
  private async tryToHold(account: string, wait: Wait): Promise<boolean> {
    const { roster } = this;
    await roster.byAccount.get(account)?.freed;
    if (roster.byAccount.has(account)) return false;
    const character = await roster.claims.tryClaim(account);
    if (character) roster.add(character);
    else {
      wait.refusal = ELSEWHERE;
      for (const tell of wait.onElsewhere.splice(0)) tell();
    }
    return character !== null;
  }
}
