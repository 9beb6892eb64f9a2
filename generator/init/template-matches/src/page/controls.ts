import type { Point } from "netgen";
import { RunnerController } from "../../schema/runner.js";
import { client } from "./connection.js";

/** In pixels. */
export const STICK_RADIUS = 48;
const held = new Set<string>();
/** A finger or the mouse makes a stick wherever it comes down on the cave. */
export let stick: { readonly id: number; readonly base: Point; tilt: Point } | null = null;

/** Which way the stick or the keys point, from -1 to 1 on each axis. */
export function direction(): Point {
  const any = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
  const x = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
  const y = any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp");
  return stick?.tilt ?? { x, y };
}

export function steer(): void {
  const { x, y } = direction();
  const controller = client.controller(RunnerController);
  if (controller) Object.assign(controller.pendingInput, { moveX: x, moveY: y });
}

addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey) held.add(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("pointerdown", ({ target, pointerId, x, y }) => {
  if (target instanceof HTMLCanvasElement) stick = { id: pointerId, base: { x, y }, tilt: { x: 0, y: 0 } };
});
addEventListener("pointermove", ({ pointerId, x, y }) => {
  if (stick?.id !== pointerId) return;
  const [dx, dy] = [x - stick.base.x, y - stick.base.y];
  const length = Math.max(STICK_RADIUS, Math.hypot(dx, dy));
  stick.tilt = { x: dx / length, y: dy / length };
});
for (const end of ["pointerup", "pointercancel"] as const) {
  addEventListener(end, ({ pointerId }) => stick?.id === pointerId && (stick = null));
}
// A hidden tab gets no frames, so the controls are let go of here.
addEventListener("blur", () => {
  held.clear();
  stick = null;
  steer();
});
