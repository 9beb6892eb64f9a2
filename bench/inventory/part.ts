import type { Plan } from "../plan.js";
import { type Table, figure, ratio, spread, spreadOfRatios, table } from "../report/format.js";
import { runProgram } from "../run-job.js";
import type { InventoryFigures } from "./figures.js";

export async function measureInventory({ rounds }: Plan): Promise<Table[]> {
  const { idle, oneNumber, bytes } = await runProgram<InventoryFigures>("inventory", rounds);
  const compared = (name: string, { netgen, colyseus }: InventoryFigures["bytes"]["all"]): string[] => [
    name,
    figure(netgen),
    figure(colyseus),
    ratio(netgen / colyseus),
  ];
  const { compareMs, stringifyMs, allocatedBytes } = idle;
  const times = [spread(compareMs), spread(stringifyMs), spreadOfRatios(compareMs, stringifyMs)];
  return [
    table("Inventories: bytes for each player and tick", [
      ["A bag is seen by", "netgen, bytes a player and tick", "Colyseus", "Ratio"],
      compared("Everybody", bytes.all),
      compared("Its owner", bytes.owner),
    ]),
    table("Inventories: one changed number", [
      ["One changed number", "The most bytes that it adds to a state"],
      ...Object.entries(oneNumber).map(([name, cost]) => [name, String(cost)]),
    ]),
    table("Inventories: idle bags", [
      ["All bags, when none has changed", "ms", "`JSON.stringify`, ms", "Ratio", "Bytes allocated"],
      ["Comparing them", ...times, String(Math.round(allocatedBytes))],
    ]),
  ];
}
