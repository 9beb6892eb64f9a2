import { expect, test } from "vitest";
import { result } from "./simulated.js";

test("the game is played", () => {
  expect(result).toContain("health 93");
});
