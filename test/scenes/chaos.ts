import fc from "fast-check";
import type { Entity } from "netgen";
import { createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/chaos/generated/index.js";
import { Board, Dot, Marker, Thing } from "../fixtures/chaos/schema/index.js";

const small = fc.nat(999);
const weights = {
  spawn: 5,
  destroy: 2,
  move: 8,
  count: 4,
  label: 1,
  befriend: 2,
  hidden: 4,
  edit: 4,
  ping: 4,
  own: 2,
  group: 2,
  visible: 2,
  team: 1,
  parent: 2,
  sleep: 1,
  teleport: 1,
  interest: 1,
  budget: 1,
  cut: 1,
  step: 14,
};
export type Verb = keyof typeof weights;

export function scripts(without: Verb[] = []) {
  const verbs = Object.entries(weights).flatMap(([verb, weight]) =>
    without.includes(verb as Verb) ? [] : Array<Verb>(weight).fill(verb as Verb),
  );
  return fc.array(fc.tuple(fc.constantFrom(...verbs), small, small, small), { maxLength: 250, size: "max" });
}

export const networks = fc.record({
  seed: fc.nat(),
  sendEvery: fc.constantFrom(1, 2, 3),
  links: fc.array(
    fc.record({
      kind: fc.constantFrom("stream" as const, "datagram" as const, "datagram" as const),
      latencyMs: fc.constantFrom(0, 40, 120),
      jitterMs: fc.constantFrom(0, 60),
      loss: fc.constantFrom(0, 0.1, 0.3),
      duplicates: fc.constantFrom(0, 0.2),
      datagramBytes: fc.constantFrom(40, 1200),
    }),
    { minLength: 3, maxLength: 3 },
  ),
});

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;

/** A game of three players that acts out a script. */
export class Chaos {
  readonly game;
  readonly seats;
  readonly board;
  readonly pings: number[] = [];
  /** Chooses the value of a member that not everyone may see. */
  secretFor = (_thing: Thing, _member: string, value: number) => value;
  afterTick = () => {};
  private readonly centres = [0, 1, 2].map(() => ({ x: 50, y: 50 }));

  constructor({ seed, sendEvery, links }: ValueOf<typeof networks>) {
    const limits = { maxBaselinesPerMinute: 1000 };
    this.game = createTestGame(protocol, { seed, sendEvery, groups: { gear: true }, limits });
    this.board = this.game.server.spawn(Board);
    this.seats = links.map((link) => this.game.connect({ ...link, loss: 0 }));
    for (const [index, { link }] of this.seats.entries()) link.configure(links[index]!);
  }

  play(script: ValueOf<ReturnType<typeof scripts>>) {
    for (const [verb, a, b, c] of script) this.act(verb, a, b, c);
  }

  private pick<E extends Entity>(type: abstract new () => E, index: number) {
    const all = this.game.server.entities(type).filter((entity) => entity !== (this.board as Entity));
    const entity = all[index % all.length];
    entity?.wake();
    return entity;
  }

  private act(verb: Verb, a: number, b: number, c: number) {
    const { server } = this.game;
    const { player, link } = this.seats[b % 3]!;
    const thing = this.pick(Thing, a);
    const any = this.pick([Thing, Dot, Marker][c % 3] as typeof Dot, a);
    if (verb === "step") {
      this.game.step();
      return this.afterTick();
    }
    if (verb === "spawn") {
      const entity = server.spawn([Thing, Thing, Dot, Marker][a % 4] as typeof Dot, (each) => (each.count = b));
      if (!(entity instanceof Marker)) Object.assign(entity, { x: b / 10, y: c / 10 });
      if (c % 3 === 0) server.setOwner(entity, player);
    }
    if (verb === "ping") {
      this.board.ping(this.pings.push(this.pings.length) - 1);
      thing?.ping(a);
    }
    if (verb === "team") player.team = [null, "red", "blue"][c % 3]!;
    if (verb === "interest") {
      const around = c % 2 && thing ? thing : Object.assign(this.centres[b % 3]!, { x: a / 10 });
      player.setInterest(c % 5 === 0 ? null : { around, radius: 10 + (c % 50), margin: a % 2 ? 5 : 0 });
    }
    if (verb === "budget") player.setBudget(c % 4 === 0 ? null : { bytes: 1 + (c % 30) });
    if (verb === "cut") link.cut();
    if (verb === "move") {
      for (const each of [...server.entities(Thing), ...server.entities(Dot)]) {
        if ((each.id + a) % 3 === 0) continue;
        each.wake();
        each.x = (each.x + (b % 7) * each.id * 0.013) % 100;
        if (c % 4 === 0) each.y = (each.y + c / 37) % 100;
      }
    }
    if (any) this.actOnAny(verb, any, b, c);
    if (thing) this.actOnThing(verb, thing, b, c);
  }

  private actOnAny(verb: Verb, entity: Dot, b: number, c: number) {
    const { server } = this.game;
    const { player } = this.seats[b % 3]!;
    if (verb === "destroy") entity.destroy();
    if (verb === "count") entity.count = b % 3;
    if (verb === "own") server.setOwner(entity, b % 4 === 0 ? null : player);
    if (verb === "visible") server.setVisible(player, entity, c % 2 === 0);
    if (verb === "sleep") entity.sleep();
    if (verb === "teleport") entity.teleport();
    const parent = verb === "parent" ? this.pick([Thing, Marker][b % 2] as typeof Thing, b) : undefined;
    // Only an older entity, so that there is no cycle.
    if (parent) entity.parent = parent.id < entity.id ? parent : null;
  }

  private actOnThing(verb: Verb, thing: Thing, b: number, c: number) {
    const secret = (member: string) => this.secretFor(thing, member, c);
    if (verb === "label") thing.label = "é".repeat(b % 40);
    if (verb === "befriend") thing.friend = this.pick(Thing, b) ?? null;
    if (verb === "group")
      this.game.server.setSyncGroup(this.seats[b % 3]!.player, thing, c % 2 ? "gear" : "spy", c % 4 < 2);
    if (verb === "hidden") {
      const member = (["secret", "rumour", "plan", "gear", "diary", "whisper", "gossip", "hand"] as const)[b % 8]!;
      if (member === "diary") thing.diary = String(secret(member));
      else if (member === "whisper" || member === "gossip") thing[member](secret(member));
      else if (member === "hand") thing.hand.push(...Array<number>(secret(member) % 3).fill(secret(member)));
      else thing[member] = secret(member);
    }
    if (verb === "edit") {
      if (b % 3 === 0) thing.links.set(c % 4, this.pick(Thing, c) ?? null);
      else thing.items.splice(b % 5, c % 2, c % 256);
    }
  }
}
