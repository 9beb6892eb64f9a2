/** A client of the other release, and the checks of all that it gets from the server. */
import { inspect } from "node:util";
import type { Live } from "netgen/codegen/v2";
import { bridge } from "netgen/releases";
import { testPortOf } from "../../../runtime/client/tool-access.js";
import type { Counts } from "../../model/counts.js";
import type { Random } from "../../model/script/random.js";
import {
  ANY,
  type Loss,
  NO_PLACE,
  Oracle,
  type Standing,
  admits,
  defaultOf,
  explains,
  groupsOf,
  matches,
  twinOf,
} from "./oracle.js";
import type { Release } from "./releases.js";
import { type Call, type Holder, MOVING, type Type, isSync } from "./schema.js";
import { type Host, type Receiver, SPACING, type Thing } from "./server.js";
import { type Side, membersOf, read } from "./values.js";

/** What the client must have of one entity. */
interface Copy {
  readonly type: Holder;
  readonly value: Live;
  readonly losses: readonly Loss[];
  readonly isOwned: boolean;
  /** What it was before, if a budget may have kept this from the client. */
  earlier: Copy | undefined;
}

const print = (value: unknown) => inspect(value, { depth: null, breakLength: Infinity, compact: true });

/** The manual does not say whether a client has a collection that only its own schema hides. */
function withAnyCollections(type: Type, value: Live): Live {
  if (type.kind !== "object" || type.form !== "syncable")
    return isSync(type) && type.kind !== "timer"
      ? (actual: Live) => actual.length === 0 || matches(value, actual)
      : value;
  return membersOf(type.members, (member) => withAnyCollections(member.type, value[member.id]));
}

/** A budget holds back fields, but no edits of the server's collections. */
function withEdits(sent: Type | undefined, own: Type, earlier: Live, newest: Live): Live {
  if (sent?.kind !== "object" || own.kind !== "object" || typeof earlier !== "object")
    return sent && isSync(sent) && sent.kind !== "timer" ? newest : earlier;
  if (sent.form !== "entity" && sent.form !== "syncable") return earlier;
  return membersOf(own.members, ({ id, type }) =>
    withEdits(twinOf(sent.members, { id })?.type, type, earlier[id], newest[id]),
  );
}

export class Guest implements Side {
  readonly client: Live;
  readonly player: Live;
  readonly link;
  readonly exports;
  readonly world;
  readonly random: Random;
  readonly hidden = new Set<Thing>();
  /** By entity and group. */
  readonly switches = new Map<string, boolean>();
  /** What the client may list, and what it must. */
  private readonly possible = new Map<string, Loss>();
  private readonly certain = new Map<string, Loss>();
  private copies = new Map<number, Copy>();
  private readonly history = new Map<number, ReadonlyMap<number, Copy>>();
  /** How it stood to each lasting entity in the server's last state. */
  private readonly standings = new Map<Thing, Standing>();
  /** The centre of its interest, if it has one. */
  private east: number | undefined;
  readonly hasBudget: boolean;
  /** Also of an entity that is out of view, which may be back before the next state. */
  private readonly newest = new Map<number, Copy>();
  /** The oldest copy of each entity that the client may still have. */
  private readonly oldest = new Map<number, Copy>();
  shownTick = -1;
  private readonly calls = { expected: [] as Live[], heard: [] as Live[] };

  constructor(
    readonly host: Host,
    readonly release: Release,
    readonly kind: "stream" | "datagram",
    readonly counts: Counts,
  ) {
    const random = (this.random = host.random);
    this.exports = release.exports;
    const conditions = {
      kind,
      latencyMs: random.between(40, 70),
      jitterMs: 20,
      loss: random.pick([0.05, 0.1, 0.2]),
      duplicates: 0.05,
    };
    const joined = host.game.connect({
      ...conditions,
      protocol: release.exports.protocol,
      release: release.release,
      bridge,
    });
    ({ client: this.client, player: this.player, link: this.link } = joined);
    this.world = this.client;
    this.client.on("warning", (text: string) => this.fail(`It warns: ${text}`));
    this.hasBudget = random.chance(0.4);
    if (this.hasBudget) this.player.setBudget({ bytes: random.pick([8, 20, 40]) });
    this.expectLacking();
    this.checkDropped(false);
  }

  /** Those whose classes the client knows. */
  get targets() {
    return this.host.targets.filter((target) => this.classOf(target.class));
  }

  classOf(id: string) {
    return twinOf(this.release.schema.classes, { id });
  }

  fail(what: string): never {
    const { release, kind, host } = this;
    throw new Error(`The client of release ${release.release} on a ${kind} link, at tick ${host.server.tick}: ${what}`);
  }

  check(what: string, expected: Live, actual: Live, place = "") {
    this.counts.add(`checked: ${what}`);
    if (!matches(expected, actual)) this.fail(`Wrong ${what} ${place}: ${print(actual)}, and not ${print(expected)}`);
  }

  note(losses: readonly Loss[], isCertain: boolean) {
    for (const loss of losses) {
      this.possible.set(loss.path + loss.isWhole, loss);
      if (isCertain && loss.isSure) this.certain.set(loss.path + loss.isWhole, loss);
    }
  }

  /** Moves or lifts its interest, which always holds the lasting entities, and one of the two places beside them. */
  roam() {
    const east = (this.east = this.random.pick([-SPACING / 2, SPACING / 2, SPACING / 2, undefined]));
    this.player.setInterest(east ? { around: { x: east, y: 0 }, radius: SPACING * 0.75, margin: 10 } : null);
    for (const thing of this.host.things) this.expect(thing);
  }

  private isTooFar({ type, value, owner }: Thing) {
    if (this.east === undefined || !type.options?.hasPosition || owner === this) return false;
    return Math.abs(value.east - this.east) > SPACING;
  }

  /** Call it after each change to the entity, or to who sees it. */
  expect(thing: Thing) {
    const type = this.classOf(thing.type.id);
    if (!type) return;
    this.copies = new Map(this.copies);
    const { id } = thing.live;
    if (this.isTooFar(thing)) this.counts.add("met: an entity that is too far");
    if (!this.host.things.has(thing) || this.hidden.has(thing) || this.isTooFar(thing))
      return void this.copies.delete(id);
    const oracle = new Oracle(this.release.schema);
    const standing = this.standingTo(thing);
    const value = membersOf(type.members, (member) => {
      const source = twinOf(thing.type.members, member);
      if (MOVING.includes(member.id)) return ANY;
      if (!source || !admits(source, standing)) return defaultOf(member);
      const fitted = oracle.field(source, member, thing.value[member.id], `${thing.type.name}.${source.name}`);
      return admits(member, standing) ? fitted : withAnyCollections(member.type, fitted);
    });
    this.note(oracle.losses, false);
    const earlier = this.hasBudget ? this.newest.get(id) : undefined;
    const copy = { type, value, losses: oracle.losses, isOwned: standing.isOwner, earlier };
    this.copies.set(id, copy);
    this.newest.set(id, copy);
  }

  /** The server has called an RPC. */
  expectCall(thing: Thing, receiver: Receiver, rpc: Call, args: Live) {
    let type: Type | undefined = this.classOf(thing.type.id);
    for (const id of receiver.ids) type = type?.kind === "object" ? twinOf(type.members, { id })?.type : undefined;
    const twin = type?.kind === "object" && twinOf(type.rpcs, rpc);
    const audience = twinOf(thing.type.members, { id: receiver.ids[0]! }) ?? rpc;
    if (!twin || !admits(audience, this.standingTo(thing))) return;
    // A syncable is shown with the next state, where `onSyncRequested` stands for all its calls until then.
    if (receiver.ids.length > 0 && !admits(audience, this.standings.get(thing)!)) return;
    const oracle = new Oracle(this.release.schema);
    const path = `${receiver.path}.${rpc.name}`;
    const fitted = oracle.members(rpc.parameters, twin.parameters, args, path);
    if (fitted !== NO_PLACE) {
      this.note(oracle.losses, true);
      return void this.calls.expected.push({ rpc: twin, args: fitted });
    }
    this.counts.add("met: an RPC that is skipped");
    this.note([{ path, isWhole: true, isSure: true, isMisfit: true }], true);
  }

  hear(id: string, args: readonly unknown[]) {
    const { rpc, args: expected } = this.calls.expected[this.calls.heard.length] ?? {};
    if (rpc?.id !== id) this.fail(`It runs the RPC ${id}, and not ${rpc?.id}.`);
    this.calls.heard.push(id);
    this.check("arguments of an RPC", expected, argumentsOf(rpc, args, this), id);
  }

  /** Compares the client's entities with the server's at the tick that it shows. */
  afterTick() {
    const { server, sendEvery, lasting } = this.host;
    if (server.tick % sendEvery === 0) {
      for (const thing of lasting) this.standings.set(thing, this.standingTo(thing));
      // An entity never waits in a state that shows it to its owner.
      for (const copy of this.copies.values()) if (copy.isOwned) copy.earlier = undefined;
    }
    this.history.set(server.tick, this.copies);
    const tick = testPortOf(this.client).queue.applied;
    const copies = this.history.get(tick);
    if (tick === this.shownTick || !copies) return;
    this.shownTick = tick;
    this.compare(copies, this.hasBudget);
  }

  /** When nothing is on its way any more. */
  checkAll() {
    this.compare(this.copies, false);
    this.check("number of RPCs", this.calls.expected.length, this.calls.heard.length);
    this.check("status", ["connected", this.host.release.release], [this.client.status, this.client.serverRelease]);
    this.check("release", this.release.release, this.player.release);
    this.checkDropped(true);
  }

  private compare(copies: ReadonlyMap<number, Copy>, mayWait: boolean) {
    const classes = this.release.schema.classes.filter(({ id }) => id !== "Pad" && id !== "Bolt");
    const ids = classes.flatMap(({ name }) => this.client.entities(this.exports[name]).map(({ id }: Live) => id));
    this.check("entities", [...copies.keys()].sort(), ids.sort(), `of tick ${this.shownTick}`);
    for (const [id, copy] of copies) {
      const { type } = copy;
      const actual = read(type, this.client.entity(id), this);
      const fitting = mayWait ? this.copiesThatFit(id, copy, actual) : [];
      if (fitting.length > 0 && fitting[0] !== copy) this.counts.add("met: an entity that waits");
      const { losses } = fitting[0] ?? copy;
      const value = fitting[0] ? this.asHeldBack(fitting[0], copy) : copy.value;
      for (const member of type.members)
        this.check(
          "field",
          value[member.id],
          actual[member.id],
          `${type.name}#${id}.${member.name} of tick ${this.shownTick}`,
        );
      if (fitting.length < 2 && losses === copy.losses) this.note(losses, true);
    }
  }

  private asHeldBack({ type, value }: Copy, newest: Copy) {
    return withEdits(this.host.classOf(type.id), type, value, newest.value);
  }

  /** An entity that waits for the budget is whole, as it once was, and never goes back. The newest comes first. */
  private copiesThatFit(id: number, newest: Copy, actual: Live) {
    const fitting: Copy[] = [];
    for (let copy: Copy | undefined = newest; copy; copy = copy.earlier) {
      if (matches(this.asHeldBack(copy, newest), actual)) fitting.push(copy);
      if (copy === this.oldest.get(id)) break;
    }
    this.oldest.set(id, fitting.at(-1)!);
    return fitting;
  }

  private checkDropped(mustExplainAll: boolean) {
    const dropped: string[] = this.client.dropped;
    for (const loss of this.certain.values()) {
      this.counts.add("checked: paths that must be listed");
      if (!dropped.some((path) => explains(loss, path))) this.fail(`${loss.path} is not among ${print(dropped)}`);
    }
    for (const path of mustExplainAll ? dropped : []) {
      if (![...this.possible.values()].some((loss) => explains(loss, path)))
        this.fail(`It lists ${path} for no reason.`);
    }
  }

  /** A group that the server lacks is on. */
  private standingTo({ live, owner }: Thing): Standing {
    const { groups, startGroups } = this.host;
    const off = groups.filter((group) => !(this.switches.get(`${live.id} ${group}`) ?? startGroups.includes(group)));
    return { isOwner: owner === this, isOn: (group) => !off.includes(group) };
  }

  private expectLacking() {
    const [own, sent] = [this.release.schema, this.host.release.schema];
    const oracle = new Oracle(own);
    for (const type of sent.classes) {
      const twin = twinOf(own.classes, type);
      if (twin) oracle.lacking(type, twin, type.name);
      else oracle.lacks(type.name);
      for (const request of twin?.requests ?? [])
        if (!twinOf(type.requests, request)) oracle.lacks(`${twin!.name}.${request.name}`);
    }
    for (const group of this.host.groups) if (!groupsOf(own).includes(group)) oracle.lacks(`groups.${group}`);
    oracle.lacking(own.input, sent.input, own.input.name);
    this.note(oracle.losses, true);
  }
}

export function argumentsOf({ parameters }: Call, args: readonly unknown[], side: Side) {
  return membersOf(parameters, (parameter) => read(parameter.type, args[parameters.indexOf(parameter)], side));
}
