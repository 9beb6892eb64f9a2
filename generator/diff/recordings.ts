/** What `play` makes of the fullest recording that an earlier schema could have made. */
import { publicPart } from "../../runtime/description/public-part.js";
import { sideOf } from "../../runtime/releases/class-bridge.js";
import { matchClass } from "../../runtime/saves/matching.js";
import type { Declarations } from "../../runtime/world/schema/description.js";
import { type Finding, type Release, WHOLE } from "./findings.js";
import { type Loss, Traffic, followClass } from "./traffic.js";

function refusal(path: string, detail: string): Finding {
  return { verdict: "refused", path, detail };
}

function findingOf(loss: Exclude<Loss, "missing">, path: string, values?: string): Finding {
  if (loss === "unknown") return { verdict: "dropped", path, detail: "It is left out of the replay." };
  if (loss === "clamped") return { verdict: loss, path, detail: `The replay cannot hold ${values}.` };
  if (loss === "unfilled") return refusal(path, "It is a syncable now, and was none. Give the syncable another name.");
  return refusal(path, `The replay has no place for ${values}. Mend it with the option \`migrate\`.`);
}

/** A replay goes by the names of its recording, and does not look at what those were before. */
function withoutWas(schema: Declarations): Declarations {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === "was" && Array.isArray(value) ? undefined : value,
  ) as Declarations;
}

export function diffRecordings(earlier: Release, present: Release): Finding[] {
  if (earlier.wireVersion > present.wireVersion)
    return [refusal(WHOLE, `They have wire version ${earlier.wireVersion}, which is newer than this netgen.`)];
  if (earlier.hash === present.hash && earlier.wireVersion === present.wireVersion) return [];
  const [recorded, playing] = [withoutWas(publicPart(earlier)), publicPart(present)];
  const classes = recorded.entities.map((entity) => [entity, matchClass(playing.entities, entity.name)] as const);
  if (!classes.some(([, taker]) => taker))
    return [refusal(WHOLE, "The schemas share no class. If a class has a new name, give it the option `was`.")];

  const findings: Finding[] = [];
  const traffic = (): Traffic =>
    new Traffic("replay", classes, (loss, path, values) => {
      // The fields that netgen adds to a class come and go with its options.
      if (loss !== "missing" && (loss === "misfit" || !path.includes(".netgen:")))
        findings.push(findingOf(loss, path, values));
    });
  for (const [entity, taker] of classes) {
    if (taker) followClass(sideOf(recorded, entity), sideOf(playing, taker), traffic(), traffic());
    else findings.push(findingOf("unknown", entity.name));
  }
  for (const name of recorded.groups ?? []) {
    if (!playing.groups?.includes(name)) findings.push(findingOf("unknown", `groups.${name}`));
  }
  return findings;
}
