import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type FSWatcher, watch } from "chokidar";
import { fileDiagnostic } from "./diagnostics.js";
import { type GenerateOptions, type GenerateResult, generate } from "./generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isInside, isSystemError, kindOf, listTree } from "./paths.js";

/** Editors save in several steps, and a checkout changes many files. One run should cover them all. */
const QUIET_MS = 100;

/** An input may not exist yet, so it is watched from the nearest folder that does. */
function folderAbove(path: string): string {
  const parent = dirname(path);
  return kindOf(parent) === "folder" || parent === path ? parent : folderAbove(parent);
}

/** Whether a change at `path` may change the generated code. */
export function affectsSchema(
  path: string,
  { schemaDir, outDir, inputs }: { schemaDir: string; outDir: string; inputs: readonly string[] },
): boolean {
  if (isInside(outDir, path)) return false;
  const isEditorFile = /^\.|~$/.test(basename(path));
  return (isInside(schemaDir, path) && !isEditorFile) || inputs.some((input) => isInside(path, input));
}

/** All that the output folder holds. A watcher compares this, to tell its own writes from those of others. */
export function readOutput(outDir: string): string | undefined {
  try {
    return JSON.stringify(listTree(outDir, () => false).files.map((path) => [path, readFileSync(path, "utf8")]));
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

function failure(
  { schema = DEFAULT_SCHEMA }: GenerateOptions,
  inputs: readonly string[],
  cause: string,
): GenerateResult {
  const diagnostics = [fileDiagnostic(resolve(schema), cause, "Save a schema file to try again.")];
  return { written: [], removed: [], stale: [], diagnostics, inputs };
}

/** A file may vanish in the middle of a run, and a watch must outlive that. It then follows `lastInputs`. */
export function generateOrReport(options: GenerateOptions, lastInputs: readonly string[]): GenerateResult {
  try {
    return generate(options);
  } catch (error) {
    return failure(options, lastInputs, `Generating failed: ${String(error)}`);
  }
}

/** Generates now, and again whenever the schema, a file that it depends on or the output changes. Returns a function that stops. */
export function watchSchema(options: GenerateOptions, onResult: (result: GenerateResult) => void): () => void {
  const schemaDir = resolve(options.schema ?? DEFAULT_SCHEMA);
  const outDir = resolve(options.out ?? DEFAULT_OUT);
  let latest: GenerateResult = { written: [], removed: [], stale: [], diagnostics: [], inputs: [schemaDir] };
  let output: string | undefined;
  let isStale = false;
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;

  function run(): GenerateResult {
    const { inputs } = latest;
    // A watcher may miss that a folder was deleted and made again, and then hears no more of it.
    const wasOutputTouched = readOutput(outDir) !== output;
    latest = generateOrReport(options, inputs);
    output = readOutput(outDir);
    isStale = false;
    if (!watcher || wasOutputTouched || !isDeepStrictEqual(latest.inputs, inputs)) follow(latest.inputs);
    return latest;
  }

  function follow(inputs: readonly string[]): void {
    void watcher?.close();
    const isOutput = (path: string): boolean => isInside(outDir, path) || isInside(path, outDir);
    const isInput = (path: string): boolean => affectsSchema(resolve(path), { schemaDir, outDir, inputs });
    const ignored = (path: string): boolean => !isInput(path) && !isOutput(path);
    watcher = watch([...new Set([...inputs, outDir].map(folderAbove))], { ignored, ignoreInitial: true })
      .on("all", (_event, path) => schedule(isInput(path)))
      .on("ready", catchUp)
      .on("error", (error) => onResult(failure(options, inputs, `Watching failed: ${String(error)}`)));
  }

  function schedule(inputHasChanged: boolean): void {
    isStale ||= inputHasChanged;
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (isStale || readOutput(outDir) !== output) onResult(run());
    }, QUIET_MS);
  }

  /** A watcher does not report what changed while it was starting. */
  function catchUp(): void {
    const before = latest.diagnostics;
    const { written, removed, diagnostics } = run();
    if (written.length + removed.length > 0 || !isDeepStrictEqual(diagnostics, before)) onResult(latest);
  }

  onResult(run());
  return () => {
    clearTimeout(timer);
    void watcher?.close();
  };
}
