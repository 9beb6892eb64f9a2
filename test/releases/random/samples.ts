/** Values that between them hold the ends of every part of a type, in the form of values.ts. */
import type { Live } from "netgen/codegen/v2";
import type { Type } from "./schema.js";
import { ROTATIONS, type Reference, mayHold } from "./values.js";

/** The first of each, and then each of the others in its turn. */
function oneAtATime(columns: readonly Live[][]): Live[][] {
  const first = columns.map(([value]) => value);
  return [first, ...columns.flatMap((column, index) => column.slice(1).map((value) => first.with(index, value)))];
}

export function samplesOf(type: Type, targets: readonly Reference[]): Live[] {
  const of = (part: Type) => samplesOf(part, targets);
  switch (type.kind) {
    case "boolean":
      return [false, true];
    case "bigint":
      return [5n, -(2n ** 63n), 2n ** 63n - 1n];
    case "number": {
      const most = type.text === "f32" ? 2 ** 127 : 1e300;
      // Nearly every range has a 4, so the first sample hides no other.
      return [
        type.isAngle ? type.step * Math.round(4 / type.step) : Math.min(4, type.max),
        Math.max(type.min, -most),
        Math.min(type.max, most),
      ];
    }
    case "quaternion":
      return ROTATIONS.slice(0, 3);
    case "timer":
      return [];
    case "string":
      return ["", "calm".slice(0, type.maxLength), "x".repeat(type.maxLength ?? 30)];
    case "literals":
      return type.values;
    case "enum":
      return type.members.map(({ id }) => id);
    case "reference":
      return [null, ...targets.filter((target) => mayHold(type, target))];
    case "absent":
      return [...of(type.inner), type.absent];
    case "list": {
      const items = of(type.item);
      return [
        [],
        ...items.map((item) => [item]),
        ...(type.form.endsWith("Set") ? [] : [Array(type.maxItems ?? 4).fill(items[0])]),
      ];
    }
    case "map":
      return [
        [],
        ...of(type.key).flatMap((key, index) =>
          of(type.item)
            .slice(0, index < 3 ? undefined : 1)
            .map((item) => [[key, item]]),
        ),
      ];
    case "tuple":
      return oneAtATime(type.items.map(of));
    case "union":
      return type.variants.flatMap((variant) => of(variant).map((members) => [variant.id, members]));
    case "object":
      return oneAtATime(type.members.map((member) => of(member.type))).map((values) =>
        Object.fromEntries(type.members.map(({ id }, index) => [id, values[index]])),
      );
  }
}
