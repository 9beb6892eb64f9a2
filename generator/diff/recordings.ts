/** What `play` makes of the fullest recording that an earlier schema could have made. */
import { sentFields } from "../../runtime/description/built-in-fields.js";
import { layOutEntity } from "../../runtime/description/class-layout.js";
import { publicPart } from "../../runtime/description/public-part.js";
import type { ClassMatch } from "../../runtime/recording/conversion/class-match.js";
import { Fitter } from "../../runtime/recording/conversion/fitter.js";
import { SchemaMatch } from "../../runtime/recording/conversion/schema-match.js";
import { holderType } from "../../runtime/releases/types.js";
import { Findings } from "../../runtime/saves/findings.js";
import { resolve } from "../../runtime/saves/variants.js";
import type { Declarations, EntityDescription } from "../../runtime/world/schema/description.js";
import type { Protocol } from "../../runtime/world/schema/protocol.js";
import type { ObjectShape, Shape } from "../../runtime/world/schema/saved-shapes.js";
import { type Finding, type Release, WHOLE, asPossibility } from "./findings.js";
import { Samples } from "./samples.js";
import { Traffic } from "./traffic.js";

function matchSchemas(recorded: Declarations, description: Declarations): SchemaMatch {
  const classes = recorded.entities.map((entity) => layOutEntity(recorded, entity).wire);
  const structs = (recorded.structs ?? []).map(({ name }) => name);
  // Matching reads only names and types. With no classes, the values that it fits are plain objects.
  const entities = description.entities.map(({ name }) => ({ name, schema: { description, classes: {} } }));
  const protocol = { groups: description.groups ?? [], entities } as unknown as Protocol;
  return new SchemaMatch({ classes, groups: recorded.groups ?? [], structs }, protocol);
}

function fitSamples(schema: Declarations, entity: EntityDescription, match: ClassMatch, fitter: Fitter): void {
  const samples = new Samples(schema, "sent");
  const root: Shape<string> = { kind: "object", members: samples.membersOf(sentFields(schema, entity)) };
  const memberOf = (holder: Shape<string>, name: string): Shape<string> =>
    (resolve(holder, samples.types) as ObjectShape<string>).members.find((each) => each.name === name)!.shape;
  for (const link of [...match.fields, ...match.collections]) {
    for (const json of samples.of(link.source.path.reduce(memberOf, root))) fitter.field(link, json);
  }
  const { rpcs } = layOutEntity(schema, entity);
  for (const [index, link] of match.rpcs) {
    const shapes = samples.membersOf(rpcs[index]!.declaration.parameters).map(({ shape }) => shape);
    for (const args of samples.rowsOf(shapes)) fitter.args(link, args);
  }
}

/** A replay fits fields and items to their ranges and lengths, as the bridge does, but does not list them. */
function clampsOf(recorded: Declarations, present: Declarations, schema: SchemaMatch): Finding[] {
  const classes = recorded.entities.map((entity, index) => {
    const match = schema.of({ type: { index } });
    return [entity, match && present.entities[match.index]] as const;
  });
  const clamps: Finding[] = [];
  const traffic = new Traffic("replay", classes, (loss, path, values) => {
    if (loss === "clamped") clamps.push({ verdict: loss, path, detail: `The replay cannot hold ${values}.` });
  });
  for (const [from, to] of classes) {
    if (!to) continue;
    traffic.follow(holderType(recorded, layOutEntity(recorded, from)), holderType(present, layOutEntity(present, to)));
  }
  return clamps.filter(({ path }) => !path.includes(".netgen:"));
}

export function diffRecordings(earlier: Release, present: Release): Finding[] {
  const refusal = (path: string, detail: string): Finding => ({ verdict: "refused", path, detail });
  if (earlier.wireVersion > present.wireVersion)
    return [refusal(WHOLE, `They have wire version ${earlier.wireVersion}, which is newer than this netgen.`)];
  if (earlier.hash === present.hash && earlier.wireVersion === present.wireVersion) return [];
  const [recorded, playing] = [publicPart(earlier), publicPart(present)];
  const schema = matchSchemas(recorded, playing);
  if (!schema.hasAnyClass)
    return [refusal(WHOLE, "The schemas share no class. If a class has a new name, give it the option `was`.")];

  const findings = new Findings();
  const entity = schema.standInsFor(new Map(recorded.entities.map((_, index) => [index + 1, { type: { index } }])));
  const misfits: string[] = [];
  for (const [index, type] of recorded.entities.entries()) {
    const match = schema.of({ type: { index } });
    for (const path of match?.dropped ?? [""]) findings.dropped.add(type.name + path);
    if (!match) continue;
    misfits.push(...match.misfits.map((path) => type.name + path));
    fitSamples(recorded, type, match, new Fitter(match, index + 1, { findings, migrate: undefined, entity }));
  }
  const dropped = [...findings.dropped, ...schema.droppedGroups.map((name) => `groups.${name}`)];
  return [
    ...misfits.map((path) => refusal(path, "It is a syncable now, and was none. Give the syncable another name.")),
    ...[...findings.refused].map(([path, error]) => refusal(path, asPossibility(error))),
    ...dropped.map((path): Finding => ({ verdict: "dropped", path, detail: "It is left out of the replay." })),
    ...clampsOf(recorded, playing, schema),
  ];
}
