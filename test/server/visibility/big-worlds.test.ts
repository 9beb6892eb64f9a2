import { expect, test } from "vitest";
import { seededRandom } from "../../../runtime/testing/virtual-clock.js";
import { Unit } from "../../fixtures/field/schema/index.js";
import { field } from "../../scenes/field.js";

const LOSSY = { latencyMs: 50, jitterMs: 20, loss: 0.05, frameRate: 60 } as const;
const CASES = (["stream", "datagram"] as const).flatMap((kind) =>
  [1, 3].flatMap((sendEvery) => [20, 80].map((bytes) => ({ kind, sendEvery, bytes }))),
);

test.each(CASES)(
  "with interest, sleep, cuts and a budget of $bytes on a $kind with sendEvery $sendEvery, views only go forwards",
  ({ kind, sendEvery, bytes }) => {
    const random = seededRandom(bytes + sendEvery);
    const drawn = new WeakMap<Unit, number>();
    const steps = { all: 0, back: 0 };
    const { game, server, client, player, link, unit } = field(
      {
        ...LOSSY,
        kind,
        onFrame(client) {
          for (const copy of client.entities(Unit)) {
            const { x } = client.view(copy);
            steps.all++;
            if (x < (drawn.get(copy) ?? x) - 1e-9) steps.back++;
            drawn.set(copy, x);
          }
        },
      },
      sendEvery,
    );
    const eye = unit(0, 0, 5);
    const newcomer = (): Unit => unit(eye.x - 60 + 120 * random(), 80 * random() - 40, 1 + 9 * random());
    const units = Array.from({ length: 150 }, newcomer);
    player.setInterest({ around: eye, radius: 40, margin: 2 });
    player.setBudget({ bytes });
    for (let tick = 1; tick <= 1200; tick++) {
      const index = Math.floor(random() * units.length);
      const chosen = units[index]!;
      const changes = [
        () => chosen.sleep(),
        () => chosen.wake(),
        () => chosen.cargo.push(1),
        () => server.setSyncGroup(player, chosen, "cargo", random() < 0.5),
        () => server.setVisible(player, chosen, random() < 0.8),
        () => (chosen.destroy(), (units[index] = newcomer())),
      ];
      changes[Math.floor(random() * changes.length)]!();
      if (tick % 250 === 0) link.cut();
      game.step();
    }
    for (const each of [eye, ...units]) each.speed = 0;
    game.step(600);
    expect(game.differences(client)).toEqual([]);
    expect(server.stats.baselines).toBe(5);
    expect(steps.all).toBeGreaterThan(50_000);
    expect(steps.back).toBe(0);
  },
);
