/** The same query as in layout.css. */
const SMALL_SCREEN = "(max-width: 1040px), (max-height: 560px)";

/** Opens every panel on a large screen. On a small one they start folded, and only one is open at a time. */
export function foldPanels(): void {
  const small = matchMedia(SMALL_SCREEN);
  function arrange(): void {
    for (const panel of document.querySelectorAll("details")) {
      panel.name = small.matches ? "panel" : "";
      // A player who is typing keeps the chat.
      panel.open = !small.matches || panel.querySelector("input:focus") !== null;
    }
  }
  small.addEventListener("change", arrange);
  arrange();
}
