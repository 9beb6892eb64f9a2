import { ENCODER_BYTES, ENCODER_TIME } from "../encoder/part.js";
import { WHOLE_CPU, WHOLE_DOWN } from "../whole/part.js";
import { INVALID, type Table, recordsOf, table } from "./format.js";

const WHOLE = [WHOLE_DOWN, WHOLE_CPU] as const;
const ENCODER = [ENCODER_BYTES, ENCODER_TIME] as const;

/** The last is the workload that suits netgen least. */
const HEADLINES = [
  ["100 board games, with a move every 3 s in each", "tables", "WebSocket", WHOLE],
  ["Rooms of 10 players and 40 moving units", "rooms", "WebSocket", WHOLE],
  ["The same", "rooms", "WebRTC", WHOLE],
  ["5,000 moving units, 200 players who see 150 each, 10 Hz", "crowd, slowed", "WebSocket", WHOLE],
  ["10,000 units of which 200 move, all in sight, no sockets", "sparse", "datagram", ENCODER],
] as const;

/** The README's table. It has the medians of valid rows only. */
export function headlineOf(tables: readonly Table[]): Table {
  const rows = HEADLINES.map(([name, workload, link, titles]) => {
    const ratios = titles.map((title) => {
      const record = recordsOf(tables, title).find(
        (each) => each.Workload!.split(INVALID)[0] === workload && each.Link === link,
      );
      return record?.Workload!.includes(INVALID) ? "not valid" : (record?.Ratio!.split(" ")[0] ?? "");
    });
    return [name, link, ...ratios];
  });
  return table("Headline", [["Workload", "Link", "Bytes down", "Server CPU"], ...rows.filter((row) => row[3])], 2);
}
