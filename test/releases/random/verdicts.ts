/**
 * Compares what `netgen diff` says of inputs, requests and replies with what a bridged client does. The client tries
 * the ends of each type, so that a verdict with no cause shows as well as a loss with no verdict.
 */
import type { Live } from "netgen/codegen/v2";
import { bridge } from "netgen/releases";
import type { Finding } from "../../../generator/diff/findings.js";
import { parseRelease } from "../../../generator/diff/parse-release.js";
import { diffReleases } from "../../../generator/diff/report.js";
import type { Counts } from "../../model/counts.js";
import type { Random } from "../../model/script/random.js";
import { Oracle, explains, twinOf } from "./oracle.js";
import type { Release } from "./releases.js";
import { samplesOf } from "./samples.js";
import type { Call, Holder, Member } from "./schema.js";
import { Host, type Thing } from "./server.js";
import { type Side, build, membersOf } from "./values.js";

const LOSSES = ["refused", "dropped", "clamped"];

const isWithin = (path: string, place: string) =>
  path === place || (/^[.[]/.test(path.slice(place.length)) && path.startsWith(place));

export class Trial implements Side {
  readonly exports;
  readonly world: Live;
  readonly targets;
  private readonly findings: readonly Finding[];
  private readonly host: Host;
  private readonly pad: Live;
  /** The paths of the input's fields, the requests and the replies whose every verdict must have a cause. */
  private readonly places: string[] = [];
  /** What the server's handlers reply, in turn. */
  private replies: unknown[] = [];
  private runs = 0;

  constructor(
    served: Release,
    private readonly own: Release,
    readonly random: Random,
    private readonly counts: Counts,
  ) {
    const [earlier, present] = [own, served].map(({ schemaJson }) => parseRelease(Buffer.from(schemaJson)));
    this.findings = diffReleases(earlier!, present!, { only: ["clients"] }).clients!;
    const host = (this.host = new Host(served, random));
    const { client, player } = host.game.connect({ protocol: own.exports.protocol, release: own.release, bridge });
    host.keep(host.spawn(host.classOf("Hero")));
    this.pad = host.server.spawnController(host.exports[host.classOf("Pad").name], player);
    this.exports = own.exports;
    this.world = client;
    this.targets = host.targets.filter((target) => twinOf(own.schema.classes, { id: target.class }));
    client.on("error", (error: Live) => {
      if (error.cause?.code !== "refused") throw error;
    });
    own.exports.spy.hear = () => {};
    served.exports.spy.hear = (_: Live, id: string) => {
      if (id === "input") return undefined;
      this.runs++;
      return this.replies.pop();
    };
    host.game.settle();
  }

  async run() {
    this.tryInputs();
    for (const thing of this.host.lasting) {
      const type = twinOf(this.own.schema.classes, thing.type);
      for (const request of type?.requests ?? []) await this.tryRequest(thing, type!, request);
    }
    const listed: string[] = this.world.dropped;
    // A client lists the variant that has no place, and the diff the part of it that is the cause.
    for (const path of listed) this.agree("a listed path", path, this.saysWithin(path, ...LOSSES), true);
    for (const { path, verdict } of this.findings) {
      const place = this.places.find((each) => isWithin(path, each));
      if (verdict === "default" || !place) continue;
      const isListed = listed.some((each) => isWithin(path, each));
      // A client stops at the first part that has no place, so that may hide the others.
      const mayBeHidden = listed.some((each) => isWithin(each, place) && this.saysWithin(each, "dropped", "refused"));
      if (isListed || !mayBeHidden) this.agree(`the verdict ${verdict}`, path, true, isListed);
    }
  }

  private says(place: string, verdicts: readonly string[], matches = (path: string) => path === place) {
    return this.findings.some(({ path, verdict }) => verdicts.includes(verdict) && matches(path));
  }

  private saysWithin(place: string, ...verdicts: string[]) {
    return this.says(place, verdicts, (path) => isWithin(path, place));
  }

  private agree(what: string, path: string, isSaid: boolean, hasHappened: boolean) {
    this.counts.add(`checked in the diff: ${what}${hasHappened ? "" : ", which it must not have"}`);
    if (isSaid === hasHappened) return;
    throw new Error(
      `The client of release ${this.own.release} and the diff disagree on ${what} at ${path}: ` +
        `only the ${isSaid ? "diff" : "client"} has it.\n${JSON.stringify([this.world.dropped, this.findings])}`,
    );
  }

  /** The games show that a client does as the oracle says: here, whether a value is cut down or left out. */
  private compareKinds({ losses }: Oracle) {
    for (const loss of losses.filter(({ isSure }) => isSure)) {
      const verdict = loss.isWhole ? "dropped" : "clamped";
      const isSaid = this.says(loss.path, [verdict], (path) => explains(loss, path));
      this.agree(`a value that is ${verdict}`, loss.path, isSaid, true);
    }
  }

  private compareDefaults(sent: readonly Member[], taken: readonly Member[], place: string) {
    for (const member of taken) {
      const path = `${place}.${member.name}`;
      // A name that has gone to another member has two meanings here.
      if (sent.some(({ id, name }) => name === member.name && id !== member.id)) continue;
      this.agree("a default", path, this.says(path, ["default"]), !twinOf(sent, member));
    }
  }

  private tryInputs() {
    const [{ input }, { schema }] = [this.own.schema, this.host.release];
    const { pendingInput } = this.world.entity(this.pad.id);
    const oracle = new Oracle(schema);
    const columns = input.members.map(({ type }) => samplesOf(type, this.targets));
    for (let row = 0; columns.some((column) => row < column.length); row++) {
      const values = columns.map((column) => column[row % column.length]);
      for (const [index, { name, type }] of input.members.entries())
        pendingInput[name] = build(type, values[index], this);
      oracle.fields(
        input,
        schema.input,
        membersOf(input.members, (each) => values[input.members.indexOf(each)]),
        input.name,
      );
      this.host.game.step(2);
    }
    this.host.game.step(5);
    for (const member of input.members) {
      // A tap's default is never sent, though the diff judges it with the other values of its type.
      const atRest = new Oracle(schema);
      const twin = twinOf(schema.input.members, member);
      if (member.once && twin?.once) atRest.field(member, twin, member.initial, "");
      if (atRest.losses.length === 0) this.places.push(`${input.name}.${member.name}`);
    }
    this.compareKinds(oracle);
    this.compareDefaults(input.members, schema.input.members, input.name);
  }

  private async tryRequest({ type, live }: Thing, ownType: Holder, own: Call) {
    const { host } = this;
    const handler = twinOf(type.requests, own);
    const [path, replyPath] = [`${ownType.name}.${own.name}`, `${type.name}.${handler?.name}`];
    const sent = typeof handler?.reply === "object" ? handler.reply : undefined;
    const replies = sent ? samplesOf(sent, host.targets) : [undefined];
    const send = async (calls: Live[], answers: Live[]) => {
      this.runs = 0;
      this.replies = answers.map((reply) => sent && build(sent, reply, host));
      const entity = this.world.entity(live.id);
      const outcomes = calls.map((args) => {
        const reply = entity[own.name](...own.parameters.map(({ id, type }) => build(type, args[id], this)));
        return reply?.then(() => "replied").catch(({ code }: Live) => code);
      });
      if (!own.reply) host.game.settle();
      return host.game.until(Promise.all(outcomes));
    };

    const calls = samplesOf({ ...ownType, members: own.parameters }, this.targets);
    const outcomes = await send(
      calls,
      calls.map(() => replies[0]),
    );
    const isRefused = this.runs < calls.length;
    this.agree("a refused request", path, this.saysWithin(path, "refused"), isRefused);
    this.places.push(...(this.runs > 0 ? [path, replyPath] : [path]));
    if (handler) this.compareDefaults(own.parameters, handler.parameters, path);
    if (!sent || typeof own.reply !== "object" || this.runs === 0) return;

    const taken = calls[outcomes.findIndex((outcome) => outcome !== "refused")];
    const hasFailed = (
      await send(
        replies.map(() => taken),
        replies,
      )
    ).includes("failed");
    if (hasFailed) this.agree("a reply that fails", replyPath, this.saysWithin(replyPath, "dropped"), true);
    const oracle = new Oracle(this.own.schema);
    for (const reply of replies) oracle.fit(sent, own.reply, reply, replyPath);
    this.compareKinds(oracle);
  }
}
