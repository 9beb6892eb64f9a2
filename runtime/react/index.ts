export { type TimerOptions, type TimerValue, useField, useIsHidden, useTimer } from "./entity-hooks.js";
export { keyOf } from "./keys.js";
export type { Snapshot } from "./snapshot-type.js";
export { useController, useEntities, useSingleton, useStatus, useWorld } from "./world-hooks.js";
export type { StatusValue, WorldHookOptions } from "./world-hooks.js";
