import { init } from "@dimforge/rapier3d-compat";
import { beforeAll, expect, test } from "vitest";
import { captionsOf } from "../../../demo/football/page/captions.js";
import { Car } from "../../../demo/football/schema/car.js";
import { Driver } from "../../../demo/football/schema/drivers.js";
import { openPitch } from "./pitch.js";

beforeAll(() => init());

test.each(["play", "goal", "result"] as const)("the first visitor in the bots' %s gets a kickoff at 0-0", (phase) => {
  const { match, wait, untilPhase, visit, score } = openPitch();
  untilPhase("play");
  wait(2);
  Object.assign(match, { blue: 6, orange: 2 });
  if (phase === "goal") score("blue");
  if (phase === "result") match.clock.start(0);
  untilPhase(phase);

  const shown = new Set<string | undefined>();
  const { client } = visit((client) => shown.add(captionsOf(client).blue));
  wait(0.7);

  expect(captionsOf(client)).toMatchObject({ notice: "", banner: "3", blue: "0", orange: "0", clock: "2:00" });
  expect(shown).toEqual(new Set([undefined, "0"]));
  expect(client.entities(Car).map(({ position }) => Math.round(position.x))).toEqual([-15, 15, -23, 23]);
});

test("a page that was opened in a hidden tab gets its kickoff when it is shown", () => {
  const { match, wait, visit, score } = openPitch();
  const visitor = visit();
  visitor.hidden = true;
  visitor.client.controller(Driver)!.pendingInput.isPresent = false;
  score("blue");
  expect(visitor.seat()).toBeUndefined();

  visitor.hidden = false;
  wait(0.7);
  expect([visitor.seat(), match.phase, match.blue]).toEqual([0, "kickoff", 0]);
});

test("a second visitor joins the first one's match, but does not inherit that of a hidden tab", () => {
  const { match, wait, visit, score } = openPitch();
  const first = visit();
  score("blue");
  const second = visit();
  wait(0.5);
  expect([second.seat(), match.blue]).toEqual([1, 1]);

  first.hidden = second.hidden = true;
  wait(2.5);
  const third = visit();
  wait(0.5);
  expect([third.seat(), match.phase, match.blue]).toEqual([2, "kickoff", 0]);
});

test.each(["hidden", "cut off"])("a bot drives for a page that is %s, and gives the same car back", (trouble) => {
  const { server, match, wait, untilPhase, visit, botSeats } = openPitch();
  const [first, second] = [visit(), visit()];
  untilPhase("play");
  first.client.close();
  match.orange = 4;
  const setAway = (isAway: boolean) =>
    trouble === "hidden" ? (second.hidden = isAway) : second.link.configure({ loss: Number(isAway) });

  setAway(true);
  wait(2.5);
  expect(botSeats().sort()).toEqual([0, 1, 2, 3]);
  const { x, z } = server.entities(Car)[1]!.position;
  expect(Math.hypot(x - 15, z + 4)).toBeGreaterThan(1);

  setAway(false);
  wait(1);
  expect([second.seat(), match.orange]).toEqual([1, 4]);
  expect(botSeats().sort()).toEqual([0, 2, 3]);
});

test("a player keeps the car through a second without frames, and through a quiet link", () => {
  const { match, wait, visit, botSeats, rest } = openPitch();
  const visitor = visit();
  wait(0.5);
  rest();
  match.timer.pause();

  visitor.hidden = true;
  wait(1);
  visitor.hidden = false;
  for (let second = 0; second < 6; second++) {
    expect([visitor.seat(), botSeats()]).toEqual([0, []]);
    wait(1);
  }
  expect(visitor.client.stats.isQuiet).toBe(true);
});

test("a fifth player watches until another leaves or hides, and a bot takes a car that nobody waits for", () => {
  const { match, wait, visit, botSeats } = openPitch();
  const visitors = Array.from({ length: 5 }, () => visit());
  const seats = () => visitors.map(({ seat }) => seat());
  wait(0.5);
  expect([seats(), botSeats()]).toEqual([[0, 1, 2, 3, undefined], []]);
  wait(4);
  expect(captionsOf(visitors[4]!.client).notice).toContain("All four cars are taken");
  match.clock.start(0);
  wait(0.5);
  expect(captionsOf(visitors[4]!.client)).toMatchObject({ banner: "Draw", notice: "" });

  visitors[1]!.hidden = true;
  wait(2.5);
  visitors[1]!.hidden = false;
  wait(0.5);
  expect(seats()).toEqual([0, undefined, 2, 3, 1]);

  visitors[0]!.client.close();
  wait(0.3);
  visitors[2]!.client.close();
  wait(0.3);
  expect([seats(), botSeats()]).toEqual([[undefined, 0, undefined, 3, 1], [2]]);
});

test.each(["stream", "datagram"] as const)("a player keeps the car on a %s with 700 ms of jitter", (kind) => {
  const { wait, visit, rest } = openPitch();
  const { client, link, seat } = visit();
  wait(0.5);
  rest();
  client.predicts = false;
  link.configure({ kind, latencyMs: 750, jitterMs: 700, loss: 0 });
  const input = client.controller(Driver)!.pendingInput;
  for (let i = 0; i < 80; i++) {
    input.steer = (i % 3) - 1;
    wait(0.25);
    expect(seat()).toBe(0);
  }
});
