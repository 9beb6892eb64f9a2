/**
 * Writes the golden recording of the present format, and what the server held as it did:
 * `npx tsx --tsconfig test/recording/tsconfig.json test/recording/write-golden.ts`, once a test run has generated the
 * fixture's code. The golden recording of a released format is never written again.
 */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION } from "../../runtime/recording/chunks.js";
import { startGame } from "./rig.js";

const { game, server, bot, history, run, startRecording, runnerOf } = startGame();
const { player } = game.connect();
const { finish } = startRecording({ player });
run(12);
Object.assign(runnerOf(player), { ammo: 30, x: 1 / 3, name: "🏃" });
run(12);
server.setOwner(bot, player);
run(3);
server.setOwner(bot, null);
run(14);

const path = join(import.meta.dirname, `../fixtures/recording/format-${FORMAT_VERSION}`);
const everyHalfSecond = [...history.values()].filter((_, index) => index % 10 === 0);
writeFileSync(`${path}.ngr`, finish());
writeFileSync(`${path}.json`, JSON.stringify({ everyHalfSecond, shouts: [...history.keys()] }));
