/** How netgen's messages travel as Colyseus byte messages. */

/** The Colyseus message type of a whole message, or of the last part of one. Below 128, it costs one byte. */
export const WHOLE = 126;
/** The type of each earlier part. Only clients send parts. */
export const PART = 127;
/** The size of every part but the last. With its header it fits the 4 KiB that a Colyseus server takes by default. */
export const PART_BYTES = 4000;

/** The option of a matchmaking request that holds its `Build`. The server takes it out before the game sees it. */
export const BUILD_OPTION = "$netgen";

/** What a client can play on. */
export interface Build {
  readonly schemaHash: string;
  readonly hasBridge: boolean;
}

/** What a room tells each connection first. */
export interface AboutRoom {
  /** A token is good only in a room with the same one. Rooms that load one save share it. */
  readonly world: string;
  /** Whether another room may follow this one with the same world. */
  readonly isSaved: boolean;
  /** Whether `onAuth` has named somebody. */
  readonly hasAuth: boolean;
  /** Colyseus's seat reservation, which leads to the room without the matchmaker. */
  readonly reservation: object;
}
