/** A few of the games that `npm run fuzz` plays. */
import { afterAll, expect, test } from "vitest";
import { Counts } from "./counts.js";
import { RandomGame } from "./random-game.js";
import { expectSameAfterLoad } from "../saves/same-after-load.js";
import { TROUBLES } from "./script/client-script.js";
import { OPERATIONS } from "./script/operations.js";
import { playTwins } from "./twins.js";

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

const FEATURES = [
  ...[1, 5, 40].map((players) => `games: ${players} players`),
  ...[1, 2, 3].map((ticks) => `games: sendEvery ${ticks}`),
  ...["stream", "datagram", ...Object.keys(TROUBLES)].map((name) => `link: ${name}`),
  ...["spawn", "a spawn that fails", "kick", ...Object.keys(OPERATIONS)].map((name) => `script: ${name}`),
  ...["frames", "entities", "stamps", "copies from callbacks", "a request that ran"].map((name) => `checked: ${name}`),
  "checked: an RPC, which must run",
  "checked: a tap that ran",
  "checked: an item's object",
  "checked: a sum",
  ...["must run", "must not run"].map((rule) => `checked: a late input that ${rule}`),
  ...["freed", "held", "held in a silence", "held through an outage"].map(
    (rule) => `checked: an input that must be ${rule}`,
  ),
  "checked: a draw",
  ...["no player", "a new player", "the same player"].map((outcome) => `login: ${outcome}`),
  "checked: a request that outlived its link",
  "seen: a dropped tap",
  "checked: the fields at an RPC",
  "checked: a predicted RPC of another player's entity",
  "checked: a silent write",
  ...["kicked", "shutdown", "finished"].map((code) => `checked: the last state, ${code}`),
  ...["admit gives undefined", "admit throws", "join throws", "join rejects"].map((name) => `stranger: ${name}`),
  ...["its `to`", "its group", "sendTo", "visibility"].map((rule) => `checked: an RPC, ${rule} forbids it`),
  ...[
    "its class",
    "its audience",
    "its parent",
    "setVisible",
    "setSight",
    "having nobody to watch",
    "the radius",
    "the margin",
  ].map((rule) => `seen: hidden by ${rule}`),
  ...["spawned", "revealed", "predicted"].map((reason) => `seen: onSpawn, ${reason}`),
  ...["destroyed", "hidden", "rejected"].map((reason) => `seen: onDespawn, ${reason}`),
  "seen: a test of sight that throws",
  "checked: a change of isHidden",
  "checked: a spectator's request",
  "checked: a request for spectators that ran",
  "checked: a player's request for spectators",
  "seen: kept by the margin",
  "seen: a passenger of another player",
  "seen: an entity that waits for the budget",
  "seen: a life between two states",
  "seen: a predicted spawn confirmed",
  "seen: a shared entity ahead of the server",
  "seen: a shared entity that is switched off",
  "seen: another player's input",
  "seen: a teleport",
  "seen: a teleport of an owned entity",
  "seen: a reply",
  "seen: a request failed as refused",
  "seen: a skipped state",
  "script: a quiet spell",
  "checked: a silence",
  "seen: a heartbeat",
  "seen: a change after a silence",
  "seen: a resync",
  "seen: a resync with lost events",
  "seen: an RPC lost with the backlog",
];

const RUN_ON = SEEDS.slice(0, 8);
const counts = new Counts();
const games = new Map<number, { game: RandomGame; disagreements: string[] }>();

/** Each game is played once, by the first test that needs it. */
async function played(seed: number) {
  if (!games.has(seed)) {
    const game = new RandomGame(seed, { counts, runsOn: RUN_ON.includes(seed) });
    games.set(seed, { game, disagreements: await game.play() });
  }
  const { game, disagreements } = games.get(seed)!;
  expect(disagreements, `seed ${seed}`).toEqual([]);
  return game;
}

// The worker goes on to other files, and keeps this module.
afterAll(() => games.clear());

test("random games agree with the model on every frame, and use every feature", async () => {
  for (const seed of SEEDS) await played(seed);
  expect(FEATURES.filter((name) => counts.of(name) === 0)).toEqual([]);
});

test.each(RUN_ON)("random game %i runs on identically after a load", async (seed) => {
  expectSameAfterLoad(await played(seed), seed);
});

test.each([2, 3])("game %i sends the same bytes, whichever hidden entities it refers to", async (seed) => {
  expect(await playTwins(seed)).toEqual([]);
});
