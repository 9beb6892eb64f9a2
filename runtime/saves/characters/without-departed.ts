import type { SavedEntity, WorldSave } from "../format.js";
import type { HeldCharacter } from "../records.js";

/**
 * A copy of a world's save in which the characters that have gone elsewhere are destroyed, as if their players had
 * left. They stay in the list, since other entities may refer to them. Their players' tokens no longer work.
 */
export function withoutDeparted(save: WorldSave, characters: readonly HeldCharacter[]): WorldSave {
  const departed = characters.filter((each) => each.departed);
  if (departed.length === 0) return save;
  // The two saves are of one moment, so they have the same ids. What a character only carried is not in its own.
  const family = departed.flatMap(({ entity, save: own }) => (entity === undefined ? [] : (own?.entities ?? [])));
  const gone = new Set(family.map(({ id }) => id));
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
