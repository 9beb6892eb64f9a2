import { resolve } from "node:path";
import { type Diagnostic, fileDiagnostic } from "./diagnostics.js";
import { emit } from "./emit/index.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isInside, isSystemError } from "./paths.js";
import { readSchema } from "./read/index.js";
import { planOutput, writeOutput } from "./write-output.js";

/** Relative paths start at the working directory. */
export interface GenerateOptions {
  /** The folder of schema files. The default is `schema`. */
  readonly schema?: string | undefined;
  /** The folder for generated code. The default is `generated`. */
  readonly out?: string | undefined;
  /** The default is the nearest `tsconfig.json` at or above the schema folder, if there is one. */
  readonly tsconfig?: string | undefined;
  /** Reports what is out of date in `stale`, and changes nothing. */
  readonly check?: boolean | undefined;
}

/** All paths are absolute. */
export interface GenerateResult {
  readonly written: readonly string[];
  readonly removed: readonly string[];
  /** With `check`, the files that a run without it would write or remove. */
  readonly stale: readonly string[];
  /** Empty on success. A schema with errors leaves the output as it was. */
  readonly diagnostics: readonly Diagnostic[];
  /** The files and folders, existing or not, whose change may change the result. A watcher follows these. */
  readonly inputs: readonly string[];
}

/** Reads a schema, without running it, and brings its generated code up to date. */
export function generate(options: GenerateOptions = {}): GenerateResult {
  const schemaDir = resolve(options.schema ?? DEFAULT_SCHEMA);
  const outDir = resolve(options.out ?? DEFAULT_OUT);
  let nothing: GenerateResult = { written: [], removed: [], stale: [], diagnostics: [], inputs: [schemaDir] };
  if (isInside(outDir, schemaDir)) {
    const cure = "Give generated code a folder of its own with --out.";
    return { ...nothing, diagnostics: [fileDiagnostic(outDir, "The output folder holds the schema.", cure)] };
  }
  try {
    const { model, diagnostics, inputs } = readSchema({ schemaDir, outDir, tsconfig: options.tsconfig });
    nothing = { ...nothing, inputs };
    if (!model) return { ...nothing, diagnostics };

    const plan = planOutput(outDir, emit(model, { outDir }));
    if (plan.diagnostics.length > 0) return { ...nothing, diagnostics: plan.diagnostics };
    if (options.check) return { ...nothing, stale: [...plan.writes.keys(), ...plan.removals] };

    writeOutput(plan);
    return { ...nothing, written: [...plan.writes.keys()], removed: plan.removals };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const cause = `The file system refused to ${error.syscall} this path (${error.code}).`;
    const cure = "Check its permissions, and that --schema and --out name folders.";
    return { ...nothing, diagnostics: [fileDiagnostic(error.path ?? outDir, cause, cure)] };
  }
}
