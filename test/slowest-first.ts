import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest knows no times in a fresh clone, and starts small files last. These are small and take longest. */
const SLOWEST =
  /\/test\/(model\/|demo\/|saves\/simulation|prediction\/(figures|clocks)|server\/encode\/(pacing|crowds)|codegen\/emit)/;

/** Starts the slowest files first, so that no core waits for one of them at the end. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ project, moduleId }: TestSpecification) =>
      project.name === "isolated" ? 0 : SLOWEST.test(moduleId) ? 1 : 2;
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
