/** What a guest sends as inputs and taps, and the checks of what the server and its own prediction make of them. */
import type { Live } from "netgen/codegen/v2";
import type { Guest } from "./guest.js";
import { ANY, Oracle, defaultOf, matches, twinOf } from "./oracle.js";
import { FIXED, type Holder } from "./schema.js";
import type { Thing } from "./server.js";
import { build, edit, membersOf, read } from "./values.js";

const nameOf = (holder: Holder, id: string) => twinOf(holder.members, { id })!.name;

interface Shot {
  readonly tick: number;
  readonly bolt: Live;
}

export interface Tap {
  /** What the server must make of it. */
  readonly input: Live;
  predicted?: Shot;
  served?: Shot;
  /** How often the client has run its RPC. */
  bangs: number;
  /** Whether a baseline may have come between it and its confirmation. */
  isNearBaseline: boolean;
}

export class Controls {
  readonly pad: Live;
  private readonly own: Holder;
  private readonly taken: Holder;
  /** What the server must make of each input that the client has held. */
  private readonly held: Live[];
  private readonly taps: Tap[] = [];
  private readonly turn = { sent: 0, taken: 0 };
  private firstStep = Infinity;
  /** Where the client has predicted its hero, by tick. */
  private readonly predicted = new Map<number, number>();

  constructor(
    private readonly guest: Guest,
    readonly hero: Thing,
  ) {
    const { host, player } = guest;
    this.own = guest.release.schema.input;
    this.taken = host.release.schema.input;
    this.pad = host.server.spawnController(host.exports[host.classOf("Pad").name], player, hero.live);
    // Until the client has the controller, it sends its defaults.
    const blank = this.expected(
      membersOf(this.own.members, (member) => member.initial),
      false,
    );
    this.held = [membersOf(this.taken.members, defaultOf), blank];
  }

  get pending(): Live {
    return this.guest.client.entity(this.pad.id)?.pendingInput;
  }

  /** Whether the client has been told of a tick in which the server moved the hero. */
  get isSeenWalking() {
    return this.guest.shownTick >= this.firstStep;
  }

  get isAtRest() {
    return (
      this.taps.every(({ served }) => served && served.tick <= this.guest.shownTick) &&
      this.pad.currentInput[nameOf(this.taken, "move")] === 0
    );
  }

  private get copy(): Live {
    return this.guest.client.entity(this.hero.live.id);
  }

  private get ownX(): number {
    return this.copy[nameOf(this.guest.classOf("Hero")!, "x")];
  }

  private get trueX(): number {
    return this.hero.live[nameOf(this.hero.type, "x")];
  }

  move(direction: number) {
    this.pending[nameOf(this.own, "move")] = direction;
    this.hold();
  }

  change() {
    const member = this.guest.random.pick(this.own.members);
    if (member.once || FIXED.includes(member.id)) return;
    edit(member.type, this.pending, member.name, this.guest);
    this.hold();
  }

  look() {
    const turn = this.guest.random.pick([-1.5, 0.5, 2]);
    this.pending[nameOf(this.own, "turn")] += turn;
    this.turn.sent += turn;
  }

  /** Each tap has its number, and perhaps values in the other `once` fields. */
  tap(isNearBaseline: boolean) {
    const { pending, own, guest } = this;
    pending[nameOf(own, "fire")] = this.taps.length + 1;
    for (const { id, name, type, once, initial } of own.members) {
      if (!once || FIXED.includes(id) || guest.random.chance(0.3)) continue;
      const holder = [build(type, initial, guest)];
      edit(type, holder, 0, guest);
      pending[name] = holder[0];
    }
    this.taps.push({ input: this.expected(read(own, pending, guest), true), bangs: 0, isNearBaseline });
    return this.taps.at(-1)!;
  }

  cutLink() {
    this.guest.link.cut();
    for (const tap of this.taps) tap.isNearBaseline ||= !tap.served || tap.served.tick > this.guest.shownTick;
  }

  /** The server runs a tick of the controller. */
  checkInput() {
    const { guest, held } = this;
    const input = read(this.taken, this.pad.currentInput, guest.host);
    this.turn.taken += input.turn;
    if (input.move !== 0) this.firstStep = Math.min(this.firstStep, guest.host.server.tick);
    if (input.fire > 0) guest.check("tap", this.taps[input.fire - 1]?.input, input);
    else guest.check("input", held.findLast((each) => matches(each, input)) ?? held.at(-1), input);
  }

  /** Either side has run the tap with this number. The client does so again in each replay. */
  hearShot(number: number, bolt: Live) {
    const tap = this.taps[number - 1]!;
    const shot = { tick: bolt.world.tick, bolt };
    if (!bolt.world.server) tap.predicted ??= shot;
    else if (tap.served) this.guest.fail(`The server runs tap ${number} twice.`);
    else tap.served = shot;
  }

  hearBang(number: number) {
    this.taps[number - 1]!.bangs++;
  }

  /** Call it after each tick in which the server is sure to know the direction, and will keep it. */
  checkPrediction() {
    const { client, host } = this.guest;
    this.predicted.set(client.tick, this.ownX);
    const x = this.predicted.get(host.server.tick);
    if (x !== undefined) this.guest.check("prediction", x, this.trueX);
  }

  /** When nothing is on its way any more. */
  checkAll() {
    const { guest, taps, turn } = this;
    guest.check("last input", this.held.at(-1), read(this.taken, this.pad.currentInput, guest.host));
    guest.check("sum", turn.sent, turn.taken);
    const late = taps.filter(({ predicted, served }) => predicted?.tick !== served!.tick);
    for (const tap of late) guest.check("RPC of a late tap", true, tap.bangs > 0);
    for (const { predicted, served, bangs, isNearBaseline } of taps.filter((tap) => !late.includes(tap))) {
      const { tick, bolt } = served!;
      guest.check("predicted RPC", 1, bangs, `of tick ${tick}`);
      // Spawns are matched by their count, which a late tap shifts.
      const isNear = (other: Tap) => (other.predicted?.tick ?? 0) < tick + 30 && other.served!.tick > tick - 30;
      if (!isNearBaseline && !late.some(isNear))
        guest.check("predicted spawn", bolt.id, predicted!.bolt.id, `of tick ${tick}`);
    }
    guest.check("place of the hero", this.trueX, this.ownX);
    guest.check("bolts that are left", [], guest.client.entities(guest.exports[guest.classOf("Bolt")!.name]));
  }

  /** Notes what the client holds now. */
  hold() {
    return this.held.push(this.expected(read(this.own, this.pending, this.guest), false));
  }

  private expected(input: Live, isCertain: boolean) {
    const { own, taken, guest } = this;
    // A `once` field at its default is no tap, whatever the server's default is.
    const isSet = ({ id, once, initial }: Holder["members"][number]) => !once || !matches(initial, input[id]);
    const oracle = new Oracle(guest.host.release.schema);
    const fitted = oracle.fields({ ...own, members: own.members.filter(isSet) }, taken, input, own.name);
    guest.note(oracle.losses, isCertain);
    return { ...fitted, turn: ANY };
  }
}
