/** The tests of prediction on bad links play the runs, and set bounds on these figures. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { BENCH } from "../prepare.js";
import { type Table, table } from "../report/format.js";

const COMMAND = ["node_modules/vitest/vitest.mjs", "run", "test/prediction/figures.test.ts"];

/** With the names under which the tests print them. */
const ROWS = [
  ["Ticks corrected with no loss or jitter", Math.max, "clean-corrected", "clean-corrected"],
  ["Ticks corrected", Math.max, "lossy-corrected", "stream-corrected"],
  ["Shots rewound to within one step of what the shooter drew", Math.min, "rewound-hits", "stream-hits"],
  ["Frames in which a steady runner stands still", Math.max, "lossy-still", "stream-still"],
] as const;

export async function measurePrediction(): Promise<Table[]> {
  const env = { ...process.env, FIGURES: "1", FIXTURES: "prediction" };
  const { stdout } = await promisify(execFile)(process.execPath, COMMAND, { cwd: join(BENCH, ".."), env });
  const sharesOf = (name: string): number[] => {
    const shares = [...stdout.matchAll(new RegExp(`figure ${name} ([\\d.]+)%`, "g"))].map((match) => Number(match[1]));
    if (shares.length === 0) throw new Error(`${COMMAND[2]} printed no figure "${name}".`);
    return shares;
  };
  const rows = ROWS.map(([row, worst, ...names]) => [
    row,
    ...names.map((name) => `${worst(...sharesOf(name)).toFixed(1)}%`),
  ]);
  return [table("Prediction on a bad link", [["In the worst run", "Datagrams", "Stream (WebSocket)"], ...rows])];
}
