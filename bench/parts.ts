import {
  COMPARED,
  compareEncoders,
  measureCapacity,
  measureFrame,
  measureGrowth,
  measureHeap,
  measureInputs,
} from "./encoder/part.js";
import { measureFog } from "./fog/part.js";
import { measureFootball } from "./football/part.js";
import { measureInventory } from "./inventory/part.js";
import { measureTiles } from "./large/part.js";
import { measureLinks, measureTunnel } from "./links/part.js";
import { measureSizes } from "./measure/sizes.js";
import type { Plan } from "./plan.js";
import { measurePrediction } from "./prediction/part.js";
import { measureReleases } from "./releases/part.js";
import { type Table, table } from "./report/format.js";
import { measureSaves } from "./saves/part.js";
import { WHOLE } from "./whole/contract.js";
import { compareWhole } from "./whole/part.js";

/** Tables of one title are joined, with their rows in the order of the parts. */
export const PARTS: Readonly<Record<string, (plan: Plan) => Promise<Table[]>>> = {
  ...Object.fromEntries(WHOLE.map((name) => [name, (plan: Plan) => compareWhole(plan, name)])),
  ...Object.fromEntries(COMPARED.map((name) => [name, (plan: Plan) => compareEncoders(plan, name)])),
  inventory: measureInventory,
  fog: measureFog,
  tiles: measureTiles,
  inputs: measureInputs,
  frame: measureFrame,
  heap: measureHeap,
  growth: measureGrowth,
  links: measureLinks,
  tunnel: measureTunnel,
  prediction: measurePrediction,
  football: measureFootball,
  releases: measureReleases,
  saves: measureSaves,
  size: measureDownloads,
  capacity: measureCapacity,
};

/** These need more than two cores, or many minutes, so they run only when they are named. */
export const ON_REQUEST: readonly string[] = ["crowd", "capacity"];

async function measureDownloads(): Promise<Table[]> {
  const rows = Object.entries(await measureSizes()).map(([name, kB]) => [name, kB.toFixed(1)]);
  return [table("Browser download", [["Bundle", "kB"], ...rows])];
}
