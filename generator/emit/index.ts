import path from "node:path";
import { publicPart } from "../../runtime/description/public-part.js";
import { describeSchema } from "../describe/index.js";
import type { SchemaModel } from "../model.js";
import { entityFiles, structFile } from "./class-files.js";
import { dataLiteral } from "./data.js";
import { clientFile, privateFile, serverFile } from "./entry-files.js";
import { fileNames } from "./file-names.js";
import { formatOneFile } from "./format-1/summary.js";
import { render, renderHalves, renderJson } from "./render.js";
import { type Project, Scope } from "./scope.js";

export { GENERATED_HEADER, hasGeneratedHeader } from "./render.js";

/** Text by file name. */
type Output = Map<string, string>;

/** Returns the names of the classes that have a server's half. */
function addEntities(output: Output, project: Project): string[] {
  return project.schema.entities.flatMap((entity, index) => {
    const scope = new Scope(project);
    const file = project.files.get(entity.name)!;
    const context = entityFiles(entity, project.whole.entities[index]!.server, scope);
    const [client, server] = renderHalves(file, context, scope);
    output.set(`${file}.ts`, client);
    if (context.serverHalf) output.set(`server/${file}.ts`, server);
    return context.serverHalf ? entity.name : [];
  });
}

/** After the entities, which say what travels. A struct that travels may make others do so. */
function addStructs(output: Output, project: Project): void {
  const { schema, files, travelling } = project;
  const add = (name: string): void => {
    const scope = new Scope(project);
    const struct = schema.structs!.find((each) => each.name === name)!;
    output.set(`${files.get(name)}.ts`, render("struct", structFile(struct, travelling.has(name), scope), scope));
  };
  for (const name of travelling) add(name);
  for (const { name } of schema.structs ?? []) if (!travelling.has(name)) add(name);
}

function addEntries(output: Output, project: Project, halves: readonly string[], formatOne: object | null): void {
  const [plain, secret] = [new Scope(project), new Scope(project)];
  const [client, server] = [new Scope(project), new Scope(project)];
  const privatePart = privateFile(project.whole, secret);
  const clientContext = clientFile(client, formatOne !== null);
  if (formatOne) output.set("format-1.ts", render("format-1", formatOne, plain));
  if (privatePart) output.set("server/private.ts", render("private", privatePart, secret, "server"));
  output.set("description.ts", render("description", { description: dataLiteral(project.schema) }, plain));
  output.set("client.ts", render("client", clientContext, client));
  output.set("server.ts", render("server", serverFile(server, halves, privatePart !== null), server));
  output.set("index.ts", render("index", clientContext, plain));
}

/**
 * Turns a schema into the text of its generated files, by their names in `outDir`. It writes nothing. All code comes
 * from the description, but for the frozen summary of recording format 1.
 */
export function emit(model: SchemaModel, options: { outDir: string }): Output {
  const { description, bindings } = describeSchema(model);
  const { layout: _layout, ...whole } = description;
  const schema = publicPart(whole);
  const files = fileNames([...schema.entities, ...(schema.structs ?? [])].map(({ name }) => name));
  const project: Project = {
    outDir: path.resolve(options.outDir),
    files,
    whole,
    schema,
    bindings,
    travelling: new Set(),
  };
  const output: Output = new Map([["schema.json", renderJson(description)]]);
  const halves = addEntities(output, project);
  addStructs(output, project);
  addEntries(output, project, halves, formatOneFile(model));
  return output;
}
