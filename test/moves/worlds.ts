import type { Link, Player, ServerOptions } from "netgen";
import { followMoves } from "../../runtime/moves/follow-moves.js";
import { Moves } from "../../runtime/moves/moves.js";
import { charactersOn } from "../../runtime/saves/characters/characters.js";
import { persistOn } from "../../runtime/saves/persist.js";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { type Schema, createClient, createServer } from "../fixtures/bank-1/generated/index.js";
import { Hero, Pad } from "../fixtures/bank-1/schema/index.js";
import { memoryStorage } from "../memory-storage.js";
import { BEAT_MS, Site } from "../saves/simulation/computer.js";

type Options = ServerOptions<Schema, string> & { hasCharacters?: boolean; key?: string };

/** Worlds in processes of their own around one database, and pages that follow their players, on a virtual clock. */
export function createWorlds() {
  const site = new Site();
  const { clock } = site;
  const frames = new Set<() => void>();
  const byName = new Map<string, Awaited<ReturnType<typeof open>>>();

  async function pass(ms: number) {
    for (let left = ms; left > 0; left -= BEAT_MS) {
      await site.beat();
      if (clock.now() % 100 === 0) for (const frame of frames) frame();
    }
  }

  async function until<T>(promise: Promise<T>) {
    let isSettled = false;
    void promise.catch(() => {}).then(() => (isSettled = true));
    for (let left = 200_000; !isSettled && left > 0; left -= BEAT_MS) await pass(BEAT_MS);
    if (!isSettled) throw new Error("The promise has not settled.");
    return promise;
  }

  async function open(name: string, { hasCharacters = true, key, ...options }: Options = {}) {
    const process = site.spawn(name);
    const server = createServer<string>({ clock, tickRate: 10, admit: String, identify: String, ...options });
    const [events, problems]: string[][] = [[], []];
    server.on("error", ({ message }) => problems.push(message));
    server.on("warning", (message) => problems.push(message));
    server.on("leave", (_player, { code, subcode }) => events.push(`leave ${subcode ?? code}`));
    server.on("stay", (_player, { code, subcode }) => events.push(`stay ${subcode ?? code}`));
    if (key) await until(persistOn(process, server, { store: process.store, key }));
    const heroes = hasCharacters ? await until(charactersOn(process, server, { store: process.store })) : null;
    const create = (player: Player<string>) => server.spawn(Hero, (hero) => (hero.name = player.data));
    server.on("join", (player) => {
      events.push("join");
      server.spawnController(Pad, player, heroes?.take(player, () => create(player)) ?? create(player));
    });
    frames.add(() => process.isAwake && server.step());
    const moves = new Moves(server);
    const world = {
      ...{ server, process, events, problems, moves, heroes: heroes! },
      gold: () => server.entities(Hero).map(({ gold }) => gold),
      hero: () => server.entities(Hero)[0]!,
      send: (to: string) => moves.move(server.players[0]!, to),
    };
    byName.set(name, world);
    return world;
  }

  async function join(first: string, storage = memoryStorage(), data = "ada") {
    const client = createClient({ clock });
    const links: Record<string, SimulatedLink> = {};
    const seen: string[] = [];
    let isGone = false;
    const dial = (name: string): Link => {
      const world = byName.get(name);
      if (isGone || !world?.process.isAwake) throw new Error("Unreachable.");
      const link = (links[name] = new SimulatedLink(clock, seededRandom(1), (error) => seen.push(String(error))));
      link.configure({ latencyMs: 50 });
      return link.open((end) => world.moves.accept(end));
    };
    const connector = followMoves<string, Link>(
      {
        home(_signal, caller) {
          const [now, next = ""] = (caller.place || first).split(" ");
          if (caller.isResuming || !byName.get(next)?.server.players.length) return dial(now!);
          caller.forgetToken();
          caller.moveTo(next);
          return dial(next);
        },
        open: dial,
        mayArrive: (to, _link, caller) => caller.moveTo(`${(caller.place || first).split(" ")[0]} ${to}`),
        arrived: (to, _link, caller) => caller.moveTo(to),
      },
      "game",
    );
    const frame = () => client.update();
    client.on("error", ({ message }) => seen.push(message));
    frames.add(frame);
    await until(client.connect(connector, { data, storage }));
    client.on("status", (status, reason) => seen.push(`${status} ${reason?.subcode ?? reason?.code ?? ""}`.trim()));
    await pass(500);
    return {
      ...{ client, links, seen, storage },
      hero: () => client.controller(Pad)!.pawn!,
      unload() {
        isGone = true;
        frames.delete(frame);
        for (const link of Object.values(links)) link.cut();
      },
    };
  }

  /** Ada is in the town with 70 gold that no save has yet. */
  async function start(dungeonOptions: Options = {}, townOptions: Options = {}) {
    const [town, dungeon] = [await open("town", townOptions), await open("dungeon", dungeonOptions)];
    const page = await join("town");
    town.hero().gold = 70;
    return { town, dungeon, page };
  }

  return { site, pass, until, open, join, start };
}
