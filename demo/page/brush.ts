import type { Point } from "netgen";

/** The context that everything is drawn on, in the arena's units. */
export type Brush = CanvasRenderingContext2D;

/** In CSS pixels. */
const MIN_TEXT_SIZE = 11;

/** A whole turn in radians. */
export const TURN = 2 * Math.PI;

/** A bright colour of a hue. */
export function neon(hue: number, alpha: number = 1, lightness: number = 64): string {
  return `hsl(${hue} 100% ${lightness}% / ${alpha})`;
}

/** A soft pool of light. It is far cheaper than a blurred shadow. */
export function glow(brush: Brush, { x, y }: Point, radius: number, hue: number, alpha: number): void {
  const light = brush.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, neon(hue, alpha));
  light.addColorStop(0.45, neon(hue, alpha / 3));
  light.addColorStop(1, neon(hue, 0));
  brush.fillStyle = light;
  brush.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

/** Strokes the present path. */
export function stroke(brush: Brush, colour: string, width: number): void {
  brush.strokeStyle = colour;
  brush.lineWidth = width;
  brush.stroke();
}

/** A straight line with round ends. */
export function line(brush: Brush, from: Point, to: Point, colour: string, width: number): void {
  brush.beginPath();
  brush.moveTo(from.x, from.y);
  brush.lineTo(to.x, to.y);
  stroke(brush, colour, width);
}

/** A circle, or the share of one that runs clockwise from the top. */
export function ring(brush: Brush, at: Point, radius: number, colour: string, width: number, share: number = 1): void {
  brush.beginPath();
  brush.arc(at.x, at.y, radius, -TURN / 4, TURN * (share - 1 / 4));
  stroke(brush, colour, width);
}

/** Text that is centred on a point. It shrinks with the arena only while it can still be read. */
export function label(brush: Brush, text: string, at: Point, colour: string, size: number): void {
  const { a, b } = brush.getTransform();
  const smallest = (MIN_TEXT_SIZE * devicePixelRatio) / Math.hypot(a, b);
  brush.font = `600 ${Math.ceil(Math.max(size, smallest))}px system-ui, "Liberation Sans", sans-serif`;
  brush.textAlign = "center";
  brush.fillStyle = colour;
  brush.fillText(text, at.x, at.y);
}
