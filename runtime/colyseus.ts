export * from "./colyseus-browser.js";
export { NetgenRoom } from "./transports/colyseus-room.js";
export { selectProcessBySchema } from "./transports/colyseus-placement.js";
export { type ListenRoomsOptions, type RoomListener, listenRooms } from "./transports/colyseus-listen.js";
export { reserveToWatch } from "./transports/colyseus-spectators.js";
