import { expect, test } from "vitest";
import { Soak } from "./soak.js";

const CLIENTS = 30;

test("a short soak, in which players leave and others take their places, finds no fault", async () => {
  const soak = new Soak(CLIENTS, 2);
  await soak.play(120);
  soak.check();
  expect(soak.joins).toBeGreaterThan(CLIENTS);
});
