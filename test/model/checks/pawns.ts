import type { Entity, World } from "netgen";
import { Driver } from "../../fixtures/games/schema/index.js";
import type { Counts } from "../counts.js";
import { show } from "../rules/values.js";

/** A possessed pawn belongs to its controller's player, whatever its parent, unless `setOwner` has named the pawn itself. */
export function inspectPawns(
  server: World,
  givenAway: ReadonlySet<Entity>,
  counts: Counts,
  report: (text: string) => void,
) {
  for (const { pawn, ownerId } of server.entities(Driver)) {
    if (!pawn || givenAway.has(pawn)) continue;
    if (pawn.parent?.ownerId && pawn.parent.ownerId !== ownerId) counts.add("seen: a passenger of another player");
    if (pawn.ownerId !== ownerId)
      report(`${show(pawn)} belongs to ${pawn.ownerId}, and player ${ownerId} possesses it`);
  }
}
