/** The entry point "netgen/overlay". It knows a client only through its public API. */
import type { Client, ClientStats } from "../index.js";
import { CorrectionLog } from "./corrections.js";
import { type Style, element, labelled } from "./elements.js";
import { GRAPH_WIDTH, Graph, type GraphStyle } from "./graph.js";

/** Options of {@link showOverlay}. */
export interface OverlayOptions {
  /** An element to put the overlay in, as ordinary content. Without one, it floats over a corner of the page. */
  readonly parent?: Element;
  /** The corner that it floats over. The default is `"top-right"`. */
  readonly corner?: "top-left" | "top-right" | "bottom-left" | "bottom-right";
}

interface Meter extends GraphStyle {
  read(now: ClientStats, before: ClientStats, seconds: number): [values: number[], reading: string];
}

const SAMPLE_MS = 250;
const LISTED_FIELDS = 4;

const METERS: readonly Meter[] = [
  {
    label: "Round trip",
    colours: ["#5ad7ff"],
    minScale: 50,
    read: ({ roundTripMs, jitterMs }) => [[roundTripMs], `${roundTripMs.toFixed(0)} ± ${jitterMs.toFixed(0)} ms`],
  },
  { label: "Loss", colours: ["#ff6b8b"], minScale: 0.1, read: ({ loss }) => [[loss], `${(loss * 100).toFixed(1)}%`] },
  {
    label: "Bytes",
    colours: ["#6bf0a8", "#ffd166"],
    minScale: 500,
    read(now, before, seconds) {
      const down = (now.bytesReceived - before.bytesReceived) / seconds;
      const up = (now.bytesSent - before.bytesSent) / seconds;
      return [[down, up], `↓ ${(down / 1000).toFixed(2)} ↑ ${(up / 1000).toFixed(2)} kB/s`];
    },
  },
  {
    label: "Buffer depth",
    colours: ["#b79bff"],
    minScale: 4,
    read: ({ bufferDepth, bufferMs }) => [[bufferDepth], `${bufferDepth} (${bufferMs.toFixed(0)} ms)`],
  },
];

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

/**
 * Shows graphs of a client's round trip, loss, bytes and buffer depth, and its latest corrections by field. Returns the
 * function that removes them. It works under a strict Content-Security-Policy.
 */
export function showOverlay(client: Pick<Client, "stats" | "status" | "on">, options: OverlayOptions = {}): () => void {
  const graphs = METERS.map((meter) => new Graph(meter));
  const log = new CorrectionLog();
  const list = element("div", { minHeight: `${17 * (LISTED_FIELDS + 1)}px` });
  const panel = element("section", { ...PANEL, ...placement(options) }, ...graphs.map(({ root }) => root), list);
  panel.setAttribute("aria-label", "Network statistics");
  (options.parent ?? document.body).append(panel);

  let before = client.stats;
  let beforeMs = performance.now();

  function sample(): void {
    const now = client.stats;
    const nowMs = performance.now();
    for (const [index, meter] of METERS.entries()) {
      const graph = graphs[index]!;
      if (client.status === "connected") graph.add(...meter.read(now, before, Math.max(nowMs - beforeMs, 1) / 1000));
      else graph.add([0, 0], client.status);
    }
    const fields = log.latest(LISTED_FIELDS).map(({ name, count, change }) => labelled(`${count}× ${name}`, change));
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
