/** The server's side of a game between two releases: its entities, and random things that happen to them. */
import type { Live } from "netgen/codegen/v2";
import { createTestGame } from "netgen/testing";
import type { Random } from "../../model/script/random.js";
import type { Release } from "./releases.js";
import { groupsOf, twinOf } from "./oracle.js";
import { FIXED, type Holder, PLACE } from "./schema.js";
import { type Reference, type Side, build, edit, read } from "./values.js";

/** Passing entities stand at -1, 0 or 1 times this, east of the lasting ones. */
export const SPACING = 120;

export interface Thing {
  readonly type: Holder;
  readonly live: Live;
  /** Its fields, as of its last write. */
  value: Live;
  owner: object | null;
}

/** An entity or a syncable in it, with the ids and the names that lead there. */
export interface Receiver {
  readonly type: Holder;
  readonly live: Live;
  readonly ids: readonly string[];
  readonly path: string;
}

export function receiversIn(type: Holder, live: Live, ids: string[] = [], path = type.name): Receiver[] {
  const inner = type.members.flatMap(({ id, name, type }) =>
    type.kind === "object" && type.form === "syncable"
      ? receiversIn(type, live[name], [...ids, id], `${path}.${name}`)
      : [],
  );
  return [{ type, live, ids, path }, ...inner];
}

export class Host implements Side {
  readonly game;
  readonly server: Live;
  readonly exports;
  readonly world;
  readonly targets: Reference[] = [];
  readonly things = new Set<Thing>();
  /** These stay, and everybody sees them. */
  readonly lasting: Thing[] = [];
  readonly groups: string[];
  /** The groups that are on until they are switched. */
  readonly startGroups: string[];
  readonly sendEvery: number;
  readonly mark: Thing;
  private marchedTicks = 0;

  constructor(
    readonly release: Release,
    readonly random: Random,
  ) {
    this.exports = release.exports;
    this.groups = groupsOf(release.schema);
    this.startGroups = this.groups.filter(() => random.chance(0.6));
    const seed = random.below(2 ** 30);
    this.sendEvery = random.between(1, 3);
    this.game = createTestGame(release.exports.protocol, {
      ...{ seed, sendEvery: this.sendEvery, release: release.release, oldestRelease: 1 },
      groups: Object.fromEntries(this.startGroups.map((group) => [group, true])),
      // On a stream that loses a fifth of its packets, a shot can be older than the default allows.
      lagCompensation: { maxAgeMs: 3000 },
    });
    this.game.waitsForIo = false;
    this.world = this.server = this.game.server;
    for (const type of this.classes) this.keep(this.spawn(type));
    this.mark = this.keep(this.spawn(this.classOf("Mark")));
  }

  /** Those that the game's own code has nothing to do with. */
  get classes() {
    return this.release.schema.classes.filter(({ id }) => !FIXED.includes(id));
  }

  classOf(id: string) {
    return this.release.schema.classes.find((each) => each.id === id)!;
  }

  spawn(type: Holder) {
    const live = this.server.spawn(this.exports[type.name]);
    const thing: Thing = { type, live, value: read(type, live, this), owner: null };
    this.things.add(thing);
    return thing;
  }

  keep(thing: Thing) {
    this.lasting.push(thing);
    this.targets.push({ entity: thing.live.id, class: thing.type.id });
    return thing;
  }

  write(thing: Thing) {
    const member = this.random.pick(thing.type.members);
    if (PLACE.includes(member.id) && !this.lasting.includes(thing)) return this.place(thing);
    if (FIXED.includes(member.id)) return;
    edit(member.type, thing.live, member.name, this);
    thing.value = { ...thing.value, [member.id]: read(member.type, thing.live[member.name], this) };
  }

  place(thing: Thing) {
    this.set(thing, "east", this.random.between(-1, 1) * SPACING);
    this.set(thing, "north", this.random.between(-5, 5));
  }

  /** Moves and turns the mark, by one tick. */
  march() {
    const ticks = ++this.marchedTicks;
    const [sin, cos] = [Math.sin(ticks / 50), Math.cos(ticks / 50)];
    this.set(this.mark, "x", ticks * 0.73);
    this.set(this.mark, "heading", 5 + ticks / 20);
    this.set(this.mark, "tilt", [0.6 * sin, 0, -0.8 * sin, cos]);
  }

  private set(thing: Thing, id: string, value: Live) {
    const { type, name } = twinOf(thing.type.members, { id })!;
    thing.live[name] = build(type, value, this);
    thing.value = { ...thing.value, [id]: value };
  }

  destroy(thing: Thing) {
    thing.live.destroy();
    this.things.delete(thing);
  }
}
