import { resolve } from "node:path";
import { type Diagnostic, fileDiagnostic } from "../diagnostics.js";
import type { SchemaModel } from "../model.js";
import { checkImportCycles } from "./import-cycles.js";
import { Problems } from "./problems.js";
import { type Globals, type SchemaLocation, type SchemaProgram, loadProgram } from "./program.js";
import { SchemaReader } from "./schema-reader.js";

export interface ReadResult {
  /** Null if there are diagnostics. */
  readonly model: SchemaModel | null;
  readonly diagnostics: readonly Diagnostic[];
  /** The files and folders, existing or not, that the result depends on. Installed packages are left out. */
  readonly inputs: readonly string[];
}

/** Reads a schema through the type checker, and reports all that is wrong with it at once. */
export function readSchema(location: SchemaLocation): ReadResult {
  // The DOM's and Node's declarations take longer to load than most schemas take to read. A field whose type needs
  // them, as in `token = crypto.randomUUID()`, is `any` without them and so always an error.
  const quick = readWith(location, "language");
  return quick.model ? quick : readWith(location, "project");
}

function readModel(source: SchemaProgram, problems: Problems): SchemaModel {
  const reader = new SchemaReader(source, problems);
  const model = reader.read();
  if (!reader.hasDeparted || problems.any) return model;
  const earlierProblems = new Problems();
  const formatOne = new SchemaReader(source, earlierProblems, "format 1").read();
  return earlierProblems.any ? model : { ...model, formatOne };
}

function readWith(location: SchemaLocation, globals: Globals): ReadResult {
  const problems = new Problems();
  const inputs = new Set<string>();
  const source = loadProgram(location, globals, inputs, problems);
  const model = source && readModel(source, problems);
  if (source) checkImportCycles(source, problems);
  if (model?.entities.length === 0 && !problems.any) {
    const cure = "Mark a class that extends Entity with @entity(), or name another folder with --schema.";
    problems.add(fileDiagnostic(resolve(location.schemaDir), "The schema has no concrete @entity class.", cure));
  }
  return { model: model && !problems.any ? model : null, diagnostics: problems.sorted(), inputs: [...inputs] };
}
