import type { Link } from "netgen";
import { expect, test } from "vitest";
import { Driver, type Seat, SeenDriver, TeamDriver, UnseenDriver } from "../fixtures/shared/schema/index.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

test("others repeat a driver's newest input, and are corrected only when it changes", () => {
  const { game, server, join } = pitch();
  const [owner, rival] = [join(), join()];
  const { car, driver, input } = owner.drive();
  input.throttle = 0.5;
  game.step(TICK_RATE);
  expect(rival.seen(driver).currentInput.throttle).toBe(0.5);
  expect(rival.seen(car).x).toBeCloseTo(car.x + ((rival.client.tick - server.tick) * 3) / TICK_RATE, 1);
  expect(rival.corrections.filter(({ entity }) => entity instanceof Driver)).toEqual([]);
  rival.corrections.length = 0;
  game.step(TICK_RATE);
  expect([...owner.corrections, ...rival.corrections]).toEqual([]);
  expect(owner.seen(driver).currentInput.throttle).toBe(0.5);
  game.settle();
});

test("an input is used as soon as it arrives, before its state is played", () => {
  const { game, server, join } = pitch();
  const [owner, rival] = [join(), join()];
  const { car, driver, input } = owner.drive();
  input.throttle = 1;
  while (driver.currentInput.throttle === 0) game.step();
  const changedAt = server.tick;
  const frames = rival.film(() => ({ played: rival.client.serverTick, speed: rival.seen(car).speed }));
  game.step(TICK_RATE);
  expect(frames.find(({ speed }) => speed > 0)!.played).toBeLessThan(changedAt);
});

test("a driver that is given to another player is relayed to the first", () => {
  const { game, server, join } = pitch();
  const [first, second] = [join(), join()];
  const { driver, input } = first.drive();
  input.throttle = 1;
  game.step(TICK_RATE);
  server.setOwner(driver, second.player);
  second.seen(driver).pendingInput.throttle = -1;
  game.step(TICK_RATE);
  expect([first, second].map(({ seen }) => seen(driver).currentInput.throttle)).toEqual([-1, -1]);
});

/** Every message that a rival is sent while the owner's input holds `noise`, which no logic reads. */
function bytesToRival(type: new () => Seat, noise: number, isTeammate: boolean, isVisible: boolean) {
  const { game, server, join } = pitch();
  const owner = join();
  const sent: string[] = [];
  const accept = server.accept.bind(server);
  server.accept = (link: Link, context) => {
    const send = link.send.bind(link);
    link.send = (message, ...rest) => (sent.push(Buffer.from(message).toString("hex")), send(message, ...rest));
    accept(link, context);
  };
  const rival = join();
  if (isTeammate) owner.player.team = rival.player.team = "red";
  const { driver, input } = owner.drive(type);
  server.setVisible(rival.player, driver, isVisible);
  // With a rival who moves, states flow whatever the owner does.
  const rivals = rival.drive(type).input;
  game.step(10);
  sent.length = 0;
  for (let tick = 1; tick < 20; tick++, game.step()) [input.noise, rivals.noise] = [noise * tick, tick];
  expect(driver.currentInput.noise > 0).toBe(noise > 0);
  expect(sent.length).toBeGreaterThan(10);
  return sent.join();
}

test.each([
  ["marked and visible", Driver, false, true, true],
  ["marked and for the team, to a teammate", TeamDriver, true, true, true],
  ["marked and for the team, to a stranger", TeamDriver, false, true, false],
  ["marked and hidden from that player", Driver, false, false, false],
  ["marked and for the owner", UnseenDriver, true, true, false],
  ["visible and not marked", SeenDriver, true, true, false],
])(
  "the bytes to others tell the input of a controller that is %s, or do not",
  (_name, type, isTeammate, isVisible, tells) => {
    const [quiet, noisy] = [0, 12_345].map((noise) => bytesToRival(type, noise, isTeammate, isVisible));
    expect(quiet !== noisy).toBe(tells);
  },
);
