import { element, labelled } from "./elements.js";

/** What one graph shows. */
export interface GraphStyle {
  readonly label: string;
  /** One for each line. */
  readonly colours: readonly string[];
  /** The top of the scale is never below this, so that noise does not look like trouble. */
  readonly minScale: number;
}

/** The width of a graph, in CSS pixels. */
export const GRAPH_WIDTH = 240;
const HEIGHT = 22;
const SAMPLES = 60;

/** A scrolling graph of the latest samples, under a line with its label and present reading. */
export class Graph {
  readonly root: HTMLElement;
  private readonly reading: Text = document.createTextNode("");
  private readonly canvas: HTMLCanvasElement;
  /** Oldest first. Each has one value for each line. */
  private readonly samples: (readonly number[])[] = [];

  constructor(private readonly style: GraphStyle) {
    const size = { width: `${GRAPH_WIDTH}px`, height: `${HEIGHT}px` };
    this.canvas = element("canvas", { ...size, display: "block", background: "#ffffff0a", borderRadius: "3px" });
    this.root = element("div", { marginBottom: "3px" }, labelled(style.label, this.reading), this.canvas);
  }

  add(values: readonly number[], reading: string): void {
    if (this.samples.push(values) > SAMPLES) this.samples.shift();
    this.reading.data = reading;
    this.draw();
  }

  private draw(): void {
    const { canvas, samples, style } = this;
    // Setting the size also clears the canvas.
    canvas.width = GRAPH_WIDTH * devicePixelRatio;
    canvas.height = HEIGHT * devicePixelRatio;
    const context = canvas.getContext("2d");
    if (!context) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    const top = Math.max(style.minScale, 1.2 * Math.max(...samples.flat()));
    const xOf = (index: number): number => GRAPH_WIDTH * (1 - (samples.length - 1 - index) / (SAMPLES - 1));
    for (const [line, colour] of style.colours.entries()) {
      context.beginPath();
      for (const [index, values] of samples.entries()) {
        context.lineTo(xOf(index), (HEIGHT - 1) * (1 - values[line]! / top));
      }
      context.strokeStyle = context.fillStyle = colour;
      context.globalAlpha = 1;
      context.stroke();
      context.lineTo(GRAPH_WIDTH, HEIGHT);
      context.lineTo(xOf(0), HEIGHT);
      context.globalAlpha = 0.16;
      context.fill();
    }
  }
}
