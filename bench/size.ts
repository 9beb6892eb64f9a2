/** Prints what a browser downloads, minified and gzipped. It fails if a bundle is over its limit. */
import {
  BRIDGE,
  BRIDGE_WITH_PLAIN,
  SAMPLE_GAME,
  STARTER,
  STARTER_WITHOUT_BRIDGE,
  measureSizes,
} from "./measure/sizes.js";

const STARTER_KB = 43.7;
const BRIDGE_KB = 23.5;

const LIMITS_KB: Record<string, number> = {
  [STARTER]: STARTER_KB + BRIDGE_KB,
  [STARTER_WITHOUT_BRIDGE]: STARTER_KB,
  [SAMPLE_GAME]: 68.5,
  [BRIDGE]: BRIDGE_KB,
  [BRIDGE_WITH_PLAIN]: 16.5,
};

for (const [name, kilobytes] of Object.entries(await measureSizes())) {
  console.log(`${kilobytes.toFixed(1).padStart(5)} kB  ${name}`);
  if (kilobytes > (LIMITS_KB[name] ?? Infinity)) {
    console.error(`That is over its limit of ${LIMITS_KB[name]} kB, which is in bench/size.ts.`);
    process.exitCode = 1;
  }
}
