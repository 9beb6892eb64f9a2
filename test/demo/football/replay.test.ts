import { init } from "@dimforge/rapier3d-compat";
import { beforeAll, expect, test } from "vitest";
import { TICK_RATE } from "../../../bench/football/match.js";
import { createClient } from "../../../demo/football/generated/index.js";
import { GoalReplay } from "../../../demo/football/page/goal-replay.js";
import { Match } from "../../../demo/football/schema/match.js";
import { openPitch } from "./pitch.js";

beforeAll(() => init());

/** A match that is under way, with one player who keeps it from starting again. */
function startPlay() {
  const pitch = openPitch();
  pitch.visit();
  pitch.untilPhase("play");
  pitch.removeBots();

  /** Another player, and what each frame of their replays has shown. */
  function watch() {
    const viewer = createClient({ clock: pitch.game.clock });
    const frames: { time: number; score: string }[] = [];
    let replay: GoalReplay | undefined;
    const visitor = pitch.visit((client) => {
      if (!(replay ??= new GoalReplay(client, viewer)).update()) return;
      const { blue, orange } = viewer.singleton(Match)!;
      frames.push({ time: viewer.serverTime, score: `${blue}-${orange}` });
    });
    return Object.assign(visitor, { frames, scores: () => [...new Set(frames.map(({ score }) => score))] });
  }
  return { ...pitch, watch };
}

/** The ticks from each frame to the next. The last frame may be cut short by the clip's end. */
function stepsOf(frames: { time: number }[]) {
  return new Set(frames.slice(1, -1).map(({ time }, i) => Math.round(time - frames[i]!.time)));
}

test("each replay starts three seconds before its goal, and moves in every frame to its end", () => {
  const { wait, untilPhase, score, watch } = startPlay();
  const { frames } = watch();
  for (let goal = 0; goal < 2; goal++) {
    wait(4);
    const tick = score("blue");
    untilPhase("kickoff");
    const secondsFromGoal = (index: number) => (frames.at(index)!.time - tick) / TICK_RATE;
    expect(secondsFromGoal(0)).toBeLessThan(-2.9);
    expect(secondsFromGoal(-1)).toBeGreaterThan(1.1);
    expect(stepsOf(frames.splice(0))).toEqual(new Set([1]));
  }
});

test("a player who joins shortly before a goal sees what there is, and one who joins later sees the live game", () => {
  const { wait, untilPhase, score, watch } = startPlay();
  const early = watch();
  wait(1.2);
  const late = watch();
  score("blue");
  const after = watch();
  wait(2);
  const last = watch();
  untilPhase("kickoff");

  expect([early.scores(), stepsOf(early.frames)]).toEqual([["0-0", "1-0"], new Set([1])]);
  expect([late.frames, after.frames, last.frames]).toEqual([[], [], []]);
});

test("a tab that is hidden in one replay and shown in the next has the new goal", () => {
  const { wait, untilPhase, score, watch } = startPlay();
  const visitor = watch();
  wait(3);
  score("blue");
  wait(2);
  expect(visitor.frames.splice(0)).not.toEqual([]);
  visitor.hidden = true;
  score("orange");
  wait(2);
  visitor.hidden = false;
  untilPhase("kickoff");

  expect(visitor.scores()).toEqual(["1-0", "1-1"]);
  expect(visitor.frames.at(-1)!.score).toBe("1-1");
});

test("a tab that is shown again long after a goal gets no replay without it", () => {
  const { wait, untilPhase, score, watch } = startPlay();
  const visitor = watch();
  wait(3);
  visitor.hidden = true;
  score("blue");
  wait(4.8);
  visitor.hidden = false;
  untilPhase("kickoff");

  expect(visitor.frames).toEqual([]);
});
