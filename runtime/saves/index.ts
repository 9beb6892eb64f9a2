export type { EntitySave, Save, WorldSave } from "./format.js";
export type { Json, JsonObject, SavedEntity, SavedInterest, SavedOverride, SavedPlayer } from "./format.js";
export { folderStore } from "./folder-store.js";
export { type LoadEntityOptions, type LoadOptions, type LoadResult, loadEntity, loadWorld } from "./load.js";
export { type PersistOptions, type Persistence, persist } from "./persist.js";
export { SaveError } from "./save-error.js";
export { saveEntity, saveWorld } from "./save.js";
export type { SaveStore } from "./store.js";
