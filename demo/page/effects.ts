import type { Point } from "netgen";
import { pointAlong } from "../../schema/geometry.js";
import { type Brush, TURN, glow, label, line, neon, ring } from "./brush.js";

interface Effect {
  readonly startMs: number;
  readonly durationMs: number;
  /** `age` runs from 0 to 1. */
  draw(brush: Brush, age: number): void;
}

/** Short-lived decoration. None of it is game state, so none of it is synced or rolled back. */
export class Effects {
  private running: Effect[] = [];

  /** The railgun's trail. */
  beam(from: Point, to: Point, hue: number): void {
    this.start(500, (brush, age) => {
      line(brush, from, to, neon(hue, 0.25 * (1 - age)), 10 + 12 * age);
      line(brush, from, to, neon(hue, 1 - age, 86), 4 - 3 * age);
    });
    this.sparks(to, hue, 10, 50);
  }

  /** A burst of `count` sparks that fly up to `reach`. */
  sparks(at: Point, hue: number, count: number, reach: number): void {
    const paths = Array.from({ length: count }, () => ({
      ray: { x: at.x, y: at.y, angle: Math.random() * TURN },
      length: reach * (0.35 + 0.65 * Math.random()),
    }));
    this.start(250 + 4 * reach, (brush, age) => {
      const spread = 1 - (1 - age) ** 3;
      glow(brush, at, reach, hue, 0.7 * (1 - age) ** 2);
      for (const { ray, length } of paths) {
        const tip = length * spread;
        line(brush, pointAlong(ray, tip * (0.7 + 0.3 * age)), pointAlong(ray, tip), neon(hue, 1 - age, 76), 2);
      }
    });
  }

  /** The end of a fighter. */
  explosion(at: Point, hue: number): void {
    this.sparks(at, hue, 36, 130);
    this.start(600, (brush, age) => ring(brush, at, 20 + 90 * Math.sqrt(age), neon(hue, 1 - age), 5 - 4 * age));
  }

  /** A number that rises from a fighter that was hit. */
  damage(at: Point, amount: number): void {
    const x = at.x + 30 + 14 * Math.random();
    this.start(700, (brush, age) => {
      label(brush, `−${amount}`, { x, y: at.y - 34 * age }, neon(48, 1 - age ** 2, 84), 13 + amount / 6);
    });
  }

  /** Draws the effects that are running, and forgets the rest. */
  draw(brush: Brush): void {
    const nowMs = performance.now();
    this.running = this.running.filter(({ startMs, durationMs }) => nowMs < startMs + durationMs);
    brush.globalCompositeOperation = "lighter";
    for (const { startMs, durationMs, draw } of this.running) draw(brush, (nowMs - startMs) / durationMs);
    brush.globalCompositeOperation = "source-over";
  }

  private start(durationMs: number, draw: Effect["draw"]): void {
    this.running.push({ startMs: performance.now(), durationMs, draw });
  }
}
