import type { Command } from "../../schema/command.js";
import { byId } from "./dom.js";
import { Keys } from "./keys.js";
import { Stick } from "./stick.js";

const BINDINGS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  blaster: ["Mouse0", "FireStick", "Finger"],
  railgun: ["Mouse2", "Space", "RailButton"],
};

/** Turns the keyboard, the mouse and the touch controls into commands. */
export class Controls {
  private readonly keys: Keys = new Keys(Object.values(BINDINGS).flat());
  private readonly moveStick: Stick = new Stick(byId("move-stick", HTMLElement));
  private aim: number = 0;

  constructor(private readonly canvas: HTMLCanvasElement) {
    const fireStick = byId("aim-stick", HTMLElement);
    new Stick(fireStick, (x, y) => (this.aim = Math.atan2(y, x)));
    this.keys.addButton(fireStick, "FireStick");
    this.keys.addButton(byId("rail-button", HTMLElement), "RailButton");
    this.listenToMouse();
    this.listenToFingers();
  }

  /** Writes what the player is doing now. */
  writeTo(command: Command): void {
    const { keys, moveStick } = this;
    const heading = Math.atan2(moveStick.y, moveStick.x);
    command.moveX = moveStick.isHeld ? Math.round(Math.cos(heading)) : this.axis("left", "right");
    command.moveY = moveStick.isHeld ? Math.round(Math.sin(heading)) : this.axis("up", "down");
    command.aim = this.aim;
    command.fireBolt = keys.isHeld(BINDINGS.blaster);
    command.fireRail = keys.isHeld(BINDINGS.railgun);
    if (keys.takePress(BINDINGS.blaster)) command.tapBolt = true;
    if (keys.takePress(BINDINGS.railgun)) command.tapRail = true;
  }

  /** Call it once a tick has taken the command. */
  forgetTaps(): void {
    this.keys.forgetTaps();
  }

  private listenToMouse(): void {
    const { canvas, keys } = this;
    // A second button gives no pointer event of its own.
    canvas.addEventListener("mousedown", (event) => keys.press(`Mouse${event.button}`));
    addEventListener("mouseup", (event) => keys.release(`Mouse${event.button}`));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("pointermove", (event) => event.pointerType === "mouse" && this.aimAt(event));
  }

  /** A finger on the arena fires at the place that it touches. */
  private listenToFingers(): void {
    const { canvas, keys } = this;
    canvas.addEventListener("pointerdown", (event) => {
      this.aimAt(event);
      if (event.pointerType === "mouse") return;
      // The browser would follow a tap with a click of the mouse, which is a second shot.
      event.preventDefault();
      canvas.setPointerCapture(event.pointerId);
      keys.press("Finger");
    });
    canvas.addEventListener("pointermove", (event) => this.aimAt(event));
    canvas.addEventListener("lostpointercapture", () => keys.release("Finger"));
  }

  /** The camera keeps the player's fighter in the middle of the canvas. */
  private aimAt({ clientX, clientY }: PointerEvent): void {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    this.aim = Math.atan2(clientY - top - height / 2, clientX - left - width / 2);
  }

  private axis(less: keyof typeof BINDINGS, more: keyof typeof BINDINGS): number {
    return Number(this.isOn(more)) - Number(this.isOn(less));
  }

  private isOn(action: keyof typeof BINDINGS): boolean {
    return this.keys.isOn(BINDINGS[action]);
  }
}
