/** What `npm run bench:football` runs. */
import { parseArgs } from "node:util";
import { init } from "@dimforge/rapier3d-compat";
import { type Feel, measureFeel } from "./feel.js";
import { measureFrames } from "./frame-time.js";

const USAGE = "Usage: npm run bench:football -- [--only feel|frames] [--matches N] [--seconds N]";

function describeFeel(feel: Feel): Record<string, string> {
  return {
    "Touch to ball moving, median": `${feel.touchMs.toFixed(0)} ms`,
    "Shifts above 5 cm, a second": feel.shiftsPerSecond.toFixed(2),
    "Worst shift": `${feel.worstShift.toFixed(2)} m`,
    "Furthest drawn from the server's car": `${feel.worstDrawnError.toFixed(2)} m`,
    "Bytes down": `${(feel.bytesPerSecond / 1000).toFixed(1)} kB/s`,
    Touches: String(feel.touches),
    "Bumps of a car, a minute": (60 * feel.bumpsPerSecond).toFixed(1),
    Goals: String(feel.goals),
  };
}

function reportFeel(matches: number, seconds: number): void {
  const seeds = Array.from({ length: matches }, (_, i) => i + 1);
  const [shared, own] = [true, false].map((isSharing) => describeFeel(measureFeel(seeds, seconds, isSharing)));
  const rows = Object.keys(shared!).map((name) => [name, { shared: shared![name], "own car only": own![name] }]);
  console.table(Object.fromEntries(rows));
}

function reportFrames(seconds: number): void {
  const rows = (["players", "bots", "parked"] as const).map((company) => {
    const [always, skipping] = measureFrames(company, seconds);
    const row = {
      "frame, ms": always.frameMs.toFixed(2),
      "with skipReplays": skipping.frameMs.toFixed(2),
      ratio: (skipping.frameMs / always.frameMs).toFixed(2),
      "replayed ticks a second": `${always.replayedTicksPerSecond.toFixed(0)} → ${skipping.replayedTicksPerSecond.toFixed(0)}`,
    };
    return [company, row];
  });
  console.table(Object.fromEntries(rows));
}

const { values } = parseArgs({
  options: {
    only: { type: "string" },
    matches: { type: "string", default: "2" },
    seconds: { type: "string", default: "60" },
  },
});
const [matches, seconds] = [Number(values.matches), Number(values.seconds)];
const areCounts = [matches, seconds].every((count) => Number.isInteger(count) && count > 0);
if (areCounts && [undefined, "feel", "frames"].includes(values.only)) {
  await init();
  if (values.only !== "frames") reportFeel(matches, seconds);
  if (values.only !== "feel") reportFrames(Math.ceil(seconds / 4));
} else {
  console.error(USAGE);
  process.exitCode = 1;
}
