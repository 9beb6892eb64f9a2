import type { Command } from "../../schema/command.js";
import { byId } from "./dom.js";
import { Keys } from "./keys.js";
import { Stick } from "./stick.js";

const BINDINGS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  blaster: ["Mouse0"],
  railgun: ["Mouse2", "Space", "RailButton"],
};

/** Turns the keyboard, the mouse and the touch controls into commands. */
export class Controls {
  private readonly keys: Keys = new Keys(Object.values(BINDINGS).flat());
  private readonly moveStick: Stick = new Stick(byId("move-stick", HTMLElement));
  private readonly aimStick: Stick = new Stick(byId("aim-stick", HTMLElement));
  private aim: number = 0;

  constructor(canvas: HTMLCanvasElement) {
    const { keys } = this;
    canvas.addEventListener("mousedown", (event) => keys.press(`Mouse${event.button}`));
    addEventListener("mouseup", (event) => keys.release(`Mouse${event.button}`));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    // The camera keeps the player's fighter in the middle of the window.
    addEventListener("pointermove", ({ x, y, pointerType }) => {
      if (pointerType === "mouse") this.aim = Math.atan2(y - innerHeight / 2, x - innerWidth / 2);
    });
    const railButton = byId("rail-button", HTMLElement);
    railButton.addEventListener("pointerdown", () => keys.press("RailButton"));
    railButton.addEventListener("pointerleave", () => keys.release("RailButton"));
    railButton.addEventListener("pointerup", () => keys.release("RailButton"));
  }

  /** Writes what the player is doing now. */
  writeTo(command: Command): void {
    const { moveStick, aimStick } = this;
    if (aimStick.isHeld) this.aim = Math.atan2(aimStick.y, aimStick.x);
    const heading = Math.atan2(moveStick.y, moveStick.x);
    command.moveX = moveStick.isHeld ? Math.round(Math.cos(heading)) : this.axis("left", "right");
    command.moveY = moveStick.isHeld ? Math.round(Math.sin(heading)) : this.axis("up", "down");
    command.aim = this.aim;
    command.fireBolt = aimStick.isHeld || this.isOn("blaster");
    command.fireRail = this.isOn("railgun");
  }

  /** Call it once a tick has taken the command. */
  forgetTaps(): void {
    this.keys.forgetTaps();
  }

  private axis(less: keyof typeof BINDINGS, more: keyof typeof BINDINGS): number {
    return Number(this.isOn(more)) - Number(this.isOn(less));
  }

  private isOn(action: keyof typeof BINDINGS): boolean {
    return this.keys.isOn(BINDINGS[action]);
  }
}
