export const NEW_WORLD_URL = "/@netgen/new-world.js";
export const NEW_WORLD_EVENT = "netgen:new-world";

/** Runs in each page of a dev server that keeps its world. The button lies above Vite's error overlay. */
export const NEW_WORLD_SCRIPT = `
const button = document.createElement("button");
button.textContent = "New world";
button.title = "The dev server keeps the world and its players across your edits. This starts the game afresh.";
button.style.cssText = "position: fixed; right: 8px; bottom: 8px; z-index: 100000";
button.onclick = () => import.meta.hot.send("${NEW_WORLD_EVENT}");
document.body.append(button);
`;
