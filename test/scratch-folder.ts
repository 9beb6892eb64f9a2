import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** A temporary folder that lasts for the whole run. */
    scratch: string;
  }
}

export default function provideScratchFolder(project: TestProject) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "netgen-")));
  project.provide("scratch", scratch);
  return () => rmSync(scratch, { recursive: true, force: true });
}
