/** Prints what a browser downloads, minified and gzipped. It fails if a bundle is over its limit. */
import {
  BRIDGE,
  BRIDGE_WITH_PLAIN,
  SAMPLE_GAME,
  STARTER,
  STARTER_WITHOUT_BRIDGE,
  measureSizes,
} from "./measure/sizes.js";

// Each limit is a little above the present size, so that a page grows only by a decision.
const LIMITS_KB: Record<string, number> = {
  [STARTER]: 74.2,
  [STARTER_WITHOUT_BRIDGE]: 48.7,
  [SAMPLE_GAME]: 77.6,
  [BRIDGE]: 25.3,
  [BRIDGE_WITH_PLAIN]: 17.9,
};

for (const [name, kilobytes] of Object.entries(await measureSizes())) {
  console.log(`${kilobytes.toFixed(1).padStart(5)} kB  ${name}`);
  if (kilobytes > (LIMITS_KB[name] ?? Infinity)) {
    console.error(`That is over its limit of ${LIMITS_KB[name]} kB, which is in bench/size.ts.`);
    process.exitCode = 1;
  }
}
