import type { Plan } from "../plan.js";
import { type Table, figure, spread, spreadOfRatios, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import type { BridgeFigures } from "./figures.js";

export async function measureReleases({ rounds }: Plan): Promise<Table[]> {
  const all = await runProgram<BridgeFigures[]>("releases", rounds);
  const plain = all[0]!;
  const wholeOf = ({ decodeMs, updateMs }: BridgeFigures): number[] =>
    decodeMs.map((ms, round) => ms + updateMs[round]!);
  const rows = all.map((each) => [
    each.name,
    spread(each.decodeMs),
    spreadOfRatios(each.decodeMs, plain.decodeMs),
    spreadOfRatios(wholeOf(each), wholeOf(plain)),
    spreadOfRatios(each.serverMs, plain.serverMs),
    figure(each.bytesPerTick),
  ]);
  const head = ["The client has", "Decoding, ms a tick", "Ratio", "With `update()`", "Server's time", "Bytes a tick"];
  return [table("A client of another schema", [head, ...rows])];
}
