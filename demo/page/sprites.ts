/** Draws fighters, bolts and pickups. */
import type { Point } from "netgen";
import { type Ray, pointAlong } from "../../schema/geometry.js";
import { HULL_RADIUS } from "../../schema/hull.js";
import type { Pickup } from "../../schema/supplies.js";
import { type Brush, glow, label, line, neon, ring, stroke } from "./brush.js";

const SHIP = new Path2D("M24 0 4 -8 -6 -18 -16 -16 -10 -5 -14 0 -10 5 -16 16 -6 18 4 8Z");
const COCKPIT = new Path2D("M13 0 0 -4 -4 0 0 4Z");
const PICKUPS = {
  health: { hue: 148, icon: new Path2D("M-3 -9h6v6h6v6h-6v6h-6v-6h-6v-6h6Z") },
  ammo: { hue: 42, icon: new Path2D("M3 -11 -7 2h6l-2 9 10 -13h-6Z") },
};

/** Draws a fighter's craft. */
export function drawShip(brush: Brush, pose: Ray, hue: number): void {
  glow(brush, pose, 62, hue, 0.34);
  glow(brush, pointAlong(pose, -18), 15, hue, 1);
  brush.save();
  brush.translate(pose.x, pose.y);
  brush.rotate(pose.angle);
  brush.fillStyle = `hsl(${hue} 60% 20%)`;
  brush.fill(SHIP);
  brush.strokeStyle = neon(hue);
  brush.lineWidth = 2.2;
  brush.stroke(SHIP);
  brush.fillStyle = neon(hue, 1, 90);
  brush.fill(COCKPIT);
  brush.restore();
}

/** Draws a fighter's name and, unless it is null, the share of its health that is left. */
export function drawBadge(brush: Brush, { x, y }: Point, name: string, hue: number, health: number | null): void {
  const top = y - HULL_RADIUS - 13;
  label(brush, name, { x, y: top - 7 }, neon(hue, 0.95, 80), 12);
  if (health === null) return;
  const start = { x: x - 20, y: top };
  line(brush, start, { x: x + 20, y: top }, "#ffffff2b", 3.5);
  line(brush, start, { x: start.x + 40 * health, y: top }, neon(148 * health), 3.5);
}

/** Draws a bolt and its tail. */
export function drawBolt(brush: Brush, pose: Ray, hue: number): void {
  glow(brush, pose, 22, hue, 0.55);
  line(brush, pointAlong(pose, -30), pose, neon(hue, 0.3), 4);
  line(brush, pointAlong(pose, -11), pose, neon(hue, 1, 86), 4);
}

/** Draws a pickup. `stocked` runs from 0, when it has just been taken, to 1. */
export function drawPickup(brush: Brush, pickup: Pickup, stocked: number, nowMs: number): void {
  const { hue, icon } = PICKUPS[pickup.kind];
  const isReady = stocked >= 1;
  if (isReady) glow(brush, pickup, 50 + 5 * Math.sin(nowMs / 300), hue, 0.4);
  brush.beginPath();
  brush.roundRect(pickup.x - 17, pickup.y - 17, 34, 34, 17);
  brush.fillStyle = "#0a1024";
  brush.fill();
  stroke(brush, neon(hue, 0.15), 2);
  ring(brush, pickup, 17, neon(hue, isReady ? 1 : 0.55), 2, stocked);
  brush.save();
  brush.translate(pickup.x, pickup.y);
  brush.fillStyle = neon(hue, isReady ? 1 : 0.2, 70);
  brush.fill(icon);
  brush.restore();
}
