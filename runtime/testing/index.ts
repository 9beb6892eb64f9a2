export type { LinkConditions } from "./pipe.js";
export { createTestGame } from "./test-game.js";
export type { TestGame } from "./test-game.js";
export type { ConnectOptions, OtherBuildOptions, TestConnection } from "./test-page.js";
export type { Direction, TestLink } from "./test-link.js";
