import { describe, expect, test } from "vitest";
import { testPortOf } from "../../runtime/client/tool-access.js";
import { Hero, Target } from "../fixtures/prediction/schema/index.js";
import { type ArenaOptions, BAD_LINK, SEND_RATES, arena } from "../scenes/prediction.js";

interface Shot {
  readonly tick: number;
  readonly x: number;
  readonly heading: number;
  readonly crouching: boolean;
}

/** A target's `x` is the tick, so a rewound `x` tells the moment that was rewound to. */
function march(target: Target): void {
  const { tick } = target.world;
  Object.assign(target, { x: tick, heading: tick * 0.7, crouching: tick % 4 < 2 });
}

/** Holds the trigger, and lists what each side finds of the newest target. */
function gallery(options: ArenaOptions) {
  const shots = { server: [] as Shot[], predicted: [] as Shot[], replayed: [] as Shot[] };
  const scene = arena({
    target: march,
    ...options,
    fire(hero) {
      const { world } = hero;
      const list = world.server ? shots.server : world.isReplaying ? shots.replayed : shots.predicted;
      world.withLagCompensation(hero, () => {
        const { x, heading, crouching } = world.entities(Target).at(-1)!;
        list.push({ tick: world.tick, x, heading, crouching });
      });
    },
  });
  scene.input.fire = true;
  scene.game.step(15);
  shots.server.length = 0;
  return { ...scene, shots };
}

describe.each(SEND_RATES)("with sendEvery %i", (sendEvery) => {
  test("a predicted shot, its replays and the server find the same values to the last bit", () => {
    const { game, shots } = gallery({ sendEvery, link: BAD_LINK });
    game.step(300);
    const predicted = new Map(shots.predicted.map((shot) => [shot.tick, shot]));
    expect(shots.server).toHaveLength(300);
    for (const found of [shots.server, shots.replayed])
      expect(found).toEqual(found.map(({ tick }) => predicted.get(tick)));
  });

  test.each([{}, BAD_LINK])("a target that is being hidden is found where it was last drawn, on %o", (link) => {
    const drawn = new Map<number, number>();
    const found: [rewound: number, drawn: number][] = [];
    const scene = arena({
      sendEvery,
      link,
      target: march,
      fire(hero) {
        const { world } = hero;
        const target = world.entities(Target)[0];
        if (!target || world.isReplaying) return;
        world.withLagCompensation(hero, () => {
          if (!world.server) drawn.set(world.tick, target.x);
          else if (drawn.has(world.tick)) found.push([target.x, drawn.get(world.tick)!]);
        });
      },
    });
    scene.input.fire = true;
    scene.game.step(15);
    for (let turn = 0; turn < 40; turn++) {
      scene.server.setVisible(scene.player, scene.target, turn % 2 === 1);
      scene.game.step(turn < 20 ? 13 : 4);
    }
    expect(found.length).toBeGreaterThan(120);
    expect(found.filter(([rewound, x]) => rewound !== x).map(String)).toEqual([]);
  });

  test("the hooks see the past and then the present, which is restored exactly even if the callback throws", () => {
    const hooks: [string, number][] = [];
    const { server, hero, target } = arena({
      sendEvery,
      target: (target) => (target.x += 1.0001),
      hook: (name, entity) => entity.world.server && hooks.push([name, (entity as Target).x]),
    });
    const { x } = target;
    const jam = (): never => {
      throw new Error("jammed");
    };
    expect(() => server.withLagCompensation(hero, jam)).toThrow("jammed");
    expect(hooks.map(([name]) => name)).toEqual(["onRewind", "onRewindEnd"]);
    expect(hooks[0]![1]).toBeLessThan(x - 4);
    expect([hooks[1]![1], target.x]).toEqual([x, x]);
  });

  test("the shooter's own entities and unmarked fields stay in the present, and other players' go back", () => {
    const { game, server, player, hero, target } = arena({
      sendEvery,
      hero: (h) => h.x++,
      target: (t) => t.offset.x++,
    });
    const rival = server.spawn(Hero);
    server.setOwner(rival, game.connect().player);
    game.step(30);
    const read = (): number[] => [hero.x, target.offset.x, rival.x];
    const now = read();
    const past = server.withLagCompensation(player, read);
    expect(past.slice(0, 2)).toEqual(now.slice(0, 2));
    expect(past[2]).toBeLessThan(now[2]! - 4);
    expect(server.withLagCompensation(hero, () => server.withLagCompensation(rival, read))).toEqual(past);
    expect(server.withLagCompensation(target, read)).toEqual(now);
  });

  test.each([{ maxAgeMs: 200 }, { historyMs: 200 }])("a rewind stops at %o", (lagCompensation) => {
    const { game, shots } = gallery({ sendEvery, lagCompensation, link: { latencyMs: 150 } });
    game.step(30);
    for (const { tick, x } of shots.server) expect(x).toBeCloseTo(tick - 6);
  });

  test("a longer maximum age serves a slower link", () => {
    const { game, shots } = gallery({ sendEvery, lagCompensation: { maxAgeMs: 2000 }, link: { latencyMs: 550 } });
    game.step(60);
    const shot = shots.server.at(-1)!;
    expect(shot.tick - shot.x).toBeGreaterThan(33);
    expect(shots.predicted).toContainEqual(shot);
  });

  test.each([
    ["too old", -80, (tick: number) => tick - 30],
    ["in the future", 80, (tick: number) => Math.floor((tick - 1) / sendEvery) * sendEvery],
  ])("a view that a client names %s is held to the limit", (_name, shift, limitAt) => {
    const { game, client, shots, play } = gallery({ sendEvery });
    const { view } = testPortOf(client).queue;
    play(15, () => Object.assign(view, { from: view.from + shift, to: view.to + shift }));
    game.step(1);
    for (const { tick, x } of shots.server.slice(-5)) expect(x).toBeCloseTo(limitAt(tick));
  });

  test("a rewind does not reach before a birth", () => {
    const { game, server, shots } = gallery({ sendEvery });
    const bornAt = server.tick + 1;
    server.spawn(Target);
    game.step(30);
    expect(Math.min(...shots.server.slice(1).map(({ x }) => x))).toBe(bornAt);
    expect(shots.predicted).toContainEqual(shots.server.at(-1));
  });

  test("a rewind does not reach or blend across a respawn far away", () => {
    const { game, target, shots } = gallery({ sendEvery, target: (target) => target.x++, link: BAD_LINK });
    for (const place of [2000, 4000, 6000]) {
      target.x = place;
      target.teleport();
      shots.server.length = 0;
      game.step(31);
      expect(Math.min(...shots.server.map(({ x }) => x))).toBeGreaterThanOrEqual(place);
    }
    expect(shots.predicted.filter(({ x }) => x % 2000 > 200)).toEqual([]);
  });

  test("both sides agree on a view that spans a teleport and a lost state", () => {
    const { game, server, link, target, shots } = gallery({
      sendEvery,
      target: (target) => target.x++,
      link: { kind: "datagram", loss: 0.2 },
    });
    game.step(60);
    game.step(2 * sendEvery - 1 - (server.tick % sendEvery));
    target.x = 2000;
    target.teleport();
    link.configure({ loss: 1 });
    game.step();
    link.configure({ loss: 0 });
    game.step(30);
    const after = shots.predicted.filter(({ x, tick }) => x >= 2000 && tick <= server.tick);
    expect(shots.server.slice(-after.length)).toEqual(after);
  });
});
