import { createTestGame } from "netgen/testing";
import { protocol } from "./generated/index.js";
import { addRules, play } from "./play.js";

const game = createTestGame(protocol);
addRules(game.server);
export const result = await game.until(play(game.connect().client, async () => game.step()));
console.log(result);
