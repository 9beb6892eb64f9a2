import { type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileDiagnostic } from "./diagnostics.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, type GenerateOptions, type GenerateResult, generate } from "./generate.js";
import { isInside, isSystemError, kindOf } from "./paths.js";

/** Editors save in several steps, and a checkout changes many files. One run should cover them all. */
const QUIET_MS = 50;

/** Folders are watched rather than files, because a save that replaces a file would end a watch on the file. */
function foldersToWatch(inputs: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const input of inputs) {
    if (kindOf(input) === "folder") folders.add(input);
    let parent = dirname(input);
    while (kindOf(parent) !== "folder" && parent !== dirname(parent)) parent = dirname(parent);
    folders.add(parent);
  }
  return folders;
}

function changedSince(path: string, startMs: number): boolean {
  const changedMs = kindOf(path) === "file" ? statSync(path).ctimeMs : -Infinity;
  return changedMs >= startMs && changedMs <= Date.now();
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
  let watchers: FSWatcher[] = [];
  let inputs: readonly string[] = [schemaDir];
  let timer: NodeJS.Timeout | undefined;

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(run, QUIET_MS);
  }

  function watchFolder(folder: string): FSWatcher[] {
    try {
      const watcher = watch(folder, (_event, name) => {
        if (name === null || affectsSchema(join(folder, name), { schemaDir, outDir, inputs })) schedule();
      });
      return [watcher.on("error", schedule)];
    } catch (error) {
      if (!isSystemError(error) || error.code !== "ENOENT") throw error;
      schedule();
      return [];
    }
  }

  /** A file may vanish in the middle of a run, and the watch must outlive that. */
  function generateOrReport(): GenerateResult {
    try {
      return generate(options);
    } catch (error) {
      const diagnostic = fileDiagnostic(
        schemaDir,
        `Generating failed: ${String(error)}`,
        "Save a schema file to try again.",
      );
      return { written: [], removed: [], stale: [], diagnostics: [diagnostic], inputs };
    }
  }

  function run(): void {
    const startMs = Date.now();
    const result = generateOrReport();
    inputs = result.inputs;
    // The old watchers close last, so that what happened during the run is still delivered.
    const old = watchers;
    watchers = [...foldersToWatch(inputs)].flatMap(watchFolder);
    for (const watcher of old) watcher.close();
    // An input that this run discovered had no watcher while the run read it.
    if (inputs.some((input) => changedSince(input, startMs))) schedule();
    onResult(result);
  }

  run();
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}
