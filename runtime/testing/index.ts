export type { LinkConditions } from "./pipe.js";
export { createTestGame } from "./test-game.js";
export type { ConnectOptions, TestConnection, TestGame } from "./test-game.js";
export type { Direction, TestLink } from "./test-link.js";
