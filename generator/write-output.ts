import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Diagnostic, fileDiagnostic } from "./diagnostics.js";
import { hasGeneratedHeader } from "./emit/index.js";
import { kindOf, listTree } from "./paths.js";

/** How an output folder differs from what it should hold. All paths are absolute. */
export interface OutputPlan {
  readonly writes: ReadonlyMap<string, string>;
  readonly removals: readonly string[];
  /** Files of the user's that stand where generated ones belong. */
  readonly diagnostics: readonly Diagnostic[];
}

/** Git may check the output out with CRLF, and an editor may add a BOM. Neither is a change. */
function readNormalized(path: string): string {
  return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
}

function isGenerated(path: string): boolean {
  return path.endsWith(".ts") && kindOf(path) === "file" && hasGeneratedHeader(readNormalized(path));
}

export function planOutput(outDir: string, files: ReadonlyMap<string, string>): OutputPlan {
  const wanted = new Map([...files].map(([name, text]) => [join(outDir, name), text]));
  const writes = new Map<string, string>();
  const diagnostics: Diagnostic[] = [];
  for (const [path, text] of wanted) {
    const kind = kindOf(path);
    const current = kind === "file" ? readNormalized(path) : "";
    if (current === text) continue;
    if (kind === null || hasGeneratedHeader(current)) writes.set(path, text);
    else {
      const cause = "Generated code belongs here, but netgen did not write this and will not overwrite it.";
      diagnostics.push(fileDiagnostic(path, cause, "Move it away, or choose another folder with --out."));
    }
  }
  const holdsAnotherSchema = (folder: string): boolean => {
    const index = join(folder, "index.ts");
    return !wanted.has(index) && isGenerated(index);
  };
  const removals = listTree(outDir, holdsAnotherSchema).files.filter((path) => !wanted.has(path) && isGenerated(path));
  return { writes, removals, diagnostics };
}

export function writeOutput({ writes, removals }: OutputPlan): void {
  // Removals come first: where file names ignore case, a renamed class's old and new files are the same file.
  for (const path of removals) rmSync(path);
  for (const [path, text] of writes) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
