import { describe, expect, test } from "vitest";
import { type Hero, Target } from "../fixtures/prediction/schema/index.js";
import {
  type ArenaOptions,
  BAD_LINK,
  MATRIX,
  TICK_RATE,
  arena,
  seeded,
  shareOf,
  stepsOf,
} from "../scenes/prediction.js";

const MINUTE = 60 * TICK_RATE;
const STEP = 0.01;
const SHOTS = 1000;

/** `FIGURES=1` prints what the docs quote. */
function noted(name: string, value: number): number {
  if (process.env.FIGURES) process.stdout.write(`figure ${name} ${(100 * value).toFixed(2)}%\n`);
  return value;
}

function run(target: Target): void {
  target.x += 0.2;
}

/** The share of ticks that are corrected in a minute in which the input changes on most of them. */
function correctedShare(options: ArenaOptions): number {
  const { client, input, play, hero } = arena(options);
  const random = seeded(5);
  const before = client.stats.corrections;
  play(MINUTE, () => Object.assign(input, { moveX: random() * 2 - 1, turn: random() * 2 - 1 }));
  expect(hero.x).not.toBe(0);
  return (client.stats.corrections - before) / MINUTE;
}

/** The shares of shots for which the server has a weaving target where the shooter drew it. */
function hitShares(options: ArenaOptions): { rewound: number; plain: number } {
  const drawn = new Map<number, number>();
  const rewound = new Set<number>();
  const plain = new Set<number>();
  const judge = ({ world, command }: Hero, hits: Set<number>): void => {
    if (Math.abs(world.entities(Target)[0]!.x - drawn.get(command.shot)!) <= STEP) hits.add(command.shot);
  };
  const { game, client, input, theirs, play } = arena({
    ...options,
    target: (target) => (target.x += 0.3 + 0.2 * Math.sin(target.world.tick / 5)),
    fire(hero) {
      if (!hero.world.server) return void (hero.world.isReplaying || fired.add(hero.command.shot));
      judge(hero, plain);
      hero.world.withLagCompensation(hero, () => judge(hero, rewound));
    },
  });
  const fired = new Set<number>();
  while (fired.size < SHOTS) {
    play(1, () => {
      Object.assign(input, { fire: true, shot: drawn.size });
      drawn.set(input.shot, client.view(theirs).x);
    });
  }
  input.fire = false;
  game.step(TICK_RATE);
  const share = (hits: Set<number>): number => shareOf([...fired], (shot) => hits.has(shot));
  return { rewound: share(rewound), plain: share(plain) };
}

function drawnSteps(options: ArenaOptions): number[] {
  const { client, theirs, film } = arena({ ...options, target: run });
  return stepsOf(film(MINUTE, () => client.view(theirs).x));
}

describe.each(MATRIX)("with sendEvery $sendEvery at $frameRate frames a second", (rates) => {
  test.each(["stream", "datagram"] as const)("a pawn steered at random on a clean %s is never corrected", (kind) => {
    expect(noted("clean-corrected", correctedShare({ ...rates, link: { kind } }))).toBe(0);
  });

  test("under loss and jitter, under 1% of its ticks are corrected", () => {
    expect(noted("lossy-corrected", correctedShare({ ...rates, link: BAD_LINK }))).toBeLessThan(0.01);
  });

  test.each([50, 150, 300])("at a round trip of %i ms, 99% of shots find the target where it was drawn", (ms) => {
    const { rewound, plain } = hitShares({ ...rates, link: { ...BAD_LINK, latencyMs: ms / 2 } });
    expect(noted("rewound-hits", rewound)).toBeGreaterThanOrEqual(0.99);
    expect(noted("plain-hits", plain)).toBeLessThan(0.05);
  });

  test.each([50, 300])("at a round trip of %i ms, a steady runner never goes back and seldom stands", (ms) => {
    const steps = drawnSteps({ ...rates, link: { ...BAD_LINK, latencyMs: ms / 2 } });
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    const still = shareOf(steps, (step) => step === 0);
    expect(noted("lossy-still", still)).toBeLessThan(0.01);
  });
});

describe.each([1, 3])("on a stream that loses packets, with sendEvery %i", (sendEvery) => {
  const options = { sendEvery, link: { ...BAD_LINK, kind: "stream" } } as const;

  test("a runner stalls but never goes back", () => {
    const steps = drawnSteps(options);
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    const still = shareOf(steps, (step) => step === 0);
    expect(noted("stream-still", still)).toBeLessThan(0.1);
  });

  test("most inputs still arrive in time", () => {
    expect(noted("stream-corrected", correctedShare(options))).toBeLessThan(0.15);
    expect(noted("stream-hits", hitShares(options).rewound)).toBeGreaterThan(0.85);
  });
});
