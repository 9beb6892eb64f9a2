import { Entity, type Player, type Server } from "netgen";
import type { Schema } from "../../fixtures/games/generated/index.js";
import { OwnerRover, Thing } from "../../fixtures/games/schema/index.js";
import { Fog, type FogSettings } from "../rules/fog.js";
import type { Model } from "../rules/model.js";
import { type Audience, GROUP_DEFAULTS, type Group, RPCS, type RpcName } from "../rules/schema.js";
import type { Team } from "../rules/settings.js";
import { FIRST_STAMP, show } from "../rules/values.js";
import { type Interest, reaches } from "../rules/visibility.js";

/** Makes each call on the server, and tells the model the same. */
export class Director {
  /** The entities whose owner the script has set. */
  readonly givenAway = new Set<Entity>();
  /** Whether the script may call `setSight`. */
  hasFog = false;
  /** In twin games: two things that nobody ever sees, in the order of this twin. */
  private decoys: Thing[] = [];
  private twin = 0;
  private nextStamp = FIRST_STAMP;
  private readonly sleepers = new Set<Entity>();

  constructor(
    readonly server: Server<Schema>,
    private readonly model: Model,
    private readonly report: (text: string) => void,
  ) {}

  get things(): readonly Thing[] {
    return this.server.entities(Thing).filter((thing) => !this.decoys.includes(thing));
  }

  addDecoys(twin: number): void {
    this.twin = twin;
    this.decoys = [0, 1].map(() => this.server.spawn(OwnerRover));
    if (twin > 0) this.decoys.reverse();
  }

  /** Puts a decoy in the place of some things. Two results are equal in one twin only if they are in the other. */
  disguise(thing: Thing): Thing {
    return this.decoys[this.nextStamp % 5] ?? thing;
  }

  /** For a place that the script never compares: here one twin may repeat a decoy where the other does not. */
  shuffle(thing: Thing): Thing {
    return this.twin > 0 && this.decoys.includes(thing) ? this.decoys[0]! : thing;
  }

  get sleepingThings(): Thing[] {
    return this.things.filter((thing) => this.sleepers.has(thing));
  }

  stamp(): number {
    const { history } = this.model;
    history.stampTicks.set(this.nextStamp, history.openTick);
    return this.nextStamp++;
  }

  /** Wakes a sleeping entity for as long as `change` writes its fields. */
  write(entity: Entity, change: () => void): void {
    if (!this.sleepers.has(entity)) return change();
    entity.wake();
    change();
    entity.sleep();
  }

  writeSilently(thing: Thing): void {
    const { silentWrites } = this.model.history;
    thing.silent = thing.crates.at(0)!.stamp = this.stamp();
    silentWrites.set(thing.id, [...(silentWrites.get(thing.id) ?? []), thing.silent]);
  }

  /** The write stays, and every other thing returns to the present. */
  writeInRewind(player: Player, thing: Thing): void {
    const stamp = this.stamp();
    const expected = this.things.map((each) => (each === thing ? stamp : each.open));
    this.write(thing, () => this.server.withLagCompensation(player, () => (thing.open = stamp)));
    const wrong = this.things.find(({ open }, index) => open !== expected[index]);
    if (wrong) this.report(`${show(wrong)}.open is ${wrong.open} after a rewind`);
  }

  setAsleep(entity: Entity, isAsleep: boolean): void {
    if (isAsleep) {
      this.sleepers.add(entity);
      entity.sleep();
    } else if (this.sleepers.delete(entity)) entity.wake();
  }

  setTeam(player: Player, team: Team): void {
    this.model.settings.teams.set(player.id, team);
    player.team = team;
  }

  setEntityTeam(entity: Entity, team: Team): void {
    this.model.settings.entityTeams.set(entity, team);
    this.server.setTeam(entity, team);
  }

  setSight(type: Fog["type"], settings: FogSettings | null): void {
    const { fogs } = this.model.settings;
    if (!settings) return void (fogs.delete(type), this.server.setSight(type, null));
    const fog = Object.assign(fogs.get(type) ?? new Fog(type, settings), { settings });
    fogs.set(type, fog);
    const test = ({ id, team }: Player, entity: Entity) => {
      const question = fog.question(id, team, entity);
      if (this.model.views.has(id) && fog.open?.delete(question) === false)
        this.report(`The test of sight was asked needlessly for ${question}`);
      return fog.isClear(id, team, entity);
    };
    const lingerMs = Math.floor(settings.lingerTicks * this.server.deltaTime * 999);
    this.server.setSight(type, test, { lingerMs, perTeam: settings.perTeam });
  }

  /** It first gives away what the player owns. In twin games, nobody may see the decoys. */
  viewAs(player: Player, target: Player | "everything" | null): void {
    if (target === "everything" && this.decoys.length > 0) return;
    for (const entity of this.server.entities(Entity))
      if (target && entity.ownerId === player.id) this.server.setOwner(entity, null);
    this.viewOf(player).watched = target && target !== "everything" ? this.viewOf(target) : target;
    player.viewAs(target);
  }

  setVisible(player: Player, entity: Entity, isVisible: boolean | null): void {
    if (isVisible === false) this.model.settings.everHidden.add(entity);
    if (isVisible === null) this.viewOf(player).visible.delete(entity);
    else this.viewOf(player).visible.set(entity, isVisible);
    this.server.setVisible(player, entity, isVisible);
  }

  setAudiences(member: Entity | Player, names: readonly string[]): void {
    if (member instanceof Entity) this.model.settings.audiences.set(member, names);
    else this.viewOf(member).audiences = names;
    this.server.setAudiences(member, names);
  }

  setSyncGroup(player: Player, entity: Entity, group: Group, isOn: boolean): void {
    const { groups } = this.viewOf(player);
    groups.set(entity, { ...(groups.get(entity) ?? GROUP_DEFAULTS), [group]: isOn });
    this.server.setSyncGroup(player, entity, group, isOn);
  }

  setInterest(player: Player, interest: Interest | null): void {
    this.viewOf(player).interest = interest;
    player.setInterest(interest);
  }

  setBudget(player: Player, bytes: number | null): void {
    this.viewOf(player).hasBudget = bytes !== null;
    player.setBudget(bytes === null ? null : { bytes });
  }

  call(entity: Thing, name: RpcName, about: Thing | null, sentTo: readonly Player[] | null): void {
    const { history } = this.model;
    const { to = "all" }: Audience = RPCS[name];
    const stamp = this.stamp();
    const audience = this.server.players.filter((player) => reaches(to, this.viewOf(player).roleFor(entity)));
    const tick = history.openTick;
    history.calls.push({
      stamp,
      tick,
      entity,
      name,
      about,
      audience: idsOf(audience),
      sentTo: sentTo && idsOf(sentTo),
    });
    if (sentTo) this.server.sendTo(sentTo, () => entity[name](stamp, about));
    else entity[name](stamp, about);
  }

  /** The model hears of no call, so any client that runs one disagrees. */
  callAsync(entity: Thing, player: Player): void {
    try {
      this.server.sendTo(player, (async () => entity.tellAll(await Promise.resolve(0), null)) as () => void);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
  }

  viewOf(player: Player) {
    return this.model.views.get(player.id)!;
  }
}

function idsOf(players: readonly Player[]): Set<number> {
  return new Set(players.map(({ id }) => id));
}
