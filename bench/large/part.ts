import type { Plan } from "../plan.js";
import { type Table, spread, spreadOfRatios, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import { median, ratiosOf } from "../statistics.js";
import type { LinkKind } from "../workloads/definitions.js";
import type { LargeFigures, LargeJob, ValueName } from "./figures.js";

/** The targets of a tile map: bytes for each player and tick, and a tick with a write against an idle one. */
const MAX_BYTES = 30;
const MAX_RATIO = 4;

const ROWS: readonly (readonly [label: string, value: ValueName, link: LinkKind])[] = [
  ["Tile map, `Uint8Array`", "Uint8Array", "stream"],
  ["Tile map, `Uint8Array`", "Uint8Array", "datagram"],
  ["Tile map, `Uint16Array`", "Uint16Array", "stream"],
  ["Tile map, `Uint16Array`", "Uint16Array", "datagram"],
  ["A `SyncList`'s item of 64 kB", "item", "datagram"],
  ["A record of 10,000 keys", "record", "datagram"],
  ["A `Map` of 10,000 keys", "Map", "datagram"],
  ["An array of 10,000 objects", "objects", "datagram"],
];

export async function measureTiles(plan: Plan): Promise<Table[]> {
  const rows = [["Value", "Link", "Bytes", "Idle tick, µs", "With a write, µs", "Ratio", "A client, µs"]];
  const misses: string[] = [];
  for (const [label, value, link] of ROWS) {
    const job: LargeJob = { ...plan, value, link };
    const { bytes, idle, write, client } = await runProgram<LargeFigures>("large", job);
    rows.push([label, link, spread(bytes), spread(idle), spread(write), spreadOfRatios(write, idle), spread(client)]);
    const isMiss = median(bytes) > MAX_BYTES || median(ratiosOf(write, idle)) > MAX_RATIO;
    if (isMiss && value.endsWith("Array")) misses.push(`${label} misses a target on a ${link} link.`);
  }
  return [{ ...table("One write to a large value", rows, 2), misses }];
}
