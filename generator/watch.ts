import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type FSWatcher, watch } from "chokidar";
import { fileDiagnostic } from "./diagnostics.js";
import { type GenerateOptions, type GenerateResult, generate } from "./generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isInside, kindOf } from "./paths.js";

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

/** Generates now, and again whenever the schema or a file that it depends on changes. Returns a function that stops. */
export function watchSchema(options: GenerateOptions, onResult: (result: GenerateResult) => void): () => void {
  const schemaDir = resolve(options.schema ?? DEFAULT_SCHEMA);
  const outDir = resolve(options.out ?? DEFAULT_OUT);
  let latest: GenerateResult = { written: [], removed: [], stale: [], diagnostics: [], inputs: [schemaDir] };
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;

  function failure(cause: string): GenerateResult {
    const diagnostics = [fileDiagnostic(schemaDir, cause, "Save a schema file to try again.")];
    return { written: [], removed: [], stale: [], diagnostics, inputs: latest.inputs };
  }

  /** A file may vanish in the middle of a run, and the watch must outlive that. */
  function generateOrReport(): GenerateResult {
    try {
      return generate(options);
    } catch (error) {
      return failure(`Generating failed: ${String(error)}`);
    }
  }

  function run(): GenerateResult {
    const { inputs } = latest;
    latest = generateOrReport();
    if (!watcher || !isDeepStrictEqual(latest.inputs, inputs)) follow(latest.inputs);
    return latest;
  }

  function follow(inputs: readonly string[]): void {
    void watcher?.close();
    const ignored = (path: string): boolean => !affectsSchema(resolve(path), { schemaDir, outDir, inputs });
    watcher = watch([...new Set(inputs.map(folderAbove))], { ignored, ignoreInitial: true })
      .on("all", schedule)
      .on("ready", catchUp)
      .on("error", (error) => onResult(failure(`Watching failed: ${String(error)}`)));
  }

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(() => onResult(run()), QUIET_MS);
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
