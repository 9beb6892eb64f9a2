/** The entry point "netgen/overlay". It knows a client only through its public API. */
import type { Client } from "../index.js";
import { CorrectionLog } from "./corrections.js";
import { type Style, element, labelled } from "./elements.js";
import { GRAPH_WIDTH, Graph } from "./graph.js";
import { METERS, describeTransport, stallMsOf } from "./meters.js";

/** Options of {@link showOverlay}. */
export interface OverlayOptions {
  /** An element to put the overlay in, as ordinary content. Without one, it floats over a corner of the page. */
  readonly parent?: Element;
  /** The corner that it floats over. The default is `"top-right"`. */
  readonly corner?: "top-left" | "top-right" | "bottom-left" | "bottom-right";
}

const SAMPLE_MS = 250;
const LISTED_FIELDS = 4;
const ALARM = "#ff6b8b";

const PANEL: Style = {
  boxSizing: "content-box",
  width: `${GRAPH_WIDTH}px`,
  padding: "12px 14px",
  borderRadius: "10px",
  background: "#0d1322e6",
  color: "#e6edfb",
  font: "11px/17px ui-monospace, Menlo, Consolas, monospace",
  textAlign: "left",
  pointerEvents: "none",
};

/** Its height is fixed, so that the panel stays still. An older row that does not fit goes out of sight whole. */
const LIST: Style = {
  display: "flex",
  flexFlow: "column wrap",
  height: `${17 * (LISTED_FIELDS + 1)}px`,
  overflow: "hidden",
};

/**
 * Shows a client's transport, graphs of its states, round trip, loss, bytes and buffer depth, and its latest corrections
 * by field. Returns the function that removes them. It works under a strict Content-Security-Policy.
 */
export function showOverlay(client: Pick<Client, "stats" | "status" | "on">, options: OverlayOptions = {}): () => void {
  const graphs = METERS.map((meter) => new Graph(meter));
  const log = new CorrectionLog();
  const list = element("div", LIST);
  const transport = element("span", {});
  const rows = [labelled("Transport", transport), ...graphs.map(({ root }) => root), list];
  const panel = element("section", { ...PANEL, ...placement(options) }, ...rows);
  panel.setAttribute("aria-label", "Network statistics");
  (options.parent ?? document.body).append(panel);

  let before = client.stats;
  let beforeMs = performance.now();
  let usualRate = 0;

  function sample(): void {
    const now = client.stats;
    const nowMs = performance.now();
    const isConnected = client.status === "connected";
    // The rate falls to 0 in a stall, so the stall is measured against the rate before it.
    usualRate = now.statesPerSecond || usualRate;
    const isStalled = now.sinceStateMs > stallMsOf(usualRate);
    const kind = isStalled ? `${now.transport}, stalled` : describeTransport(now);
    transport.textContent = isConnected ? kind : client.status;
    transport.style.color = isConnected && !isStalled ? "" : ALARM;
    const interval = { now, before, seconds: Math.max(nowMs - beforeMs, 1) / 1000, isStalled };
    for (const [index, meter] of METERS.entries()) {
      const isUnknown = !isConnected || (isStalled && meter.needsStates);
      if (isUnknown) graphs[index]!.add([0, 0], "unknown");
      else graphs[index]!.add(...meter.read(interval));
    }
    const fields = log.latest(LISTED_FIELDS).map(({ name, count, error }) => labelled(`${count}× ${name}`, error));
    list.replaceChildren(labelled("Corrections", String(now.corrections)), ...fields);
    before = now;
    beforeMs = nowMs;
  }

  const stopListening = client.on("correction", (correction) => log.add(correction));
  const timer = setInterval(sample, SAMPLE_MS);
  sample();
  return () => {
    stopListening();
    clearInterval(timer);
    panel.remove();
  };
}

function placement({ parent, corner = "top-right" }: OverlayOptions): Style {
  if (parent) return {};
  const edges = Object.fromEntries(corner.split("-").map((edge) => [edge, "12px"]));
  return { position: "fixed", zIndex: "2147483647", ...edges };
}
