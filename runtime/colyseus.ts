export * from "./colyseus-browser.js";
export { NetgenRoom } from "./transports/colyseus-room.js";
export { selectProcessBySchema } from "./transports/colyseus-placement.js";
