import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

const FIXTURES = join(import.meta.dirname, "fixtures");

/** Generates each fixture's code before the tests. `FIXTURES=a,b` limits it to those, and `FIXTURES=` to none. */
export default async function generateFixtures() {
  const names = process.env.FIXTURES?.split(",").filter(Boolean) ?? readdirSync(FIXTURES);
  for (const name of names) {
    const schema = join(FIXTURES, name, "schema");
    if (!existsSync(schema)) continue;
    const { generate, formatDiagnostics } = await import("../generator/index.js");
    const tsconfig = join(import.meta.dirname, "../tsconfig.json");
    const { diagnostics } = await generate({ schema, out: join(FIXTURES, name, "generated"), tsconfig });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
  }
}
