import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { pack } from "../projects.js";

declare module "vitest" {
  interface ProvidedContext {
    packed: { scratch: string; clone: string; tarball: string };
  }
}

export default async function packOnce(project: TestProject) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "netgen-")));
  const remove = () => rmSync(scratch, { recursive: true, force: true });
  try {
    project.provide("packed", { scratch, ...(await pack(scratch)) });
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
