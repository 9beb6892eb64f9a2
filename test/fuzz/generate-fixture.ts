import { execFileSync } from "node:child_process";

const SCRIPT = `await (await import(${JSON.stringify(new URL("../generate-fixtures.ts", import.meta.url))})).default()`;

/** For the scripts that run outside vitest. It has a process of its own, or the compiler would count in the soak's heap. */
export function generateFixture() {
  process.env.FIXTURES ??= "hostile";
  execFileSync(process.execPath, [...process.execArgv, "--input-type=module", "--eval", SCRIPT], { stdio: "inherit" });
}
