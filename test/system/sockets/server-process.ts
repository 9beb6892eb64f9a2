/** A game server in a process of its own. It reports its URL, and closes its listener when it is sent anything. */
import { listen } from "netgen/node";
import { createGame } from "../../scenes/network.js";

const listener = await listen(createGame(), { port: 0, host: "127.0.0.1", webrtc: process.argv.includes("--webrtc") });
process.once("message", () => void listener.close().then(() => process.disconnect()));
process.send!(listener.url);
