/** What `npm start` runs. */
import { parseArgs } from "node:util";
import { type DemoOptions, serveDemo } from "./serve.js";
import { FOOTBALL_PATH } from "./site.js";

const USAGE = `Usage: npm start -- [--host ADDRESS] [--port NUMBER] [--bots NUMBER]

  --host  The address to listen on (127.0.0.1). With 0.0.0.0, anyone on your network can join.
  --port  The port for the pages and the games (2567). With 0, any free one.
  --bots  How many bots play in the arena (6).`;

function readOptions(): DemoOptions | null {
  const { values } = parseArgs({
    options: {
      host: { type: "string", default: "127.0.0.1" },
      port: { type: "string", default: "2567" },
      bots: { type: "string", default: "6" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return null;
  // Node takes an empty host to mean every interface.
  if (!values.host) throw new Error("--host needs an address.");
  return { host: values.host, port: count("port", values.port, 65535), bots: count("bots", values.bots, 100) };
}

function count(flag: string, text: string, max: number): number {
  if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
  throw new Error(`--${flag} must be a whole number from 0 to ${max}, but is "${text}".`);
}

function explain({ code, port, message }: NodeJS.ErrnoException & { port?: number }): string {
  if (code === "EADDRINUSE") return `Port ${port} is in use. Stop what holds it, or run: npm start -- --port 0`;
  return code?.startsWith("ERR_PARSE_ARGS") ? `${message}\n\n${USAGE}` : message;
}

try {
  const options = readOptions();
  if (options) {
    const { url } = await serveDemo(options);
    console.log(`\nThe arena is at ${url}\nCar football is at ${new URL(FOOTBALL_PATH, url)}`);
    console.log("Open one twice for two players. Ctrl+C stops the server.");
  } else console.log(USAGE);
} catch (error) {
  console.error(explain(error as Error));
  process.exitCode = 1;
}
