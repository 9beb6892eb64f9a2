/** Draws the floor, the walls and the limits of what the player is told. */
import type { Point } from "netgen";
import { ARENA, INTEREST_RADIUS, SCAN_RADIUS, WALLS } from "../../schema/arena.js";
import { pointAlong } from "../../schema/geometry.js";
import { type Brush, TURN, glow, label, neon, ring, stroke } from "./brush.js";

const TILE = 50;
const HUE = 218;
const CENTRE = { x: ARENA.width / 2, y: ARENA.height / 2 };

/** Draws the tiles and their markings. */
export function drawFloor(brush: Brush): void {
  brush.fillStyle = "#0e1630";
  brush.fillRect(0, 0, ARENA.width, ARENA.height);
  brush.fillStyle = "#17234a";
  for (let x = TILE; x < ARENA.width; x += TILE) brush.fillRect(x - 0.5, 0, 1, ARENA.height);
  for (let y = TILE; y < ARENA.height; y += TILE) brush.fillRect(0, y - 0.5, ARENA.width, 1);
  glow(brush, CENTRE, 260, HUE, 0.16);
  ring(brush, CENTRE, 110, neon(HUE, 0.1), 12);
  ring(brush, CENTRE, 90, neon(HUE, 0.22), 1.5);
}

/** Draws the walls, with their shadows. */
export function drawWalls(brush: Brush): void {
  brush.fillStyle = "#04071299";
  for (const { x, y, width, height } of WALLS) brush.fillRect(x + 7, y + 9, width, height);
  for (const { x, y, width, height } of WALLS) {
    brush.beginPath();
    brush.roundRect(x, y, width, height, 4);
    stroke(brush, neon(HUE, 0.12), 10);
    brush.fillStyle = "#1b2a57";
    brush.fill();
    stroke(brush, neon(HUE, 0.9, 68), 1.5);
    brush.fillStyle = "#14204550";
    brush.fillRect(x + 8, y + 8, width - 16, height - 16);
  }
}

/** Dims all that is beyond the player's interest, and marks how far their "vitals" sync group reaches. */
export function drawRanges(brush: Brush, centre: Point): void {
  brush.beginPath();
  brush.rect(-ARENA.width, -ARENA.height, 3 * ARENA.width, 3 * ARENA.height);
  brush.arc(centre.x, centre.y, INTEREST_RADIUS, 0, TURN);
  brush.fillStyle = "#05070ea6";
  brush.fill("evenodd");
  ring(brush, centre, INTEREST_RADIUS, neon(195, 0.4), 1.5);
  brush.setLineDash([2, 9]);
  ring(brush, centre, SCAN_RADIUS, neon(195, 0.35), 1.5);
  brush.setLineDash([]);
  caption(brush, "INTEREST RADIUS", centre, INTEREST_RADIUS);
  caption(brush, "HEALTH IS SYNCED", centre, SCAN_RADIUS);
}

function caption(brush: Brush, text: string, centre: Point, radius: number): void {
  const angle = (-3 * TURN) / 8;
  const { x, y } = pointAlong({ x: centre.x, y: centre.y, angle }, radius - 18);
  brush.save();
  brush.translate(x, y);
  brush.rotate(angle + TURN / 4);
  label(brush, text, { x: 0, y: 0 }, neon(195, 0.55, 72), 10);
  brush.restore();
}
