/** What `predict: "all"` adds to an entity's file. */
import type { ClassLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import { exactWidth, valuesIn } from "../../runtime/wire/layout/leaves.js";
import { ASLEEP, RELAYED_INPUT, SPAWN_KEY } from "../../runtime/world/simulation/sharing.js";
import type { Constant, EntityModel, FieldModel, StructModel, ValueType } from "../model.js";
import { literal } from "./syntax.js";

/** A field that netgen adds to a class. */
export function builtInField(name: string, type: ValueType, initial: Constant): FieldModel {
  const options = { group: null, interpolated: false, lagCompensated: false, rollback: null, onChange: null };
  return { name, type, initial, to: "all", ...options };
}

/** A `once` field is left out: others would repeat it, and the state that brings it has its effects already. */
function relayedInput({ fields, declared }: StructModel): FieldModel[] {
  const held = fields.filter(({ name }) => !declared.members.some((each) => each.name === name && each.options.once));
  if (held.length === 0) return [];
  const members = held.map(({ name, type }) => ({ name, type: type as ValueType }));
  const initial = Object.fromEntries(held.map((field) => [field.name, field.initial]));
  return [{ ...builtInField(RELAYED_INPUT, { kind: "foreign", class: null, members }, initial), to: "others" }];
}

/** What a client that does not own the entity needs to run it, beside the game's own fields. */
export function sharingFields({ predict, input, to }: EntityModel): FieldModel[] {
  if (!predict) return [];
  return [
    builtInField(ASLEEP, { kind: "boolean" }, false),
    builtInField(SPAWN_KEY, { kind: "integer", min: -(2 ** 31), max: 2 ** 31 - 1 }, 0),
    ...(input && to !== "owner" ? relayedInput(input) : []),
  ];
}

function precisionOf(value: ValueLayout): Constant {
  if (value.kind === "quantized") return { step: value.grid.stride / value.grid.scale };
  return value.kind === "angle" || value.kind === "quaternion" ? { bits: value.bits } : {};
}

/** The arguments of `Sharing`: each value that the wire rounds. */
export function roundedValues({ fields }: ClassLayout): string[] {
  return fields.flatMap(({ value, exact: [first, end], path }) => {
    let next = first;
    return (path[0] === RELAYED_INPUT ? [] : valuesIn(value)).flatMap((one) => {
      const width = exactWidth(one);
      if (width === 0 || !("word" in one)) return [];
      const exact = first === end ? -1 : (next += width) - width;
      return literal({ kind: one.kind, word: one.word, exact, ...(precisionOf(one) as object) });
    });
  });
}
