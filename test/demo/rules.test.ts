import { expect, test } from "vitest";
import { ARENA, INTEREST_RADIUS, SCAN_RADIUS } from "../../schema/arena.js";
import { BLASTER, Bolt } from "../../schema/bolt.js";
import { FULL_AMMO, Fighter, RAILGUN, RESPAWN_SECONDS } from "../../schema/fighter.js";
import { rayTowards } from "../../schema/geometry.js";
import { FULL_HEALTH, HULL_RADIUS } from "../../schema/hull.js";
import { Match, ROUND_SECONDS } from "../../schema/match.js";
import { RESTOCK_SECONDS } from "../../schema/supplies.js";
import { OPEN_Y, SECOND, openArena } from "./arena.js";

const LEFT = { x: 300, y: OPEN_Y };
const RIGHT = { x: 550, y: OPEN_Y };

test.each(["stream", "datagram"] as const)(
  "a player who steers and shoots on a clean %s is never corrected",
  (kind) => {
    const { game, join } = openArena();
    const player = join(LEFT, { kind, latencyMs: 60, frameRate: 75 });
    const corrected: string[] = [];
    player.client.on("correction", ({ entity, field }) => corrected.push(`${entity.constructor.name}.${field}`));

    for (let turn = 0; turn < 18; turn++) {
      const moveY = (Math.floor(turn / 3) % 3) - 1;
      player.steer({ moveX: (turn % 3) - 1, moveY, aim: turn, fireBolt: turn % 2 === 0, fireRail: turn % 5 === 0 });
      game.step(SECOND / 3);
    }
    game.settle();

    expect(player.fighter.ammo).toBeLessThan(FULL_AMMO - 20);
    expect(player.fighter.y).not.toBe(LEFT.y);
    expect(corrected).toEqual([]);
  },
);

test("a wall stops a fighter", () => {
  const { game, join } = openArena();
  const player = join(LEFT);

  player.steer({ moveY: -1 });
  game.step(SECOND);

  expect(player.fighter.y).toBeCloseTo(HULL_RADIUS);
});

test("a bolt is on its shooter's screen before the server knows of it, and hurts its target once", () => {
  const { game, join } = openArena();
  const shooter = join(LEFT, { latencyMs: 100 });
  const target = join(RIGHT);
  const spawns: string[] = [];
  shooter.client.onSpawn(Bolt, (_bolt, reason) => spawns.push(reason));
  const corrections = shooter.client.stats.corrections;

  shooter.fire("fireBolt");
  expect(shooter.client.entities(Bolt)).toHaveLength(1);
  expect(game.server.entities(Bolt)).toHaveLength(0);
  game.step(SECOND);

  expect(spawns).toEqual(["predicted"]);
  expect(shooter.client.stats.corrections).toBe(corrections);
  expect(target.own.health).toBe(FULL_HEALTH - BLASTER.damage);
  expect(shooter.client.entities(Bolt)).toHaveLength(0);
});

test.each([
  { lagCompensation: true, health: FULL_HEALTH - RAILGUN.damage },
  { lagCompensation: false, health: FULL_HEALTH },
])("a railgun shot at a runner on screen, with compensation $lagCompensation, leaves $health health", (scenario) => {
  const { game, join } = openArena();
  const shooter = join({ x: 1100, y: 650 }, { latencyMs: 100 });
  const runner = join({ x: 850, y: 450 });
  runner.steer({ moveY: 1 });
  game.step(SECOND);

  shooter.steer({ lagCompensation: scenario.lagCompensation });
  shooter.fire("fireRail", rayTowards(shooter.own, shooter.client.view(shooter.sees(runner)!)).angle);
  game.step(SECOND / 2);

  expect(shooter.fighter.ammo).toBe(FULL_AMMO - RAILGUN.ammoCost);
  expect(runner.fighter.health).toBe(scenario.health);
});

test("a wall shields a fighter from both weapons", () => {
  const { game, join } = openArena();
  const shooter = join({ x: 330, y: 475 });
  const target = join({ x: 520, y: 475 });

  shooter.fire("fireRail");
  shooter.fire("fireBolt");
  game.step(SECOND);

  expect(shooter.fighter.ammo).toBe(FULL_AMMO - RAILGUN.ammoCost - 1);
  expect(target.fighter.health).toBe(FULL_HEALTH);
});

test("a frag is on everyone's scoreboard, and the victim comes back", () => {
  const { game, join } = openArena();
  const shooter = join(LEFT);
  const victim = join(RIGHT);
  victim.fighter.health = 1;

  shooter.fire("fireRail");
  game.step(SECOND);
  expect(victim.own.alive).toBe(false);
  expect(victim.client.singleton(Match)!.ranking()).toMatchObject([
    { name: "Player 1", frags: 1, deaths: 0 },
    { name: "Player 2", frags: 0, deaths: 1 },
  ]);
  game.step(RESPAWN_SECONDS * SECOND);

  expect(victim.own).toMatchObject({ alive: true, health: FULL_HEALTH, x: victim.fighter.x, y: victim.fighter.y });
});

test.each([
  ["stream", "tapBolt", 1],
  ["datagram", "tapBolt", 1],
  ["stream", "tapRail", RAILGUN.ammoCost],
  ["datagram", "tapRail", RAILGUN.ammoCost],
] as const)("on a %s, a %s that comes late fires one shot", (kind, tap, cost) => {
  const { game, join } = openArena();
  const player = join(LEFT, { kind, latencyMs: 30 });

  player.link.configure({ latencyMs: 300 });
  player.steer({ [tap]: true });
  game.step(3);
  player.link.configure({ latencyMs: 30 });
  game.step(2 * SECOND);

  expect(game.server.stats.lateInputs).toBeGreaterThan(0);
  expect(player.fighter.ammo).toBe(FULL_AMMO - cost);
});

test("an empty fighter cannot fire", () => {
  const { game, join } = openArena();
  const player = join(LEFT);
  player.fighter.ammo = 0;

  player.steer({ fireBolt: true, fireRail: true });
  game.step(SECOND / 4);

  expect(game.server.entities(Bolt)).toHaveLength(0);
  expect(player.fighter.ammo).toBe(0);
});

test("a pickup refills once, and again when it has been restocked", () => {
  const { game, join, match } = openArena();
  const index = match.supplies.pickups.findIndex(({ kind }) => kind === "ammo");
  const { x, y } = match.supplies.pickups.get(index)!;
  const player = join({ x, y });

  player.fighter.ammo = 1;
  game.step(SECOND);
  expect(player.own.ammo).toBe(FULL_AMMO);
  expect(player.client.singleton(Match)!.supplies.pickups.get(index)!.readyAt).toBeGreaterThan(game.server.tick);

  player.fighter.ammo = 1;
  game.step(SECOND);
  expect(player.own.ammo).toBe(1);
  game.step(RESTOCK_SECONDS * SECOND);
  expect(player.own.ammo).toBe(FULL_AMMO);
});

test("a player learns of another's position within the interest radius, health nearby, and ammunition never", () => {
  const { game, join } = openArena();
  const watcher = join(LEFT);
  const other = join(RIGHT);
  other.fighter.health = 40;
  const seenFrom = (distance: number) => {
    other.fighter.x = LEFT.x + distance;
    game.step(SECOND / 2);
    return watcher.sees(other);
  };

  expect(seenFrom(SCAN_RADIUS - 10)).toMatchObject({ health: 40, ammo: 0 });
  expect(seenFrom(SCAN_RADIUS + 10)).toMatchObject({ health: FULL_HEALTH, ammo: 0 });
  expect(seenFrom(INTEREST_RADIUS + 100)).toBeNull();
  expect(other.own).toMatchObject({ health: 40, ammo: FULL_AMMO });
});

test("chat reaches a player who is out of sight, and a flood is refused", async () => {
  const { game, join } = openArena();
  const speaker = join(LEFT);
  const listener = join({ x: ARENA.width - 100, y: OPEN_Y });
  const heard: string[] = [];
  listener.client.onRpc(Match, "showChat", (_match, { name }, text) => heard.push(`${name}: ${text}`));

  await game.until(speaker.pilot.say(" hello "));
  await expect(game.until(speaker.pilot.say("hello again"))).rejects.toThrow("too fast");
  game.settle();

  expect(heard).toEqual(["Player 1: hello"]);
});

test("a player who leaves with a bolt in flight is gone from the arena and the scoreboard", () => {
  const { game, join } = openArena();
  const leaver = join(LEFT);
  const stayer = join(RIGHT);
  leaver.fire("fireBolt", Math.PI);
  game.step(6);
  expect(game.server.entities(Bolt)).toHaveLength(1);

  leaver.client.close();
  game.step(SECOND);

  expect(stayer.client.entities(Fighter)).toEqual([stayer.own]);
  expect(stayer.client.entities(Bolt)).toHaveLength(0);
  expect(stayer.client.singleton(Match)!.ranking()).toMatchObject([{ name: "Player 2" }]);
});

test("bots fight a round to its end, which a player on a bad link follows", () => {
  const { game, join, match } = openArena(6);
  const player = join(LEFT, { kind: "datagram", latencyMs: 80, jitterMs: 40, loss: 0.2 });
  const winners: number[] = [];
  player.client.onRpc(Match, "showWinner", (_match, { frags }) => winners.push(frags));

  player.steer({ fireBolt: true, fireRail: true });
  game.step(ROUND_SECONDS * SECOND);
  game.settle();

  expect(winners).toHaveLength(1);
  expect(winners[0]).toBeGreaterThan(5);
  expect(match.ranking()[0]!.frags).toBeLessThan(3);
  expect(game.differences(player.client)).toEqual([]);
});
