import { init } from "@dimforge/rapier3d-compat";
import { beforeAll, expect, test } from "vitest";
import { TICK_RATE } from "../../../bench/football/match.js";
import { captionsOf } from "../../../demo/football/page/captions.js";
import { Ball } from "../../../demo/football/schema/props.js";
import { openPitch } from "./pitch.js";

beforeAll(() => init());

test("a match ends after two minutes of play, not counting goals and kickoffs", () => {
  const { game, match, score, untilPhase, removeBots } = openPitch();
  removeBots();
  let ticksOfPlay = 0;
  game.server.addLocal({ lateUpdate: () => (ticksOfPlay += Number(match.phase === "play")) });
  score("orange");
  untilPhase("play");
  for (let tick = 0; tick < 130 * TICK_RATE && match.phase === "play"; tick++) game.step();

  expect([match.phase, ticksOfPlay]).toEqual(["result", 120 * TICK_RATE]);
});

test.each([
  [2, 1, "Blue wins"],
  [0, 3, "Orange wins"],
  [1, 1, "Draw"],
])("%i-%i is shown as %s, a late goal does not count, and the next match starts at 0-0", (blue, orange, banner) => {
  const { server, match, wait, untilPhase, visit } = openPitch();
  const { client } = visit();
  untilPhase("play");
  Object.assign(match, { blue, orange }).clock.start(0.5);
  untilPhase("result");
  Object.assign(server.entities(Ball)[0]!.position, { x: 32, z: 0 });
  wait(0.5);
  expect(captionsOf(client)).toMatchObject({ banner, blue: `${blue}`, clock: "0:00", next: "Next match in 8" });

  wait(8);
  expect(captionsOf(client)).toMatchObject({ banner: "3", blue: "0", orange: "0", clock: "2:00", next: "" });
  wait(4);
  expect(captionsOf(client)).toMatchObject({ banner: "", clock: "1:59" });
});

/** A kickoff, and each change of the banner and the notice in it. */
function watchKickoff({ isQuiet = false } = {}) {
  const pitch = openPitch();
  const shown: string[] = [];
  const visitor = pitch.visit((client) => {
    const { banner, notice } = captionsOf(client);
    if (shown.at(-1) !== banner + notice) shown.push(banner + notice);
  });
  pitch.wait(0.5);
  if (isQuiet) pitch.rest();
  pitch.match.timer.start(isQuiet ? 6 : 3);
  pitch.wait(isQuiet ? 3.3 : 0.3);
  shown.length = 0;
  return { ...pitch, ...visitor, shown };
}

test("a countdown runs to its end on a link that has gone quiet", () => {
  const { client, wait, shown } = watchKickoff({ isQuiet: true });
  wait(1);
  expect(client.stats.isQuiet).toBe(true);
  wait(3);
  expect(shown).toEqual(["3", "2", "1", "Go!", ""]);
});

test("a countdown stops when states stop coming, and goes on when they come again", () => {
  const { match, link, wait, shown } = watchKickoff();
  link.configure({ loss: 1 });
  match.timer.pause();
  wait(5);
  expect(shown).toEqual(["3", "Waiting for the server…"]);

  link.configure({ loss: 0 });
  match.timer.resume();
  wait(4);
  expect(shown.slice(-4)).toEqual(["2", "1", "Go!", ""]);
});

test("a page with slow frames does not blame the server for states that have waited for it", () => {
  const { client, link, wait } = watchKickoff();
  link.configure({ loss: 1 });
  wait(1);
  expect([captionsOf(client, 1 / 60).notice, captionsOf(client, 0.5).notice]).toEqual(["Waiting for the server…", ""]);
});

test("a server that dies on a quiet link is missed when the kickoff is due", () => {
  const { client, link, wait } = watchKickoff({ isQuiet: true });
  expect(client.stats.isQuiet).toBe(true);
  link.configure({ loss: 1 });
  wait(3.7);
  expect(captionsOf(client)).toEqual({ notice: "Waiting for the server…", banner: "", next: "" });
});

test("there is no countdown once the server has closed", () => {
  const { server, client, wait } = watchKickoff();
  server.close();
  wait(0.3);
  expect([client.status, captionsOf(client).banner]).toEqual(["closed", ""]);
});
