/** How netgen's messages travel as Colyseus byte messages. */

/** The Colyseus message type of a whole message, or of the last part of one. Below 128, it costs one byte. */
export const WHOLE = 126;
/** The type of each earlier part. Only clients send parts. */
export const PART = 127;
/** The size of every part but the last. With its header it fits the 4 KiB that a Colyseus server takes by default. */
export const PART_BYTES = 4000;
