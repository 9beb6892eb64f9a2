import type { Player } from "netgen";
import {
  ChosenRover,
  Driver,
  Gunner,
  OthersRover,
  OwnerRover,
  Rover,
  SharedDriver,
  SharedGunner,
  SharedRover,
  TeamRover,
  Thing,
} from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";
import type { Director } from "./director.js";
import { AUDIENCES, OPERATIONS, type Scene, TEAMS, WORLD_SIZE } from "./operations.js";
import { newItem, setBudget, setInterest, stampFields } from "./operations.js";
import type { Random } from "./random.js";

const CLASSES = [Thing, Rover, Rover, SharedRover, OwnerRover, TeamRover, OthersRover, ChosenRover];
const MAX_THINGS = 14;
const MAX_GUNNERS = 6;

/** Plays the server's side of a random game. */
export class ServerScript {
  /** Most operations go to one entity and one player, so that many of them meet between two states. */
  private focus: { thing: Thing; player: Player } | null = null;

  constructor(
    readonly director: Director,
    private readonly random: Random,
    private readonly counts: Counts,
  ) {}

  welcome(player: Player, watches: boolean): void {
    const { director, random } = this;
    const shares = player.id % 3 === 2;
    const hasPawn = !watches && director.server.entities(Gunner).length < MAX_GUNNERS;
    const pawn = hasPawn ? this.spawn(shares ? SharedGunner : Gunner) : null;
    if (watches) director.viewAs(player, director.server.players.at(-2) ?? "everything");
    else director.server.spawnController(shares ? SharedDriver : Driver, player, pawn);
    director.setTeam(player, random.pick(TEAMS));
    director.setAudiences(player, random.pick(AUDIENCES));
    const scene = this.scene(pawn ?? random.pick(director.things), player);
    setInterest(scene);
    setBudget(scene);
  }

  /** Makes a few operations. It runs between ticks, and before and after the updates of each. */
  act(): void {
    const { director, random } = this;
    const { players } = director.server;
    if (players.length === 0) return;
    for (let left = random.pick([0, 0, 1, 2, 3, 7]); left > 0; left--) {
      if (director.things.length < 3 || (director.things.length < MAX_THINGS && random.chance(0.06))) {
        this.focus = { thing: this.spawn(random.pick(CLASSES)), player: random.pick(players) };
      } else if (!this.focus || this.focus.thing.isDestroyed || random.chance(0.08)) {
        this.focus = { thing: random.pick(director.things), player: random.pick(players) };
      }
      const thing = random.chance(0.6) ? this.focus.thing : random.pick(director.things);
      const player =
        random.chance(0.6) && players.includes(this.focus.player) ? this.focus.player : random.pick(players);
      const isNew = thing === this.focus.thing && thing === director.things.at(-1);
      const name = isNew && random.chance(0.08) ? "destroy" : random.weighted(OPERATIONS);
      this.counts.add(`script: ${name}`);
      OPERATIONS[name][1](this.scene(thing, player));
    }
  }

  private scene(thing: Thing, player: Player): Scene {
    const { director, random } = this;
    return { director, random, thing, player, other: director.disguise(random.pick(director.things)) };
  }

  private spawn<T extends Thing>(type: new () => T): T {
    const { director, random } = this;
    this.counts.add("script: spawn");
    const spawned = director.server.spawn(type, (thing) => {
      Object.assign(thing, { x: random.below(WORLD_SIZE), y: random.below(WORLD_SIZE) });
      stampFields(director, thing, () => true);
      thing.items.push(newItem(director, null));
      thing.stock.set(0, newItem(director, null));
    });
    if (spawned instanceof ChosenRover) director.setAudiences(spawned, random.pick(AUDIENCES));
    return spawned;
  }
}
