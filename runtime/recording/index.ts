export type { Clip } from "./clips/clip.js";
export type { ClipOptions, ClipRecorder } from "./clips/clip-recorder.js";
export type { RecordingSink } from "./outlet.js";
export { type RecordOptions, type Recording, record } from "./record.js";
export { RecordingError } from "./recording-error.js";
export { type PlayOptions, type Replay, play } from "./replay.js";
