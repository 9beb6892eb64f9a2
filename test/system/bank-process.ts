/** One process of the bank. Its reports go to a file before it acts on them, so that kill -9 loses none. */
import { appendFileSync } from "node:fs";
import { listen } from "netgen/node";
import { THIS_MACHINE } from "../../runtime/saves/machine.js";
import { Random } from "../model/script/random.js";
import { openBank } from "../saves/simulation/bank.js";
import { openStore } from "./open-store.js";

const { url, log, number, isAudit, ...options } = JSON.parse(process.argv[2]!);
const write = (line: unknown) => appendFileSync(log, `${JSON.stringify(line)}\n`);
let stop = async () => {};
process.once("SIGTERM", () => void stop().then(() => process.exit()));
process.on("uncaughtException", (error) => {
  write({ error: error.stack });
  process.exit(1);
});

const bank = await openBank({
  ...options,
  machine: THIS_MACHINE,
  store: (await openStore(url)).store,
  random: new Random(number),
  firstTrade: number * 100_000,
  report: write,
  onError: (error) => write({ error: error.stack }),
});
const listener = await listen(bank.server, { host: "127.0.0.1", port: 0 });
const playing = setInterval(() => isAudit || bank.play(), 25);
stop = () => (clearInterval(playing), bank.close(() => listener.close()));
void bank.lost.then(() => process.exit(2));
process.send!(listener.url);
