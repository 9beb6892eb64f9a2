/** A game in which heroes and treasuries trade gold. The simulation and the real processes both run it. */
import type { Clock, Entity, Player } from "netgen";
import type { SaveStore } from "netgen/saves";
import { charactersOn } from "../../../runtime/saves/characters/characters.js";
import type { Machine } from "../../../runtime/saves/machine.js";
import { persistOn } from "../../../runtime/saves/persist.js";
import * as first from "../../fixtures/bank-1/generated/index.js";
import * as firstClasses from "../../fixtures/bank-1/schema/index.js";
import * as second from "../../fixtures/bank-2/generated/index.js";
import * as secondClasses from "../../fixtures/bank-2/schema/index.js";
import type { Random } from "../../model/script/random.js";
import { ARENA, FIRST_GOLD, type Holding, type Report } from "./ledger.js";

export const VERSIONS = {
  1: { ...first, ...firstClasses, Chest: null } as unknown as typeof second & typeof secondClasses,
  2: { ...second, ...secondClasses },
};
export const TICK_RATE = 10;

export interface BankOptions {
  readonly machine: Machine;
  readonly clock?: Clock;
  readonly store: SaveStore;
  readonly version: 1 | 2;
  /** Null for a world with no `persist`. */
  readonly world: string | null;
  readonly random: Random;
  /** Its trades count up from here. */
  readonly firstTrade: number;
  /** Each of its times is a multiple of this. */
  readonly beatMs: number;
  report(report: Report): void;
  onError(error: Error): void;
}

type Party = secondClasses.Hero | secondClasses.Treasury;

export async function openBank({
  machine,
  clock,
  store,
  version,
  world,
  random,
  beatMs,
  report,
  ...rest
}: BankOptions) {
  const { createServer, Hero, Pouch, Chest, Treasury, Pad } = VERSIONS[version];
  const server = createServer({
    ...(clock && { clock }),
    tickRate: TICK_RATE,
    seed: 1,
    admit: (name) => String(name),
    identify: (name) => name,
    limits: { graceMs: 2 * beatMs },
  });
  server.on("error", rest.onError);
  server.on("warning", () => {});
  const times = { intervalMs: 2 * beatMs, timeoutMs: 2 * beatMs, leaseMs: 3 * beatMs, retryMs: 3 * beatMs };
  const saves =
    world === null ? null : await persistOn(machine, server, { store, key: world, waitMs: 20 * beatMs, ...times });
  const heroes = await charactersOn(machine, server, { store, waitMs: 3 * beatMs, ...(saves ? {} : times) });
  const ownName = `${world} ${machine.newId()}`;
  const first = world === ARENA ? { name: ownName } : { name: world, gold: FIRST_GOLD };
  if (saves && !saves.isLoaded) server.spawn(Treasury, (each) => Object.assign(each, first));
  let nextTrade = rest.firstTrade;
  let deathCount = 0;
  let hasLostLease = false;
  void heroes.lost.then(() => (hasLostLease = true));

  const heroOf = (player: Player<string>) =>
    heroes.take(player, () => {
      const hero = server.spawn(Hero, (each) => (each.name = player.data));
      server.spawn(Pouch).parent = hero;
      return hero;
    });
  server.on("join", (player) => void server.spawnController(Pad, player, heroOf(player)));

  const parties = (): Party[] => [...server.entities(Hero), ...server.entities(Treasury)];

  function pocketsOf(party: Party) {
    const boxes: Entity[] = [party, ...[...party.children].filter((child) => !(child instanceof Hero))];
    return (boxes as unknown as Record<string, number>[]).flatMap((box) =>
      ["gold", "coins", "gems"].filter((name) => name in box).map((name) => ({ box, name })),
    );
  }

  function holdings(): Holding[] {
    return parties().map((party) => ({
      name: party.name,
      gold: pocketsOf(party).reduce((sum, { box, name }) => sum + box[name]!, 0),
      trades: [...party.trades],
    }));
  }

  function trade() {
    const [from, to] = [random.pick(parties()), random.pick(parties())];
    if (from === to) return;
    if (Chest && to.children.length < 3 && random.chance(0.1)) server.spawn(Chest).parent = to;
    const [source, target] = [random.pick(pocketsOf(from)), random.pick(pocketsOf(to))];
    pay(from, to, source, target, random.below(source.box[source.name]! / 2 + 1));
  }

  type Pocket = ReturnType<typeof pocketsOf>[number];

  function pay(from: Party, to: Party, source: Pocket, target: Pocket, gold: number) {
    report({ trade: ++nextTrade, from: from.name, to: to.name, gold });
    source.box[source.name]! -= gold;
    target.box[target.name]! += gold;
    for (const party of [from, to]) party.trades.push(nextTrade);
    if (from instanceof Treasury && to instanceof Hero) from.lastGuest = to;
  }

  /** Heroes die, come back, carry each other, and sit on chests, which version 1 has no class for. */
  function adventure() {
    const [hero, other] = [random.pick(server.entities(Hero)), random.pick(server.entities(Hero))];
    const dies = hero && random.chance(0.3);
    if (dies) deathCount++;
    if (dies) hero.destroy();
    else if (hero && Chest && random.chance(0.3)) hero.parent = server.spawn(Chest);
    else if (hero !== other && !other.parent) hero.parent = other;
    else if (hero) hero.parent = null;
    for (const player of server.players)
      if (player.isConnected && random.chance(0.5) && !heroes.isAway(player)) heroOf(player);
  }

  async function confirm(save: () => Promise<void>) {
    const confirmed = holdings();
    await save();
    report({ confirmed });
  }

  /** Null if nobody can take the prize, or if a part of it is kept for the other version. */
  function finish() {
    const [treasury] = server.entities(Treasury);
    const winner = random.pick(server.entities(Hero));
    if (!winner || (treasury && version === 1 && saves!.isLoaded)) return null;
    for (const source of treasury ? pocketsOf(treasury) : [])
      pay(treasury, winner, source, pocketsOf(winner)[0], source.box[source.name]!);
    report({ finishing: ownName, result: holdings() });
    return server.finish(ownName).then(() => report({ finished: ownName }));
  }

  return {
    server,
    finish,
    holdings,
    lost: heroes.lost,
    hasLostLease: () => hasLostLease,
    deathCount: () => deathCount,
    /** Closes by `close`, and reports what its last save must hold. */
    close: confirm,
    play() {
      if (random.chance(0.5)) trade();
      if (random.chance(0.02)) adventure();
      if (random.chance(0.02)) confirm(() => heroes.save()).catch(() => {});
    },
  };
}

export type Bank = Awaited<ReturnType<typeof openBank>>;
