/** A few of the schemas and games that `npm run fuzz` plays. */
import { expect, test } from "vitest";
import { playRandomWrites } from "./random/play.js";
import { randomSchema } from "./random/schema.js";

test("under loss, a client holds the server's random data of random types at every tick", async () => {
  const schema = await randomSchema(1, 16);
  for (const seed of [1, 2, 3, 4]) {
    const { compared, faults } = await playRandomWrites(schema, seed);
    expect(faults.slice(0, 3), `seed ${seed}`).toEqual([]);
    expect(compared).toBeGreaterThan(600);
  }
}, 120_000);
