/** What the template of the generated index.ts needs. */
import type { BaseModel, ClassRef, EntityModel, SchemaModel } from "../model.js";
import { importSpecifier } from "./file-names.js";
import { protocolHash } from "./hash.js";
import { layOut } from "./layout.js";
import { viewMembers } from "./samples.js";
import { Scope } from "./scope.js";
import { literal, quote, stem, uncapitalize } from "./syntax.js";

/** The prototype of a generic class has the type that every instance of it fits. */
function instanceType(ref: ClassRef, scope: Scope): string {
  const name = scope.declaration(ref, true);
  return ref.typeParameterCount === 0 ? name : `(typeof ${name})["prototype"]`;
}

export function indexFile(model: SchemaModel, scope: Scope, hasFormatOne: boolean): object {
  const { playerData } = model;
  const hash = protocolHash(model);
  const imported = ({ name }: ClassRef, exported: string): string =>
    scope.generated(name, exported, `${uncapitalize(stem(name))}Type`);
  const withViews = (classes: readonly (EntityModel | BaseModel)[]): { ref: ClassRef; members: string[] }[] =>
    classes
      .map(({ class: ref, fields }) => {
        const { root } = layOut(ref.name, { fields }, new Scope(scope.project));
        return { ref, members: viewMembers(root.members, "readonly ") };
      })
      .filter(({ members }) => members.length > 0);

  // Views are named before classes are imported, so that it is an import that gives way in a clash.
  const entityViews = withViews(model.entities).map(({ ref }) => ({
    ref,
    name: scope.generated(ref.name, "View", `${stem(ref.name)}View`, true),
  }));
  const baseViews = withViews(model.bases).map((view) => ({
    ...view,
    name: scope.reserve(`${stem(view.ref.name)}View`),
  }));
  const views = [...entityViews, ...baseViews].map(
    ({ ref, name }) => `readonly [${instanceType(ref, scope)}, ${name}]`,
  );
  const data = playerData ? scope.declaration(playerData, true) : "unknown";
  const dataKey = playerData && `data:${hash}:${importSpecifier(scope.project.outDir, playerData.module)}`;

  return {
    hash,
    formatOne: hasFormatOne && scope.sibling("format-1", "formatOne"),
    entities: model.entities.map((entity) => imported(entity.class, "entityType")),
    clientEntities: model.entities.map(({ class: { name } }) =>
      scope.generated(name, "clientType", `${uncapitalize(stem(name))}ClientType`),
    ),
    structs: model.structs.map((struct) => imported(struct.class, "structType")),
    groups: literal(model.groups),
    groupType: model.groups.map(quote).join(" | ") || "never",
    entityViews: entityViews.map(({ name }) => name),
    baseViews,
    views,
    data,
    registered: [
      ...model.groups.map((group) => `${quote(`group:${group}`)}: true`),
      ...(dataKey ? [`${quote(dataKey)}: ${data}`] : []),
    ],
  };
}
