import { accessSync, constants } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ts } from "ts-morph";
import { displayPath, fileDiagnostic } from "../diagnostics.js";
import { isInside, listTree } from "../paths.js";
import { createCompilerHost } from "./compiler-host.js";
import { SAVE_AS_UTF8, checkEncoding } from "./encoding.js";
import type { Problems } from "./problems.js";
import { createResolver } from "./resolver.js";
import { locateConfig, readConfig } from "./tsconfig.js";

export interface SchemaLocation {
  readonly schemaDir: string;
  /** Never read, so that the result does not depend on an earlier run. */
  readonly outDir?: string | undefined;
  /** The default is the nearest one at or above `schemaDir`. */
  readonly tsconfig?: string | undefined;
}

export interface SchemaProgram {
  readonly program: ts.Program;
  readonly schemaFiles: readonly ts.SourceFile[];
  /** What "netgen" resolves to. */
  readonly libraryFile: ts.SourceFile;
  /** How a message names a file other than the one that it is about. */
  readonly nameOf: (file: ts.SourceFile) => string;
}

/** Whose global declarations to load: JavaScript's alone, or all that the project has, such as the DOM's and Node's. */
export type Globals = "language" | "project";

const SOURCE_FILE = /\.([cm]?ts|tsx)$/;
const TEST_FILE = /\.(test|spec)\.\w+$/;

/** The compiler's "File appears to be binary", which a letter in an old Windows encoding causes too. */
const NOT_TEXT = 1490;

function sourceFileAt(program: ts.Program, path: string): ts.SourceFile {
  const file = program.getSourceFile(path);
  if (file) return file;
  // The compiler hides why it could not read a file. Opening it again throws the reason.
  accessSync(path, constants.R_OK);
  throw new Error(`The compiler did not load ${path}.`);
}

export function checkSyntax(program: ts.Program, files: Iterable<ts.SourceFile>, problems: Problems): void {
  for (const file of files) {
    for (const error of program.getSyntacticDiagnostics(file)) {
      const cure =
        error.code === NOT_TEXT ? SAVE_AS_UTF8 : "Mend the syntax: the schema cannot be read until this file parses.";
      problems.adopt(error, file.fileName, cure);
    }
  }
  checkEncoding(program, problems);
}

/** Loads the schema and what it imports. Gives undefined after reporting why there is nothing to read. */
export function loadProgram(
  location: SchemaLocation,
  globals: Globals,
  inputs: Set<string>,
  problems: Problems,
): SchemaProgram | undefined {
  const schemaDir = resolve(location.schemaDir);
  const isOutput = (path: string): boolean => location.outDir !== undefined && isInside(location.outDir, path);
  const { folders, files } = listTree(schemaDir, isOutput);
  const paths = files.filter((path) => SOURCE_FILE.test(path) && !TEST_FILE.test(path));
  for (const path of [schemaDir, ...folders, ...paths]) inputs.add(path);
  if (paths.length === 0) {
    const cause = folders.length > 0 ? "The schema folder has no TypeScript files." : "There is no such schema folder.";
    problems.add(
      fileDiagnostic(schemaDir, cause, "Put your @entity classes there, or name their folder with --schema."),
    );
    return undefined;
  }

  const configPath = locateConfig(schemaDir, location.tsconfig, inputs);
  const { options, ambientFiles } = readConfig(configPath, paths, inputs, problems);
  if (problems.any) return undefined;

  const resolveImport = createResolver(options, isOutput, inputs);
  const libraryPath = resolveImport("netgen", join(schemaDir, "index.ts"))?.resolvedFileName;
  if (libraryPath === undefined || !SOURCE_FILE.test(libraryPath)) {
    const cause = 'The module "netgen" cannot be found from the schema folder.';
    const cure =
      "Install netgen in this project. If a path alias provides it, name that tsconfig with --tsconfig. " +
      "With Yarn's Plug'n'Play, run `yarn netgen codegen`.";
    problems.add(fileDiagnostic(schemaDir, cause, cure));
    return undefined;
  }

  const ambientPaths = ambientFiles.filter((file) => !isOutput(file));
  for (const path of ambientPaths) inputs.add(resolve(path));
  const program = ts.createProgram(
    [...paths, libraryPath, ...ambientPaths],
    globals === "language" ? { ...options, lib: ["lib.es2022.d.ts"], types: [] } : options,
    createCompilerHost(options, resolveImport),
  );
  const schemaFiles = paths.map((path) => sourceFileAt(program, path));
  const libraryFile = sourceFileAt(program, libraryPath);
  checkSyntax(program, schemaFiles, problems);
  const nameOf = (file: ts.SourceFile): string => displayPath(file.fileName, dirname(schemaDir));
  return problems.any ? undefined : { program, schemaFiles, libraryFile, nameOf };
}
