/** What a load makes of the fullest saves that an earlier schema could have written. */
import { savedClass } from "../../runtime/description/shapes.js";
import { findStruct } from "../../runtime/description/types.js";
import { SAVE_FORMAT, type SavedEntity, type WorldSave } from "../../runtime/saves/format.js";
import { wordsOf } from "../../runtime/saves/schema.js";
import type { Declarations, EntityDescription } from "../../runtime/world/schema/description.js";
import type { ObjectShape } from "../../runtime/world/schema/saved-shapes.js";
import { savedSchemaIn, trySave } from "../inspect/save-report.js";
import { type Finding, WHOLE, asPossibility } from "./findings.js";
import { Samples } from "./samples.js";

/** Each class gets a save of its own. The fewer literals a save knows, the sooner a load suspects a rename. */
function sampleSave(schema: Declarations, entity: EntityDescription): WorldSave {
  const samples = new Samples(schema);
  const shapeOf = ({ fields }: EntityDescription): ObjectShape<string> => {
    return { kind: "object", members: samples.membersOf(fields) };
  };
  const shape = shapeOf(entity);
  const input = findStruct(schema, entity.input);
  const states: Partial<SavedEntity>[] = [
    ...samples.ofRoot(shape).map((fields) => ({ fields })),
    ...(input ? samples.ofRoot(samples.structShape(input)).map((input) => ({ input })) : []),
    ...(entity.base.endsWith("Controller") ? samples.idsOf(["Pawn"]).map((pawn) => ({ pawn })) : []),
  ];
  const entities: SavedEntity[] = states.map((state, index) => {
    const id = schema.entities.length + 1 + index;
    return { class: entity.name, id, fields: state.fields ?? samples.objectOf(shape), ...state };
  });
  for (const id of samples.referred) {
    const target = schema.entities[id - 1]!;
    entities.push({ class: target.name, id, fields: samples.objectOf(shapeOf(target)) });
  }
  const saved = schema.entities.filter(({ save }) => save !== "never");
  const groups = Object.fromEntries((schema.groups ?? []).map((name) => [name, true]));
  return {
    ...{ netgen: "world", format: SAVE_FORMAT, schema: "", tick: 0, seed: 0, draws: 0, lastEntityId: 0 },
    classes: {
      known: saved.map(({ name }) => name),
      was: Object.fromEntries(saved.flatMap(({ name, was }) => (was ? [[name, [...was]]] : []))),
    },
    words: [...wordsOf(savedClass(schema, entity, (name) => name))],
    names: samples.names,
    lastPlayerId: 1,
    players: [{ id: 1, overrides: [{ entity: entities[0]!.id, groups }] }],
    entities,
  };
}

function load(saves: readonly WorldSave[], present: Declarations, forget: readonly string[]): Map<string, Finding> {
  const schema = savedSchemaIn(present);
  const found = new Map<string, Finding>();
  for (const save of saves) {
    const { findings, foreign } = trySave(save, schema, forget);
    for (const path of findings.dropped) {
      const detail = "What has no place there stays in the save, out of the game.";
      if (!found.has(path)) found.set(path, { verdict: "dropped", path, detail });
    }
    for (const [path, error] of findings.refused)
      found.set(path, { verdict: "refused", path, detail: asPossibility(error) });
    const detail = "The schemas share no saved class. If a class has a new name, give it the option `was`.";
    if (foreign) found.set(WHOLE, { verdict: "refused", path: WHOLE, detail });
  }
  return found;
}

export function diffSaves(earlier: Declarations, present: Declarations, forget: readonly string[]): Finding[] {
  const saves = earlier.entities.flatMap((entity) => (entity.save === "never" ? [] : sampleSave(earlier, entity)));
  const found = load(saves, present, forget);
  for (const path of forget.length > 0 ? load(saves, present, []).keys() : []) {
    const detail = "The option `forget` discards it for good.";
    if (!found.has(path) && path !== WHOLE) found.set(path, { verdict: "dropped", path, detail });
  }
  return [...found.values()];
}
