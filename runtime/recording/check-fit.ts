/** Reads a whole recording of another schema before it plays, so that nothing in it can fail half way. */
import { type ClientLimits, LimitError } from "../client/settings.js";
import { messageOf } from "../world/errors.js";
import type { Contents, Keyframe } from "./contents.js";
import type { SchemaMatch } from "./conversion/schema-match.js";
import { decodeStates } from "./file-states.js";
import { damaged, printable } from "./recording-error.js";

/** A layout comes from the file, so any error in reading with it is the file's fault. */
export function reading<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof LimitError) throw new Error(`play: ${error.message}`, { cause: error });
    throw damaged(`it cannot be read with its schema: ${printable(messageOf(error))}`);
  }
}

/** Returns the paths of what has no place. Throws `RecordingError` for what does not fit. */
export function checkFit(contents: Contents, schema: SchemaMatch, limits: ClientLimits): string[] {
  const run = (count: number, keyframe?: Keyframe): void => {
    const states = decodeStates(contents, schema.openDecoder(contents.header, limits), keyframe);
    for (let left = count; left > 0; left--) states.next();
  };
  try {
    reading(() => {
      run(contents.deltas.length + 1);
      // A keyframe has RPCs of its own, from `onSyncRequested`.
      for (const keyframe of contents.keyframes) run(1, keyframe);
    });
  } catch (error) {
    throw schema.toClient.failure ? schema.toClient.failure.error : error;
  }
  return schema.dropped;
}
