import type { ServerLimits } from "netgen";
import type { CharactersOptions, PersistOptions } from "netgen/saves";
import { charactersOn } from "../../runtime/saves/characters/characters.js";
import { persistOn } from "../../runtime/saves/persist.js";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { VERSIONS } from "./simulation/bank.js";
import { BEAT_MS, Site } from "./simulation/computer.js";

export const DOWN = { arrivalMs: Infinity, answerMs: 0, fails: true };
export const SOUND = { arrivalMs: 0, answerMs: 0 };

/** Server processes and pages around one database, on a virtual clock. All of netgen's times have their defaults. */
export function createRealm() {
  const site = new Site();
  const { clock } = site;
  const frames: (() => void)[] = [];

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

  /** How long a promise takes, in whole seconds. */
  async function secondsFor(promise: Promise<unknown>) {
    const startMs = clock.now();
    await until(promise);
    return Math.round((clock.now() - startMs) / 1000);
  }

  function boot(
    given: { place?: string; clockErrorMs?: number; limits?: Partial<ServerLimits>; version?: 1 | 2 } = {},
  ) {
    const { createServer, createClient, Hero, Pad, Treasury } = VERSIONS[given.version ?? 1];
    const process = site.spawn(given.place, given.clockErrorMs);
    const server = createServer({
      clock,
      tickRate: 10,
      admit: (name) => String(name),
      identify: (name) => (name === "guest" ? null : name),
      limits: given.limits ?? {},
    });
    const [errors, warnings]: string[][] = [[], []];
    server.on("error", ({ message }) => errors.push(message));
    server.on("warning", (message) => warnings.push(message));
    frames.push(() => process.isAwake && server.step());
    const host = {
      ...{ process, server, errors, warnings },
      treasury: () => server.entities(Treasury)[0],
      hero: (name: string) => server.entities(Hero).find((hero) => hero.name === name)!,
      crash: () => void (process.isDead = true),
      close: () => (server.close(), serverToolsOf(server).closing.finished()),
      async persist(options: PersistOptions = {}) {
        const saves = await persistOn(process, server, { store: process.store, ...options });
        if (!saves.isLoaded) server.spawn(Treasury);
        return saves;
      },
      async characters(options: CharactersOptions = {}) {
        const heroes = await charactersOn(process, server, { store: process.store, ...options });
        const create = (name: string) => server.spawn(Hero, (hero) => (hero.name = name));
        server.on(
          "join",
          (player) =>
            void server.spawnController(
              Pad,
              player,
              heroes.take(player, () => create(player.data)),
            ),
        );
        return heroes;
      },
      /** Rejects with the refusal. */
      async join(name: string, reach = () => server) {
        const client = createClient({ clock });
        const link = new SimulatedLink(clock, seededRandom(1), (error) => errors.push(String(error)));
        frames.push(() => client.update());
        await client.connect(() => link.open((end) => reach().accept(end)), { data: name });
        return Object.assign(client, { link });
      },
    };
    return host;
  }

  /** A world with a treasury, and with no `persist` if `key` is null. */
  async function open(key: string | null = "world", given: Parameters<typeof boot>[0] = {}) {
    const host = boot(given);
    const saves = key === null ? null : await until(host.persist({ key }));
    return { ...host, saves: saves!, heroes: await until(host.characters()) };
  }

  const stored = (key: string) => JSON.parse(site.data.get(key) ?? "null");
  return { site, pass, until, secondsFor, boot, open, stored };
}
