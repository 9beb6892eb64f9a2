import { listen } from "netgen/node";
import { createClient, createServer } from "./generated/index.js";
import { addRules, play } from "./play.js";

const server = createServer();
addRules(server);
const listener = await listen(server, { host: "127.0.0.1", port: 0 });
const client = createClient();
const frames = setInterval(() => client.update(), 10);
await client.connect(listener.url);
console.log(await play(client, () => new Promise((resolve) => setImmediate(resolve))));
clearInterval(frames);
client.close();
await listener.close();
