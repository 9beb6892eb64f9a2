import type { Entity, GameError, RequestError } from "netgen";
import type { Driver, Thing } from "../../fixtures/games/schema/index.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

interface Request {
  readonly stamp: number;
  readonly targetId: number;
  readonly aboutId: number | null;
  readonly sentAt: number;
  /** The tick that the client showed at the call. */
  readonly shownAt: number;
  ranAt: number | null;
  wasRefused: boolean;
  readonly isVoid: boolean;
  readonly isForSpectators: boolean;
  lostItsLink: boolean;
}

/**
 * Each request runs once and in order, on what its sender may see, whatever becomes of the link. Its promise tells the
 * truth, and the client hears of each one that the player's leaving has cut off.
 */
export class RequestCheck implements Check {
  private readonly requests: Request[] = [];
  /** Those whose promise has not settled, or that have none and have not run. */
  private readonly open = new Set<Request>();
  private newestStamp = -1;
  private toldCount = 0;

  constructor(
    private readonly subject: Subject,
    disagreeAtClose: (text: string) => void,
  ) {
    subject.client.on("status", (status) => {
      for (const request of this.open) request.lostItsLink = true;
      const cutOff = [...this.open].filter(({ isVoid }) => isVoid).length;
      if (status === "closed" && this.toldCount < cutOff) disagreeAtClose(`it was not told of ${cutOff} lost requests`);
    });
  }

  /** Whether an error is the report of a request that has no promise. */
  explains({ cause }: GameError): boolean {
    const isReport = this.subject.client.status === "closed" && (cause as RequestError)?.code === "disconnected";
    if (isReport) this.toldCount++;
    return isReport;
  }

  /** Sends a request that has no reply. */
  order(driver: Driver, about: Thing | null): void {
    driver.order(this.add(driver, about).stamp, about);
  }

  /** Some of these are for spectators only, whoever sends them. */
  ask(thing: Thing, about: Thing | null): void {
    const request = this.add(thing, about, this.requests.length % (about ? 7 : 2) === 1);
    thing[request.isForSpectators ? "cheer" : "ask"](request.stamp, about).then(
      (reply) => this.replied(request, reply),
      (error) => this.failed(request, error),
    );
  }

  /** The server's handler calls this. */
  ran(target: Entity, stamp: number, about: Entity | null): void {
    const { history, counts, disagree } = this.subject;
    const request = this.requests[stamp];
    if (request?.targetId !== target.id) return disagree(`request ${stamp} ran on ${show(target)}, and was not sent`);
    if (stamp <= this.newestStamp) disagree(`request ${stamp} ran after request ${this.newestStamp}`);
    const isSpectator = this.subject.view.watched !== null;
    if (isSpectator !== request.isForSpectators)
      disagree(`request ${stamp} of a ${isSpectator ? "spectator" : "player"} ran`);
    else if (isSpectator) counts.add("checked: a request for spectators that ran");
    if (request.wasRefused) disagree(`request ${stamp} was refused, and ran`);
    if (about && about.id !== request.aboutId) disagree(`request ${stamp} got ${show(about)}`);
    for (const entity of about ? [target, about] : [target]) {
      if (!this.mayUseNow(entity)) disagree(`request ${stamp} reached ${show(entity)}, which is hidden`);
    }
    this.newestStamp = stamp;
    request.ranAt = history.openTick;
    if (request.isVoid) this.open.delete(request);
    if (request.lostItsLink) counts.add("checked: a request that outlived its link");
    counts.add("checked: a request that ran");
  }

  unfinished(): string | null {
    const request = [...this.open][0];
    return request ? `request ${request.stamp} has not ${request.ranAt ? "been answered" : "run"}` : null;
  }

  private add(target: Entity, about: Entity | null, isForSpectators = false): Request {
    const request = {
      stamp: this.requests.length,
      targetId: target.id,
      aboutId: about?.id ?? null,
      sentAt: this.subject.history.openTick - 1,
      shownAt: this.subject.shownTick,
      ranAt: null,
      wasRefused: false,
      isVoid: !("ask" in target),
      isForSpectators,
      lostItsLink: this.subject.client.status !== "connected",
    };
    this.requests.push(request);
    this.open.add(request);
    return request;
  }

  /** The server may judge by the last state that it sent, or by the changes since. */
  private mayUseNow({ id }: Entity): boolean {
    const { history, view } = this.subject;
    const now = history.openTick;
    for (let tick = view.sentTickBefore(now); tick < now; tick++) if (view.maySee(id, tick)) return true;
    return false;
  }

  /** A new parent hides an entity from requests at once, even if that parent comes into view at the end of the tick. */
  private hasJoinedHidden(id: number, since: number): boolean {
    const { history, view } = this.subject;
    for (let tick = since + 1; tick < history.openTick; tick++) {
      const [before, parent] = [tick - 1, tick].map((each) => history.at(each).get(id)?.parent);
      if (parent && parent !== before && !view.mustSee(parent.id, tick - 1)) return true;
    }
    return false;
  }

  private replied(request: Request, reply: number): void {
    const { counts, disagree } = this.subject;
    const { stamp, ranAt } = request;
    this.open.delete(request);
    counts.add("seen: a reply");
    if (reply !== stamp || ranAt === null) disagree(`request ${stamp} got the reply ${reply}, and ran at ${ranAt}`);
    else if (this.subject.shownTick < ranAt) disagree(`request ${stamp} was answered before its effects, at ${ranAt}`);
  }

  private failed(request: Request, { code }: RequestError): void {
    const { history, view, counts, eventsLostAt, disagree } = this.subject;
    const { stamp, targetId, sentAt, ranAt } = request;
    this.open.delete(request);
    counts.add(`seen: a request failed as ${code}`);
    request.wasRefused = code === "refused";
    const wasInView =
      view.mustSeeThroughout(targetId, view.sentTickBefore(sentAt), history.openTick - 1) &&
      !this.hasJoinedHidden(targetId, sentAt);
    const hasWatched = view.watched !== null || [...view.spectatorTicks].some((tick) => tick >= sentAt);
    const ticksWatched = [...view.spectatorTicks].filter((tick) => tick >= sentAt && tick < history.openTick).length;
    const hasPlayed = view.watched === null || ticksWatched < history.openTick - sentAt;
    const hadWrongRole = request.isForSpectators ? hasPlayed : hasWatched;
    if (code === "refused" && hadWrongRole && wasInView)
      counts.add(
        request.isForSpectators ? "checked: a player's request for spectators" : "checked: a spectator's request",
      );
    const isTrue =
      (code === "refused" && ranAt === null && (!wasInView || hadWrongRole)) ||
      (code === "disconnected" && this.subject.client.status === "closed") ||
      (code === "lost" && eventsLostAt > 0 && eventsLostAt >= request.shownAt) ||
      (code === "timeout" && (history.openTick - sentAt) * this.subject.client.deltaTime >= 10);
    if (!isTrue) disagree(`request ${stamp} of tick ${sentAt} failed as ${code} with no cause, and ran at ${ranAt}`);
  }
}
