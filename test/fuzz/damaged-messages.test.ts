import { expect, test } from "vitest";
import {
  BASELINE,
  CLOSE,
  DELTA,
  FRAGMENT,
  HELLO,
  IDLE,
  INPUT,
  REQUEST,
  WELCOME,
} from "../../runtime/wire/messages/message-type.js";
import { fuzz } from "./fuzzing.js";

test.each([
  ["server", [HELLO, CLOSE, INPUT, REQUEST, IDLE]],
  ["client", [WELCOME, CLOSE, BASELINE, DELTA, FRAGMENT]],
] as const)("a %s survives damage to every kind of message", async (target, kinds) => {
  const damagedTypes: number[] = [];
  for (let seed = 1; seed <= 6; seed++) damagedTypes.push(...(await fuzz(target, seed)).types);
  expect(damagedTypes).toEqual(expect.arrayContaining([...kinds]));
});

test("a client survives a state that makes it an owner without an owner's record", async () => {
  expect((await fuzz("client", 20)).types).toContain(DELTA);
});
