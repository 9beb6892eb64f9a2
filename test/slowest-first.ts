import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest knows no times in a fresh clone, and starts small files last. These are small and take longest. */
const SLOWEST = [
  "model/",
  "demo/",
  "saves/simulation",
  "prediction/figures",
  "prediction/clocks",
  "server/encode/pacing",
  "server/encode/crowds",
  "codegen/emit",
  "plain/random-schemas",
  "releases/random-releases",
];

function rankOf({ project, moduleId }: TestSpecification) {
  // A shared worker would be ended to make room for an isolated file.
  if (project.name === "isolated") return 0;
  return SLOWEST.some((path) => moduleId.includes(`/test/${path}`)) ? 1 : 2;
}

/** Starts the slowest files first, so that no core waits for one of them at the end. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b));
  }
}
