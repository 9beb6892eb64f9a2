/** The same game as simulated.ts, for the formats that have no top-level await. */
import { createTestGame } from "netgen/testing";
import { protocol } from "./generated/index.js";
import { addRules, play } from "./play.js";

const game = createTestGame(protocol);
addRules(game.server);
void game.until(play(game.connect().client, async () => game.step())).then(console.log);
