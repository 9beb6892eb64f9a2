/** Plays each release's clients on the other's server. It throws at the first thing that disagrees with the oracle. */
import type { Live } from "netgen/codegen/v2";
import type { Counts } from "../../model/counts.js";
import { Random } from "../../model/script/random.js";
import { Aims } from "./aims.js";
import { Controls } from "./controls.js";
import { Guest } from "./guest.js";
import type { Release, ReleasePair } from "./releases.js";
import { Requests } from "./requests.js";
import { FIXED } from "./schema.js";
import { Host, type Thing, receiversIn } from "./server.js";
import { build, make, membersOf } from "./values.js";
import { Trial } from "./verdicts.js";

const PATIENCE_TICKS = 900;

interface Seat {
  readonly guest: Guest;
  readonly controls: Controls;
  readonly requests: Requests;
  readonly aims: Aims;
}

class CrossGame {
  private readonly host: Host;
  private readonly seats: Seat[];
  /** What a check has thrown inside game code, where netgen would catch it. */
  private readonly faults: unknown[] = [];

  constructor(
    served: Release,
    other: Release,
    private readonly random: Random,
    counts: Counts,
  ) {
    const host = (this.host = new Host(served, random));
    host.server.on("warning", (text: string) => this.faults.push(new Error(`The server warns: ${text}`)));
    const guests = (["stream", "datagram"] as const).map((kind) => new Guest(host, other, kind, counts));
    this.seats = guests.map((guest) => {
      const hero = Object.assign(host.keep(host.spawn(host.classOf("Hero"))), { owner: guest });
      return { guest, controls: new Controls(guest, hero), requests: new Requests(guest), aims: new Aims(guest) };
    });
    for (const thing of host.things) this.changed(thing);
    this.listen(served, (holder, id, args) => {
      const { controls, aims } = this.seats.find(({ controls }) => controls.pad === holder) ?? {};
      if (aims && id === "aim") return aims.hearServer(args[0]);
      if (controls) return id === "input" ? controls.checkInput() : controls.hearShot(args[0], args[1]);
      return this.seats.find(({ guest }) => guest.player === host.server.sender)!.requests.handle(id, args);
    });
    this.listen(other, (holder, id, args) => {
      const { guest, controls, aims } = this.seats.find(
        ({ guest }) => guest.client === (holder.world ?? holder.entity.world),
      )!;
      if (id === "bolt") controls.hearShot(args[0], args[1]);
      else if (id === "aim") aims.hearClient(args[0]);
      else if (id !== "bang") guest.hear(id, args);
      else if (holder.id === controls.hero.live.id) controls.hearBang(args[0]);
    });
  }

  async play() {
    const { seats, host } = this;
    await this.stepUntil("Control", ({ controls }) => controls.pending && controls.hold());
    for (const { controls } of seats) controls.move(1);
    await this.stepUntil("A first step", ({ controls }) => controls.isSeenWalking);
    await this.act(30, "steady");
    for (const { controls } of seats) controls.cutLink();
    await this.act(8, "near a baseline");
    await this.stepUntil("The reconnection", ({ guest }) => guest.client.status === "connected");
    await this.act(15, "near a baseline");
    await this.rest();
    await this.stepUntil("A quiet spell", ({ guest }) => guest.client.stats.isQuiet);
    await this.step(10);
    for (const { controls } of seats) controls.move(-1);
    await this.act(15, "waking");
    await this.rest();
    host.game.settle();
    for (const { guest, controls, requests, aims } of seats)
      for (const part of [controls, requests, aims, guest]) part.checkAll();
  }

  private listen({ exports }: Release, hear: (holder: Live, id: string, args: Live[]) => unknown) {
    exports.spy.hear = (holder: Live, id: string, args: Live[]) => {
      try {
        return hear(holder, id, args);
      } catch (error) {
        return void this.faults.push(error);
      }
    };
  }

  private async step(ticks = 1) {
    for (let left = ticks; left > 0; left--) {
      this.host.game.step();
      if (this.faults.length > 0) throw this.faults[0];
      for (const { guest } of this.seats) guest.afterTick();
      // Lets handlers reply.
      await Promise.resolve();
    }
  }

  private async stepUntil(what: string, isDone: (seat: Seat) => unknown) {
    const waiting = new Set(this.seats);
    for (let left = PATIENCE_TICKS; waiting.size > 0; left--) {
      if (left === 0) [...waiting][0]!.guest.fail(`${what} has not come.`);
      await this.step();
      for (const seat of waiting) if (isDone(seat)) waiting.delete(seat);
    }
  }

  private async rest() {
    for (const { controls } of this.seats) controls.move(0);
    await this.stepUntil("A rest", ({ requests, controls }) => requests.areSettled && controls.isAtRest);
    const { server, exports } = this.host;
    for (const bolt of [...server.entities(exports[this.host.classOf("Bolt").name])]) bolt.destroy();
  }

  private async act(ticks: number, phase: "steady" | "near a baseline" | "waking") {
    const { random, host } = this;
    for (let left = ticks; left > 0; left--) {
      host.march();
      if (random.chance(0.4)) this.rearrange();
      for (let writes = random.pick([0, 1, 2, 5]); writes > 0; writes--) {
        const thing = random.pick([...host.things]);
        host.write(thing);
        this.changed(thing);
      }
      if (random.chance(0.6)) this.call(phase === "waking");
      for (const { guest, controls, requests, aims } of this.seats) {
        if (random.chance(0.08)) guest.roam();
        if (random.chance(0.3)) controls.change();
        if (random.chance(0.1)) controls.look();
        if (random.chance(0.08)) aims.take(controls.tap(phase === "near a baseline"));
        if (random.chance(0.25)) requests.makeOne();
      }
      await this.step();
      if (phase === "steady") for (const { controls } of this.seats) controls.checkPrediction();
    }
  }

  private changed(thing: Thing) {
    for (const { guest } of this.seats) guest.expect(thing);
  }

  /** Changes which entities there are, or who sees what of one. */
  private rearrange() {
    const { random, host } = this;
    const { guest } = random.pick(this.seats);
    let thing = random.pick([...host.things]);
    const isPassing = !host.lasting.includes(thing);
    const choice = random.below(5);
    if (choice === 0 && host.classes.length > 0 && host.things.size < 10)
      host.place((thing = host.spawn(random.pick(host.classes))));
    else if (choice === 1 && isPassing) host.destroy(thing);
    else if (choice === 2 && isPassing && !thing.owner) {
      const wasHidden = guest.hidden.delete(thing);
      if (!wasHidden) guest.hidden.add(thing);
      host.server.setVisible(guest.player, thing.live, wasHidden ? null : false);
    } else if (choice === 3 && !FIXED.includes(thing.type.id) && !guest.hidden.has(thing)) {
      thing.owner = thing.owner === guest ? null : guest;
      host.server.setOwner(thing.live, thing.owner && guest.player);
    } else if (host.groups.length > 0) {
      const [group, isOn] = [random.pick(host.groups), random.chance(0.5)];
      guest.switches.set(`${thing.live.id} ${group}`, isOn);
      host.server.setSyncGroup(guest.player, thing.live, group, isOn);
    }
    this.changed(thing);
  }

  /** A baseline takes the place of the RPCs of syncables that were on their way. */
  private call(mayBeSyncable: boolean) {
    const { random, host } = this;
    const thing = random.pick(host.lasting);
    const receiver = random.pick(receiversIn(thing.type, thing.live).slice(0, mayBeSyncable ? undefined : 1));
    const rpc = random.pick(receiver.type.rpcs);
    if (!rpc || rpc.id === "bang") return;
    const args = membersOf(rpc.parameters, ({ type }) => make(type, host));
    receiver.live[rpc.name](...rpc.parameters.map(({ id, type }) => build(type, args[id], host)));
    for (const { guest } of this.seats) guest.expectCall(thing, receiver, rpc, args);
  }
}

export async function playAcross({ seed, releases, changes }: ReleasePair, counts: Counts) {
  const random = new Random(seed);
  for (const [kind] of changes) counts.add(`changed: ${kind}`);
  for (const [served, other] of [releases, releases.toReversed()]) {
    await new CrossGame(served!, other!, random, counts).play();
    // The diff takes the server for the newer side, which decides what a name means that has been used again.
    if (served === releases[0] && changes.some(([kind]) => kind.startsWith("give an old name"))) continue;
    await new Trial(served!, other!, random, counts).run();
  }
}
