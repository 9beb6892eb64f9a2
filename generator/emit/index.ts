import path from "node:path";
import type { SchemaModel } from "../model.js";
import { entityFile, structFile } from "./class-files.js";
import { fileNames } from "./file-names.js";
import { formatOneFile } from "./format-1/summary.js";
import { indexFile } from "./index-file.js";
import { render } from "./render.js";
import { Scope } from "./scope.js";

export { GENERATED_HEADER } from "./render.js";

/** Turns a schema into the text of its generated files, by their names in `outDir`. It writes nothing. */
export function emit(model: SchemaModel, options: { outDir: string }): Map<string, string> {
  const files = fileNames([...model.entities, ...model.structs].map((one) => one.class.name));
  const inputs = new Set(model.entities.flatMap(({ input }) => input?.class.name ?? []));
  const project = { inputs, outDir: path.resolve(options.outDir), files, groups: model.groups, structs: model.structs };
  const output = new Map<string, string>();

  function add<Model>(
    name: string,
    template: Parameters<typeof render>[0],
    source: Model,
    describe: (source: Model, scope: Scope) => object,
  ): void {
    const scope = new Scope(project);
    output.set(`${name}.ts`, render(template, describe(source, scope), scope));
  }

  for (const entity of model.entities) add(files.get(entity.class.name)!, "entity", entity, entityFile);
  for (const struct of model.structs) add(files.get(struct.class.name)!, "struct", struct, structFile);
  const formatOne = formatOneFile(model);
  if (formatOne) add("format-1", "format-1", formatOne, (context) => context);
  add("index", "index", model, (_, scope) => indexFile(model, scope, formatOne !== null));
  return output;
}
