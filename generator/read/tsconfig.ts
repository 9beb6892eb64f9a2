import { dirname, join, resolve } from "node:path";
import { ts } from "ts-morph";
import { fileDiagnostic } from "../diagnostics.js";
import { kindOf } from "../paths.js";
import type { Problems } from "./problems.js";

export interface ProjectConfig {
  readonly options: ts.CompilerOptions;
  /** Declaration files, which may hold global types that the schema uses without an import. */
  readonly ambientFiles: readonly string[];
}

/** Other complaints are left to the project's own compiler, which may be a version with other options. */
const MISSING_OR_CIRCULAR_FILE = new Set([5012, 5083, 6053, 18000]);

/** What reading needs, whatever the project compiles with. */
const READING_OPTIONS: ts.CompilerOptions = {
  // Without it, `T | null` is just `T`.
  strictNullChecks: true,
  // This accepts every import that one of the other modes accepts.
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ES2022,
  noResolve: false,
};

export function parseConfig(path: string, inputs: Set<string>, problems: Problems): ts.ParsedCommandLine {
  const readFile = (file: string): string | undefined => {
    inputs.add(resolve(file));
    return ts.sys.readFile(file);
  };
  const { config, error } = ts.readConfigFile(path, readFile) as { config?: object; error?: ts.Diagnostic };
  const parsed = ts.parseJsonConfigFileContent(config ?? {}, { ...ts.sys, readFile }, dirname(path), undefined, path);
  const errors = error ? [error] : parsed.errors.filter(({ code }) => MISSING_OR_CIRCULAR_FILE.has(code));
  for (const found of errors) problems.adopt(found, path, "Mend this tsconfig, or name another with --tsconfig.");
  return parsed;
}

/** In a solution, the project that includes the schema has the options that apply to it. */
export function projectOf(
  root: string,
  schemaFiles: readonly string[],
  inputs: Set<string>,
  problems: Problems,
): ts.ParsedCommandLine {
  const schema = new Set(schemaFiles);
  const paths = new Set([root]);
  const projects: ts.ParsedCommandLine[] = [];
  for (const path of paths) {
    const project = parseConfig(path, inputs, problems);
    if (project.fileNames.some((file) => schema.has(resolve(file)))) return project;
    projects.push(project);
    for (const reference of project.projectReferences ?? []) {
      const referenced = resolve(ts.resolveProjectReferencePath(reference));
      if (kindOf(referenced) === "file") paths.add(referenced);
    }
  }
  return projects.find(({ options }) => options.paths) ?? projects[0]!;
}

export function locateConfig(schemaDir: string, given: string | undefined, inputs: Set<string>): string | undefined {
  if (given !== undefined) return kindOf(given) === "folder" ? resolve(given, "tsconfig.json") : resolve(given);
  for (let folder = schemaDir; ; folder = dirname(folder)) {
    const path = join(folder, "tsconfig.json");
    if (kindOf(path) === "file") return path;
    if (kindOf(join(folder, "package.json"))) inputs.add(path);
    if (folder === dirname(folder)) return undefined;
  }
}

export function readConfig(
  path: string | undefined,
  schemaFiles: readonly string[],
  inputs: Set<string>,
  problems: Problems,
): ProjectConfig {
  const defaults: ProjectConfig = { options: READING_OPTIONS, ambientFiles: [] };
  if (path === undefined) return defaults;
  inputs.add(path);
  if (kindOf(path) !== "file") {
    problems.add(fileDiagnostic(path, "This tsconfig does not exist.", "Correct --tsconfig, or leave it out."));
    return defaults;
  }
  const { options, fileNames } = projectOf(path, schemaFiles, inputs, problems);
  return {
    options: { ...options, ...READING_OPTIONS },
    ambientFiles: fileNames.filter((file) => /\.d\.[cm]?ts$/.test(file)),
  };
}
