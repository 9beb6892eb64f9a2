/** Prints what a browser downloads, minified and gzipped. It fails if a bundle is over its limit. */
import { BRIDGE, BRIDGE_WITH_PLAIN, SAMPLE_GAME, STARTER, measureSizes } from "./measure/sizes.js";

const LIMITS_KB: Record<string, number> = {
  [STARTER]: 43.7,
  [SAMPLE_GAME]: 68.5,
  [BRIDGE]: 23.5,
  [BRIDGE_WITH_PLAIN]: 16.5,
};

for (const [name, kilobytes] of Object.entries(await measureSizes())) {
  console.log(`${kilobytes.toFixed(1).padStart(5)} kB  ${name}`);
  if (kilobytes > (LIMITS_KB[name] ?? Infinity)) {
    console.error(`That is over its limit of ${LIMITS_KB[name]} kB, which is in bench/size.ts.`);
    process.exitCode = 1;
  }
}
