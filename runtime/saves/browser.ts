/** What a bundler for the browser gets as `netgen/saves`: all that needs no store. */
export { loadEntity, loadWorld } from "./load.js";
export { SaveError } from "./save-error.js";
export { saveEntity, saveWorld } from "./save.js";
