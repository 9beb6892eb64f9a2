/** Compares the save that a character left with to a later one, in which its entities may have other ids. */
import type { EntitySave, SavedEntity } from "../format.js";
import { tagged, unescapeKey } from "../tags.js";
import { markOf } from "./marks.js";

/**
 * By its id in the later save, what each entity was in the first. One loses its mark if its world is loaded by a schema
 * that has no class for it. Those keep their order.
 */
export function pairUp(sent: EntitySave, back: EntitySave): Map<number, SavedEntity> {
  const pairs = new Map([[back.entities[0]!.id, sent.entities[0]!]]);
  const free = new Set(sent.entities.slice(1));
  const byMark = new Map([...free].map((entity) => [markOf(entity), entity]));
  const pair = ({ id }: SavedEntity, former?: SavedEntity): unknown =>
    former && free.delete(former) && pairs.set(id, former);
  const children = back.entities.slice(1);
  for (const child of children) if (markOf(child)) pair(child, byMark.get(markOf(child)));
  for (const child of children.filter((each) => !markOf(each))) {
    const alike = [...free].find((each) => each.class === child.class);
    pair(child, alike);
  }
  return pairs;
}

/**
 * For each entity of `back`, the members that differ from `sent`, which has the ids of `firsts`. Null if the two are of
 * different schemas, so that any may.
 */
export function changedMembers(
  sent: EntitySave,
  back: EntitySave,
  firsts: ReadonlyMap<number, SavedEntity>,
): Map<number, Set<string>> | null {
  if (sent.schema !== back.schema) return null;
  const byId = new Map(sent.entities.map((entity) => [entity.id, entity]));
  const pairs = new Map([...firsts].map(([id, first]) => [id, byId.get(first.id)]));
  const [before, now] = [printer((id) => id), printer((id) => pairs.get(id)?.id ?? -id)];
  const changed = new Map<number, Set<string>>();
  const sharers: (readonly [id: number, name: string])[] = [];
  let hasSharedChanged = before(sent.objects) !== now(back.objects);
  for (const { id, fields } of back.entities) {
    const names = new Set<string>();
    changed.set(id, names);
    for (const [key, json] of Object.entries(fields)) {
      const texts = [before(pairs.get(id)?.fields[key]), now(json)];
      const isShared = texts.some((text) => text?.includes('{"$object":'));
      if (isShared) sharers.push([id, unescapeKey(key)]);
      if (texts[0] === texts[1]) continue;
      names.add(unescapeKey(key));
      hasSharedChanged ||= isShared;
    }
  }
  // An object that several members hold must stay one object.
  if (hasSharedChanged) for (const [id, name] of sharers) changed.get(id)!.add(name);
  return changed;
}

/** Whether two saves of the same entities differ by more than the time that their timers have run. */
export function differ(first: EntitySave, second: EntitySave): boolean {
  const print = ({ entities, objects }: EntitySave): string =>
    JSON.stringify([entities.map(({ fields }) => fields), objects], (key, json: unknown) =>
      key === "elapsed" ? undefined : json,
    );
  return print(first) !== print(second);
}

/** Another world loads a reference that leads out of the save as null. */
function printer(firstIdOf: (id: number) => number): (json: unknown) => string | undefined {
  return (json) =>
    JSON.stringify(json, (key, part: unknown) => {
      const id = tagged(part, "$entity") as number | undefined;
      if (id !== undefined) return id === 0 ? null : { $entity: firstIdOf(id) };
      return key === "$names" ? undefined : part;
    });
}
