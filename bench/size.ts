/** Prints what a browser downloads, minified and gzipped. It fails if the sample game's client is over its limit. */
import { SAMPLE_GAME, measureSizes } from "./measure/sizes.js";

const SAMPLE_GAME_LIMIT_KB = 46;

for (const [name, kilobytes] of Object.entries(await measureSizes())) {
  console.log(`${kilobytes.toFixed(1).padStart(5)} kB  ${name}`);
  if (name === SAMPLE_GAME && kilobytes > SAMPLE_GAME_LIMIT_KB) {
    console.error(`That is over its limit of ${SAMPLE_GAME_LIMIT_KB} kB.`);
    process.exitCode = 1;
  }
}
