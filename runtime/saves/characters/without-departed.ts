import type { SavedEntity, WorldSave } from "../format.js";
import type { HeldCharacter } from "../records.js";

/**
 * A copy of a world's save in which the characters that have gone elsewhere are destroyed, as if their players had
 * left. They stay in the list, since other entities may refer to them. Their players' tokens no longer work.
 */
export function withoutDeparted(save: WorldSave, characters: readonly HeldCharacter[]): WorldSave {
  const departed = characters.filter((each) => each.departed);
  if (departed.length === 0) return save;
  const roots = new Set(characters.map(({ entity }) => entity));
  const children = new Map<number, number[]>();
  for (const { id, parent } of save.entities) {
    if (parent === undefined || roots.has(id)) continue;
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent)!.push(id);
  }
  const gone = new Set(departed.flatMap(({ entity }) => entity ?? []));
  for (const id of gone) for (const child of children.get(id) ?? []) gone.add(child);
  const entities = save.entities.map((entity) => {
    const copy: SavedEntity = { ...entity };
    if (gone.has(copy.id)) copy.destroyed = true;
    for (const link of ["parent", "pawn"] as const) if (gone.has(copy.id) || gone.has(copy[link]!)) delete copy[link];
    return copy;
  });
  const leaving = new Set(departed.map(({ player }) => player));
  const players = save.players.map((player) => {
    const { tokenHash: _tokenHash, ...rest } = player;
    return leaving.has(player.id) ? rest : player;
  });
  return { ...save, entities, players };
}
