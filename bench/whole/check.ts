/** Each of these throws unless the clients hold what the server does. */
import { isDeepStrictEqual } from "node:util";
import { type Snapshot, checkDecoded } from "../measure/check.js";
import type { BoardPicture, Picture, Position, Shape } from "./contract.js";

export function checkUnits({ world }: Shape, snapshot: Snapshot, pictures: readonly Picture[]): void {
  for (const { pawnId, units } of pictures) {
    const player = snapshot.findIndex(({ id }) => id === pawnId);
    checkDecoded(world, player, snapshot, new Map(units));
  }
}

export function checkBoards({ world }: Shape, positions: readonly Position[], pictures: readonly BoardPicture[]): void {
  for (const [index, position] of positions.entries()) {
    const seated = pictures.slice(index * world.players, (index + 1) * world.players);
    const moves = seated.reduce((sum, picture) => sum + picture.moves, 0);
    if (moves === 0 || moves !== position.turn) {
      throw new Error(`The players of table ${index} made ${moves} moves, and its server ${position.turn}.`);
    }
    if (!seated.every((picture) => isDeepStrictEqual(picture.position, position))) {
      throw new Error(`A player of table ${index} does not hold the server's board.`);
    }
  }
}
