/** Spells the markers of a class as they were written, for the check at start-up. */
import type { Declaration } from "../model.js";
import { type Sparse, literal, tallList } from "./syntax.js";

export function markerList(members: Declaration["members"]): string | undefined {
  return tallList(
    members.map(({ name, marker, options }) =>
      literal(Object.keys(options).length > 0 ? [name, marker, options] : [name, marker]),
    ),
  );
}

/** The members of a `MarkedCode`. */
export function publicMarkers({ options, members }: Declaration): Sparse {
  return {
    options: Object.keys(options).length > 0 && literal(options),
    markers: markerList(members.filter(({ marker }) => marker !== "saved")),
  };
}
