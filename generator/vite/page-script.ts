/** What runs in each page of a dev server that hosts the game. */
export const PAGE_SCRIPT_URL = "/@netgen/page.js";
/** From a page: the button was pressed. */
export const NEW_WORLD_EVENT = "netgen:new-world";
/** From a page, with a `PageState`. */
export const PAGE_STATE_EVENT = "netgen:page-state";
/** To a page, with a text to show beside the button. */
export const NOTE_EVENT = "netgen:note";

export type PageState = "failed to load" | "threw" | "mended";

/** Vite shows neither what a page throws, nor an error that it has sent before the page's socket was open. */
const reportErrors = (hasOverlay: boolean): string => `
let isBroken = false;
function report(state, message, stack = "") {
  if (isBroken) return;
  isBroken = true;
  const Overlay = customElements.get("vite-error-overlay");
  if (${hasOverlay} && !document.querySelector("vite-error-overlay")) document.body.append(new Overlay({ message, stack }));
  import.meta.hot.send("${PAGE_STATE_EVENT}", state);
}
addEventListener("error", ({ target, error, filename }) => {
  const path = (url) => url.replace(location.origin + "/", "").split("?")[0];
  if (error && filename.startsWith(location.origin)) report("threw", path(filename) + " - " + error, error.stack);
  else if (target.type === "module" && target.src.startsWith(location.origin)) {
    report("failed to load", path(target.src) + ", or a file that it imports, could not be loaded.");
  }
}, true);
import.meta.hot.on("vite:beforeUpdate", () => {
  isBroken = false;
  import.meta.hot.send("${PAGE_STATE_EVENT}", "mended");
});
`;

/** Both lie above Vite's error overlay. */
const BUTTON_AND_NOTE = `
const button = document.createElement("button");
button.textContent = "New world";
button.title = "The dev server keeps the world and its players across your edits. This starts the game afresh.";
button.style.cssText = "position: fixed; right: 8px; bottom: 8px; z-index: 100000";
button.onclick = () => import.meta.hot.send("${NEW_WORLD_EVENT}");
document.body.append(button);

const note = document.createElement("aside");
note.title = "Click to close";
note.style.cssText = "position: fixed; right: 8px; bottom: 40px; z-index: 100000; max-width: min(28em, 80vw);" +
  "padding: 8px; background: #ffe9a8; color: black; font: 13px system-ui; text-align: left; cursor: pointer";
note.onclick = () => note.remove();
import.meta.hot.on("${NOTE_EVENT}", (text) => {
  note.textContent = text;
  document.body.append(note);
});
`;

export function pageScript(hasOverlay: boolean, keepsWorld: boolean): string {
  return reportErrors(hasOverlay) + (keepsWorld ? BUTTON_AND_NOTE : "");
}
