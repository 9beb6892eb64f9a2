/** What the templates of the files that belong to no class need. */
import { isDeepStrictEqual } from "node:util";
import { layOutStruct } from "../../runtime/description/class-layout.js";
import { classesNamedBy, findStruct, memberTypesOf, typesIn } from "../../runtime/description/types.js";
import type * as described from "../../runtime/world/schema/description.js";
import { structIdentity } from "./class-files.js";
import { dataLiteral } from "./data.js";
import { featuresOf } from "./features.js";
import { importSpecifier } from "./file-names.js";
import { withShapes } from "./layout.js";
import { markerList } from "./markers.js";
import { classTable } from "./plain.js";
import { viewMembers } from "./samples.js";
import { Scope } from "./scope.js";
import { inlineList, quote, sparseObject, stem, tallList, tallObject, uncapitalize } from "./syntax.js";

/** The prototype of a generic class has the type that every instance of it fits. */
function instanceType(className: string, scope: Scope): string {
  const ref = scope.project.bindings.classes.get(className)!;
  const name = scope.declaration(ref, true);
  return ref.typeParameterCount === 0 ? name : `(typeof ${name})["prototype"]`;
}

/** The classes that a save or a recording may have to make. */
function valueClasses({ entities, structs = [] }: described.Declarations): string[] {
  const inner = [...entities, ...structs].flatMap(memberTypesOf).flatMap(typesIn).flatMap(classesNamedBy);
  return [...new Set([...structs.map(({ name }) => name), ...inner])];
}

function withViews(
  classes: readonly described.StructDescription[],
  { project }: Scope,
): { name: string; members: string[] }[] {
  const membersOf = (type: described.StructDescription): string[] =>
    viewMembers(
      withShapes(layOutStruct(project.schema, type), type.fields ?? [], new Scope(project)).root.members,
      "readonly ",
    );
  return classes
    .map((type) => ({ name: type.name, members: membersOf(type) }))
    .filter(({ members }) => members.length > 0);
}

export function clientFile(
  scope: Scope,
  hasFormatOne: boolean,
): { readonly [part: string]: unknown; readonly types: string } {
  const { schema, bindings, outDir } = scope.project;
  const { playerData } = bindings;
  const { groups = [], entities, structs = [] } = schema;
  const codeOf = ({ name }: described.Named): string =>
    scope.generated(name, "code", `${uncapitalize(stem(name))}Code`);

  // Views are named before classes are imported, so that it is an import that gives way in a clash.
  const entityViews = withViews(entities, scope).map(({ name }) => ({
    name,
    view: scope.generated(name, "View", `${stem(name)}View`, true),
  }));
  const baseViews = withViews(bindings.bases, scope).map((each) => ({
    ...each,
    view: scope.reserve(`${stem(each.name)}View`),
  }));
  const views = [...entityViews, ...baseViews];
  const protocol = tallObject({
    description: scope.sibling("description", "description"),
    entities: inlineList(entities.map(codeOf)) ?? "[]",
    structs: inlineList(structs.map(codeOf)),
    classes: classTable(valueClasses(schema), scope),
    formatOne: hasFormatOne && scope.sibling("format-1", "formatOne"),
  });
  const data = playerData ? scope.declaration(playerData, true) : "unknown";
  const dataKey = playerData && `data:${schema.hash}:${importSpecifier(outDir, playerData.module)}`;
  return {
    protocol,
    features: inlineList(featuresOf(scope.project)) ?? "[]",
    types: [...views.map(({ view }) => view), "Schema"].join(", "),
    groupType: groups.map(quote).join(" | ") || "never",
    viewType: views.map(({ name, view }) => `readonly [${instanceType(name, scope)}, ${view}]`).join(" | ") || "never",
    entityViews: entityViews.map(({ view }) => view).join(", "),
    baseViews,
    data,
    registered: [
      ...groups.map((group) => `${quote(`group:${group}`)}: true`),
      ...(dataKey ? [`${quote(dataKey)}: ${data}`] : []),
    ],
  };
}

/** `halves` is the names of the classes that have a server's half. */
export function serverFile(scope: Scope, halves: readonly string[], hasPrivatePart: boolean): object {
  const halfOf = (name: string): string =>
    scope.sibling(`server/${scope.project.files.get(name)}`, "serverHalf", `${uncapitalize(stem(name))}Half`);
  scope.importSchemaType();
  const parts = [
    scope.sibling("client", "clientProtocol"),
    sparseObject(Object.fromEntries(halves.map((name) => [name, halfOf(name)]))),
    ...(hasPrivatePart ? [scope.sibling("server/private", "privatePart")] : []),
  ];
  return { parts: parts.join(", ") };
}

/** What a running server needs of the private part of `whole`, or null if that is nothing. */
export function privateFile(whole: described.Declarations, scope: Scope): object | null {
  const { schema, bindings } = scope.project;
  const entities = whole.entities
    .map(({ server: _server, ...entity }) => entity)
    .filter((entity, index) => !isDeepStrictEqual(entity, schema.entities[index]));
  const structs = (whole.structs ?? []).filter((struct) => !isDeepStrictEqual(struct, findStruct(schema, struct.name)));
  if (entities.length === 0 && structs.length === 0) return null;

  const markers = [...bindings.markers].flatMap(([place, { members }]): [string, string][] => {
    const list = markerList(members.filter(({ marker }) => marker === "saved"));
    return list ? [[place, list]] : [];
  });
  const publicClasses = valueClasses(schema);
  const part = tallObject({
    saved: dataLiteral({ ...(entities.length > 0 && { entities }), ...(structs.length > 0 && { structs }) }),
    structs: tallList(
      structs.filter(({ name }) => !findStruct(schema, name)).map((each) => tallObject(structIdentity(each, scope))),
    ),
    classes: classTable(
      valueClasses(whole).filter((name) => !publicClasses.includes(name)),
      scope,
    ),
    markers: markers.length > 0 && tallObject(Object.fromEntries(markers)),
  });
  return { part };
}
