/** Which class of the present schema each class of a save is. */
import type { SavedClass } from "../world/schema/saved-shapes.js";
import { Place } from "./findings.js";
import type { Save, SavedEntity } from "./format.js";
import { matchClass, matchMembers } from "./matching.js";
import { SaveError } from "./save-error.js";
import type { SchemaChange } from "./schema-change.js";
import { matchKeys } from "./variants.js";

type AnyClass = SavedClass<unknown>;

export function classPlace(name: string): Place {
  return new Place(name, name);
}

/** By their names in the save. It refuses a likely rename, and throws `SaveError` for a save of another game. */
export function matchClasses(save: Save, all: readonly AnyClass[], change: SchemaChange): Map<string, AnyClass> {
  const classes = all.filter(({ isSaved }) => isSaved);
  const samples = new Map(save.entities.toReversed().map((entity) => [entity.class, entity]));
  const { known = [], kept = [] } = save.classes ?? {};
  const used = new Set([...samples.keys(), ...save.entities.flatMap(({ offspring = {} }) => Object.keys(offspring))]);
  const matches = new Map<string, AnyClass>();
  if (save.classes) {
    const isBefore = (name: string, heir: string): boolean =>
      (samples.has(name) || samples.has(heir)) && change.isBefore(name, heir, classPlace(heir));
    const { sources } = matchMembers(classes, [...used], save.classes, isBefore);
    for (const [index, name] of sources.entries()) if (name !== undefined) matches.set(name, classes[index]!);
  }
  for (const name of used) {
    // Several classes may have become one.
    const heir = classes.find(({ was }) => was.includes(name));
    const type = save.classes ? heir : guess(matchClass(classes, name), heir, samples.get(name), used);
    if (type && !matches.has(name)) matches.set(name, type);
  }
  const matched = new Set(matches.values());
  const gained = classes.filter((type) => !matched.has(type));
  const lost = [...samples].filter(
    ([name]) => !matches.has(name) && !kept.includes(name) && !change.forgets(classPlace(name)),
  );
  for (const [name, sample] of change.isRollback ? [] : lost) {
    const heirs = gained.filter((type) => save.classes ?? resembles(type, sample)).map((type) => type.name);
    if (heirs.length > 0 && !matchClass(all, name)) change.refuseRename(classPlace(name), name, heirs);
  }
  const [first] = save.entities;
  const isForeign =
    save.netgen === "entity"
      ? !matches.has(first!.class)
      : lost.length > 0 && ![...used, ...known].some((name) => matches.has(name) || matchClass(all, name));
  if (isForeign && change.findings.refused.size === 0) throw foreign(save);
  return matches;
}

/** Format 1 does not say whether its writer had the heir of a name that is in use again, so the members decide. */
function guess(
  namesake: AnyClass | undefined,
  heir: AnyClass | undefined,
  sample: SavedEntity | undefined,
  used: ReadonlySet<string>,
): AnyClass | undefined {
  if (!namesake || !heir || !sample || used.has(heir.name)) return namesake;
  return distance(heir, sample) < distance(namesake, sample) ? heir : namesake;
}

function distance({ members }: AnyClass, { fields }: SavedEntity): number {
  const { sources, dropped } = matchKeys(members, fields);
  return dropped.length + sources.filter((source) => source === undefined).length;
}

/** In format 1 a class with no entities may be new or not. It counts as new if it has most members of the lost one. */
function resembles({ members }: AnyClass, { fields }: SavedEntity): boolean {
  return matchKeys(members, fields).dropped.length < Object.keys(fields).length / 2;
}

function foreign({ netgen, entities }: Save): SaveError {
  const others = netgen === "world" ? ", and none for any other entity" : "";
  const cure = "If the save is of this game, give the class's new name the option `was`.";
  const name = JSON.stringify(entities[0]!.class);
  return new SaveError("entities[0].class", `is ${name}. This schema saves no such class${others}. ${cure}`);
}
