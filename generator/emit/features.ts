/** Which optional parts of the client a schema needs. `runtime/client/features-for.ts` has the same rules. */
import { sentFields } from "../../runtime/description/built-in-fields.js";
import { layOutEntity } from "../../runtime/description/class-layout.js";
import { findStruct } from "../../runtime/description/types.js";
import type { EntityDescription } from "../../runtime/world/schema/description.js";
import { withShapes } from "./layout.js";
import { rewindCodec, viewCodec } from "./samples.js";
import { type Project, Scope } from "./scope.js";
import { leavesIn } from "./shapes.js";

/** The names of exports of the runtime, sorted. */
export function featuresOf(project: Project): string[] {
  return [...new Set(project.schema.entities.flatMap((entity) => neededBy(entity, project)))].sort();
}

function neededBy(entity: EntityDescription, project: Project): string[] {
  const { schema } = project;
  const { base, predict, input, requests } = entity;
  const scope = new Scope(project);
  const layout = withShapes(layOutEntity(schema, entity), sentFields(schema, entity), scope);
  const needs = {
    interpolationFeature: viewCodec(layout),
    lagCompensationFeature: rewindCodec(layout, scope),
    largeValueFeature: leavesIn(layout.root).some(({ code }) => code.kind === "plain" || code.kind === "bytes"),
    predictedSpawnFeature: base === "Entity" || base === "Pawn" || predict,
    requestFeature: requests?.length,
    rpcFeature: layout.rpcs.length,
    sharedPredictionFeature: predict,
    syncableFeature: layout.syncables.length,
    tapFeature: input && findStruct(schema, input)!.fields?.some(({ once }) => once),
  };
  return Object.entries(needs).flatMap(([feature, isNeeded]) => (isNeeded ? feature : []));
}
